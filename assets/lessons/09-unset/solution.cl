kernel void row_sums(global const int *input, global int *out,
                     int width) {
    size_t row = get_global_id(0);
    int sum = 0;
    for (int x = 0; x < width; x++)
        sum += input[row * width + x];
    out[row] = sum;
}

/* cltui
global = [3]
[args]
input = [1, 6, 6, 4, 4, 8, 5, 1, 1, 7, 2, 6]
out   = "zeros(3)"
width = 4
[expect]
out = [17, 18, 16]
*/
