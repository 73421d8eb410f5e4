kernel void window(global const float *input, global float *out) {
    size_t i = get_global_id(0);
    float4 v = *(global const float4 *)(input + i);
    out[i] = v.x + v.y + v.z + v.w;
}

/* cltui
global = [6]
[args]
input = [3.0, 5.0, 4.0, 4.0, 7.0, 7.0, 5.0, 2.0, 8.0]
out   = "zeros(6)"
[expect]
out = [16.0, 20.0, 22.0, 23.0, 21.0, 22.0]
*/
