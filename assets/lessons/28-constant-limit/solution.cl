kernel void look_up(global const int *input, global const int *table,
                    global int *out) {
    size_t i = get_global_id(0);
    out[i] = table[input[i]] + 1;
}

/* cltui
global = [6]
[args]
input = [14052, 2069, 9316, 15235, 15755, 16884]
table = "iota(20000)"
out   = "zeros(6)"
[expect]
out = [14053, 2070, 9317, 15236, 15756, 16885]
*/
