kernel void reverse(global const int *input, global int *out) {
    local int tile[4];
    size_t i = get_global_id(0), me = get_local_id(0);
    tile[me] = input[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[3 - me];
}

/* cltui
global = [8]
local  = [4]
[args]
input = [8, 6, 3, 8, 3, 2, 9, 4]
out   = "zeros(8)"
[expect]
out = [8, 3, 6, 8, 4, 9, 2, 3]
*/
