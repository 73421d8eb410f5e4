kernel void rotate_left(global int *data, global int *out) {
    size_t i = get_global_id(0), n = get_global_size(0);
    int next = data[(i + 1) % n];
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[i] = next;
}

/* cltui
global = [8]
local  = [4]
[args]
data = [1, 6, 5, 1, 8, 9, 4, 8]
out  = "zeros(8)"
[expect]
out = [6, 5, 1, 8, 9, 4, 8, 1]
*/
