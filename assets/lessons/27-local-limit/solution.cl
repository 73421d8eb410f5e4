kernel void reverse(global const int *input, global int *out) {
    local int tile[8];
    size_t i = get_global_id(0), me = get_local_id(0);
    tile[me] = input[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[get_local_size(0) - 1 - me];
}

/* cltui
global = [16]
local  = [8]
[args]
input = [9, 5, 3, 4, 6, 6, 1, 7, 8, 5, 7, 7, 7, 6, 7, 2]
out   = "zeros(16)"
[expect]
out = [7, 1, 6, 6, 4, 3, 5, 9, 2, 7, 6, 7, 7, 7, 5, 8]
*/
