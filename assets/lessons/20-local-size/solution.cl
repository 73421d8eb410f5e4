kernel void reverse(global const int *input, global int *out,
                    local int *tile) {
    size_t i = get_global_id(0), me = get_local_id(0);
    tile[me] = input[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[get_local_size(0) - 1 - me];
}

/* cltui
global = [12]
local  = [6]
[args]
tile  = "local(6)"
input = [3, 6, 1, 9, 2, 6, 8, 9, 4, 6, 6, 6]
out   = "zeros(12)"
[expect]
out = [6, 2, 9, 1, 6, 3, 6, 6, 6, 4, 9, 8]
*/
