// Kernels for the tests of images and samplers.

// A work-item samples the image at one point.
__kernel void sample(__global float4 *out, __read_only image2d_t image, sampler_t how, __global const float2 *points)
{
    size_t i = get_global_id(0);
    out[i] = read_imagef(image, how, points[i]);
}

// A work-item sets one pixel to a colour that depends on its place.
__kernel void paint(__write_only image2d_t image)
{
    int2 place = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(image, place, (float4)(0.2f * place.x, 0.4f * place.y, -1.0f, 2.0f));
}
