kernel void negate(global const int *input, global int *out, int n) {
    size_t i = get_global_id(0);
    if (i < n)
        out[i] = -input[i];
}

/* cltui
global = [12]
local  = [4]
[args]
input = [8, 3, 9, 5, 2, 7, 1, 6, 1, 6]
out   = "zeros(10)"
n     = 10
[expect]
out = [-8, -3, -9, -5, -2, -7, -1, -6, -1, -6]
*/
