kernel void square(global const int *input, global int *out, int n) {
    size_t i = get_global_id(0);
    if (i < n)
        out[i] = input[i] * input[i];
}

/* cltui
global  = [12]
local   = [4]
options = "-cl-std=CL1.2"
[args]
input = [8, 3, 4, 9, 9, 4, 1, 4, 1, 8]
out   = "zeros(10)"
n     = 10
[expect]
out = [64, 9, 16, 81, 81, 16, 1, 16, 1, 64]
*/
