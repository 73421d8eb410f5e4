// Adds two vectors: one work-item for each element.

/* cltui
global = ["N"]

[define]
N = 1024

[args]
a   = "iota(N)"
b   = "fill(N, 0.5)"
sum = "zeros(N)"
n   = "N"

[expect]
sum = 'file("data/vector-add.npy")'
*/
kernel void vector_add(global const float *a, global const float *b,
                       global float *sum, int n)
{
    int i = get_global_id(0);
    if (i < n)
        sum[i] = a[i] + b[i];
}
