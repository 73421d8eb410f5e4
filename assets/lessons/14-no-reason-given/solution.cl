kernel void flip(global const int *input, global int *out,
                 uchar negate) {
    size_t i = get_global_id(0);
    out[i] = negate ? -input[i] : input[i];
}

/* cltui
global = [8]
[args]
input  = [7, 6, 6, 6, 6, 4, 1, 7]
out    = "zeros(8)"
negate = 1
[expect]
out = [-7, -6, -6, -6, -6, -4, -1, -7]
*/
