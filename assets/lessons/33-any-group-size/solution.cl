kernel void brighten(global const int *input, global int *out, int by) {
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    out[i] = input[i] + by;
}

/* cltui
global = [64, 64]
local  = [16, 16]
[args]
input = "fill(4096, 5)"
out   = "zeros(4096)"
by    = 3
[expect]
out = "fill(4096, 8)"
*/
