kernel void tint(global const float4 *input, global float4 *out) {
    size_t i = get_global_id(0);
    float4 factor = (1.0f, 0.5f, 2.0f, 0.25f);
    out[i] = input[i] * factor;
}

/* cltui
global = [2]
[args]
input = [1.0, 4.0, 2.0, 9.0, 7.0, 6.0, 8.0, 5.0]
out   = "zeros(2)"
[expect]
out = [1.0, 2.0, 4.0, 2.25, 7.0, 3.0, 16.0, 1.25]
*/
