kernel void twice(global const int *input, global int *out) {
    size_t i = get_global_id(0)
    out[i] = 2 * input[i];
}

/* cltui
global = [8]
[args]
input = [2, 4, 6, 5, 9, 7, 4, 9]
out   = "zeros(8)"
[expect]
out = [4, 8, 12, 10, 18, 14, 8, 18]
*/
