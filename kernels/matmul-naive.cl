// c = a * b for square matrices: one work-item for each element of c,
// reading a whole row and a whole column from global memory.

/* cltui
global = ["N", "N"]
flops  = "2 * N * N * N"

[define]
N = 32

[args]
a = "random(N * N)"
b = "random(N * N)"
c = "zeros(N * N)"
n = "N"

[expect]
c = 'file("data/matmul.npy")'
*/
kernel void matmul(global const float *a, global const float *b,
                   global float *c, int n)
{
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
