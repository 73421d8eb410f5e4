// c = a * b, with the shape of its tiles left open, for benches/tune.
//
// A work-group computes a tile of HEIGHT rows and WIDTH columns, and each
// of its work-items WORK rows of one column.

/* cltui
global = ["N", "N / WORK"]
local  = ["WIDTH", "HEIGHT / WORK"]
flops  = "2 * N * N * N"

[define]
N      = 1024
WIDTH  = 16
HEIGHT = 16
DEPTH  = 16
WORK   = 2

[tune]
WIDTH    = [8, 16, 32, 64]
HEIGHT   = [8, 16, 32, 64]
DEPTH    = [8, 16, 32]
WORK     = [1, 2, 4, 8]
restrict = ["WIDTH * HEIGHT / WORK >= 32", "WIDTH * HEIGHT / WORK <= 256"]

[args]
a = "random(N * N)"
b = "random(N * N)"
c = "zeros(N * N)"
*/
#define ITEMS (WIDTH * HEIGHT / WORK)

kernel void matmul(global const float *a, global const float *b,
                   global float *c)
{
    local float tile_a[HEIGHT][DEPTH], tile_b[DEPTH][WIDTH];
    int x = get_local_id(0), y = get_local_id(1), item = y * WIDTH + x;
    int left = get_group_id(0) * WIDTH, top = get_group_id(1) * HEIGHT;
    float sums[WORK] = {0.0f};

    for (int start = 0; start < N; start += DEPTH) {
        for (int i = item; i < HEIGHT * DEPTH; i += ITEMS)
            tile_a[i / DEPTH][i % DEPTH] =
                a[(top + i / DEPTH) * N + start + i % DEPTH];
        for (int i = item; i < DEPTH * WIDTH; i += ITEMS)
            tile_b[i / WIDTH][i % WIDTH] =
                b[(start + i / WIDTH) * N + left + i % WIDTH];
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int k = 0; k < DEPTH; k++)
            for (int w = 0; w < WORK; w++)
                sums[w] += tile_a[y * WORK + w][k] * tile_b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (int w = 0; w < WORK; w++)
        c[(top + y * WORK + w) * N + left + x] = sums[w];
}
