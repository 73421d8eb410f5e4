kernel void add(global const int *a, global const int *b,
                global int *out) {
    size_t i = get_global_id(0);
    // out[i] = a[i] + b[i];    does not build?
    // out[i] = a[i];           nor does this
    out[i] = 0;              // nor even this!
}

/* cltui
global = [8]
[args]
a   = [9, 1, 8, 4, 2, 7, 4, 4]
b   = [4, 1, 7, 9, 6, 6, 5, 3]
out = "zeros(8)"
[expect]
out = [13, 2, 15, 13, 8, 13, 9, 7]
*/
