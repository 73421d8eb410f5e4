kernel void sum_fours(global const int4 *input, global int *out) {
    size_t i = get_global_id(0);
    int4 v = input[i];
    out[i] = v.x + v.y + v.z + v.w;
}

/* cltui
global = [4]
[args]
input = [2, 4, 1, 5, 5, 6, 4, 1, 4, 3, 1, 3, 7, 5, 7, 5]
out   = "zeros(4)"
[expect]
out = [12, 16, 11, 24]
*/
