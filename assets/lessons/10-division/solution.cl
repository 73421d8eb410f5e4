kernel void average(global const int *total, global const int *count,
                    global int *out) {
    size_t i = get_global_id(0);
    out[i] = count[i] == 0 ? 0 : total[i] / count[i];
}

/* cltui
global = [6]
[args]
total = [38, 21, 0, 38, 31, 38]
count = [4, 3, 0, 5, 2, 1]
out   = "zeros(6)"
[expect]
out = [9, 7, 0, 7, 15, 38]
*/
