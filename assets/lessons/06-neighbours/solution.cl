kernel void steps(global const int *input, global int *out, int n) {
    int i = get_global_id(0);
    int next = min(i + 1, n - 1);
    out[i] = input[next] - input[i];
}

/* cltui
global = [8]
[args]
input = [4, 2, 7, 6, 2, 3, 4, 7]
out   = "zeros(8)"
n     = 8
[expect]
out = [-2, 5, -1, -4, 1, 1, 3, 0]
*/
