#define VALUES 100
kernel void distinct(global const int *input, global int *out,
                     int width) {
    size_t row = get_global_id(0);
    int seen[VALUES], count = 0;
    for (int v = 0; v < VALUES; v++) seen[v] = 0;
    for (int x = 0; x < width; x++) seen[input[row * width + x]] = 1;
    for (int v = 0; v < VALUES; v++) count += seen[v];
    out[row] = count;
}

/* cltui
global = [64]
local  = [64]
seed   = 0
[args]
input = "random(64 * 20)"
out   = "zeros(64)"
width = 20
[expect]
out = [20, 19, 20, 15, 19, 18, 19, 20, 18, 19, 17, 19, 19, 18, 16, 19, 18, 19, 17, 20, 19, 18, 19, 19, 20, 17, 19, 19, 19, 19, 16, 20, 18, 17, 19, 20, 17, 20, 17, 20, 19, 19, 18, 17, 16, 19, 16, 16, 18, 18, 19, 17, 18, 18, 19, 19, 20, 20, 19, 20, 20, 20, 19, 20]
*/
