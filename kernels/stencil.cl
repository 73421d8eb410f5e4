// One step of heat diffusion: each cell moves toward its four
// neighbours. Clamping keeps the cells at the edge from reading outside
// the grid.

/* cltui
global = ["WIDTH", "HEIGHT"]

[define]
WIDTH  = 48
HEIGHT = 32

[args]
before = "random(WIDTH * HEIGHT)"
after  = "zeros(WIDTH * HEIGHT)"
width  = "WIDTH"
height = "HEIGHT"
rate   = 0.2

[expect]
after = 'file("data/stencil.npy")'
*/
kernel void diffuse(global const float *before, global float *after,
                    int width, int height, float rate)
{
    int x = get_global_id(0), y = get_global_id(1);
    int left = max(x - 1, 0), right = min(x + 1, width - 1);
    int up = max(y - 1, 0), down = min(y + 1, height - 1);

    float here = before[y * width + x];
    float around = before[y * width + left] + before[y * width + right]
                 + before[up * width + x] + before[down * width + x];
    after[y * width + x] = here + rate * (around - 4.0f * here);
}
