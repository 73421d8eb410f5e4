kernel void halve(global const float *input, global float *out) {
    int i = get_global_id(0);
    out[i] = input[i] / 2;
    if (i == 0)
        printf("work-item %d wrote %d\n", i, out[i]);
}

/* cltui
global = [4]
[args]
input = [1.0, 9.0, 4.0, 5.0]
out   = "zeros(4)"
[expect]
out = [0.5, 4.5, 2.0, 2.5]
*/
