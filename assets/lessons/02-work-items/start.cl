kernel void add(global const int *a, global const int *b,
                global int *out) {
    size_t i = get_global_id(0);
    out[i] = a[i] + b[0];
}

/* cltui
global = [8]
[args]
a   = [6, 7, 5, 1, 6, 3, 7, 2]
b   = [40, 30, 20, 20, 40, 90, 10, 50]
out = "zeros(8)"
[expect]
out = [46, 37, 25, 21, 46, 93, 17, 52]
*/
