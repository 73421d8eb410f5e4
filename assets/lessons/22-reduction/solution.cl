kernel void sums(global const int *input, global int *out) {
    local int tile[8];
    size_t me = get_local_id(0);
    tile[me] = input[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t stride = 4; stride > 0; stride /= 2) {
        if (me < stride) tile[me] += tile[me + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0) out[get_group_id(0)] = tile[0];
}

/* cltui
global = [16]
local  = [8]
[args]
input = [1, 1, 8, 6, 3, 5, 2, 7, 5, 3, 4, 5, 1, 9, 5, 3]
out   = "zeros(2)"
[expect]
out = [33, 35]
*/
