kernel void negate(global const int *in, global int *out, int n) {
    size_t i = get_global_id(0);
    if (i < n)
        out[i] = -in[i];
}

/* cltui
global = [12]
local  = [4]
[args]
in  = [8, 3, 9, 5, 2, 7, 1, 6, 1, 6]
out = "zeros(10)"
n   = 10
[expect]
out = [-8, -3, -9, -5, -2, -7, -1, -6, -1, -6]
*/
