kernel void histogram(global const int *input, global int *out) {
    local int bins[4];
    size_t me = get_local_id(0);
    atomic_inc(&bins[input[get_global_id(0)]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < 4) atomic_add(&out[me], bins[me]);
}

/* cltui
global = [16]
local  = [8]
[args]
input = [2, 1, 0, 0, 3, 3, 2, 3, 0, 2, 1, 3, 3, 3, 2, 2]
out   = "zeros(4)"
[expect]
out = [3, 2, 5, 6]
*/
