kernel void look_up(global const int *code, global const int *price,
                    global int *out, int entries) {
    size_t i = get_global_id(0);
    int c = code[i];
    out[i] = c >= 0 && c < entries ? price[c] : 0;
}

/* cltui
global = [8]
[args]
code    = [2, 0, 7, 3, 1, 1, 0, 2]
price   = [47, 69, 85, 87]
out     = "zeros(8)"
entries = 4
[expect]
out = [85, 47, 0, 87, 69, 69, 47, 85]
*/
