kernel void triple(global const int *input, global int *out) {
    int i = get_global_id(0);
    out[i] = 3 * input[i];
    if (i == 0)
        printf("work-item %d wrote %f\n", i, out[i]);
}

/* cltui
global = [4]
[args]
input = [1, 9, 4, 5]
out   = "zeros(4)"
[expect]
out = [3, 27, 12, 15]
*/
