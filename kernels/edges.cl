// Finds the edges in a picture with the Sobel operator. The sampler
// repeats the border, so the pixels there need no test of their own.

/* cltui
global = ["width(photo)", "height(photo)"]

[args]
photo = 'image("data/landscape.png")'
edges = "image(photo, CL_UNORM_INT8)"

[expect]
edges = 'file("data/edges.png")'
*/
constant sampler_t clamped = CLK_ADDRESS_CLAMP_TO_EDGE
                           | CLK_FILTER_NEAREST;

kernel void sobel(read_only image2d_t photo, write_only image2d_t edges)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 slope = 0;

    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float4 own = read_imagef(photo, clamped, at + (int2)(x, y));
            float grey = dot(own, (float4)(.2126f, .7152f, .0722f, 0));
            slope += grey * (float2)(x * (2 - y * y), y * (2 - x * x));
        }
    }

    write_imagef(edges, at, (float4)((float3)length(slope), 1));
}
