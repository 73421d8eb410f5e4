kernel void roots(global const float *input, global float *out) {
    size_t i = get_global_id(0);
    float size = fabs(input[i]);
    out[i] = sqrt(size);
}

/* cltui
global = [6]
[args]
input = [-81.0, -4.0, 4.0, 36.0, -1.0, -64.0]
out   = "zeros(6)"
[expect]
out = [9.0, 2.0, 2.0, 6.0, 1.0, 8.0]
*/
