kernel void fahrenheit(global const float *input, global float *out) {
    size_t i = get_global_id(0);
    float scaled = input[i] * 1.8f;
    out[i] = scaled + 32.0f;
}

/* cltui
global = [6]
[args]
input = [20.0, 27.0, 27.0, 23.0, 13.0, 12.0]
out   = "zeros(6)"
[expect]
out = [68.0, 80.6, 80.6, 73.4, 55.4, 53.6]
*/
