kernel void invert(global const int *input, global int *out,
                   int width) {
    size_t x = get_global_id(0);
    size_t y = get_global_id(1);
    size_t i = x * width + y;
    out[i] = 9 - input[i];
}

/* cltui
global = [5, 3]
[args]
input = [6, 4, 8, 7, 3, 3, 2, 8, 3, 4, 1, 8, 6, 6, 2]
out   = "zeros(15)"
width = 5
[expect]
out = [3, 5, 1, 2, 6, 6, 7, 1, 6, 5, 8, 1, 3, 3, 7]
*/
