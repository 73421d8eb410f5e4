kernel void reverse(global const int *in, global int *out,
                    local int *tile) {
    size_t i = get_global_id(0), me = get_local_id(0);
    tile[me] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[get_local_size(0) - 1 - me];
}

/* cltui
global = [8]
local  = [8]
[args]
tile = "local(8)"
in   = [3, 6, 1, 9, 2, 6, 8, 9]
out  = "zeros(8)"
[expect]
out = [9, 8, 6, 2, 9, 1, 6, 3]
*/
