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

#define FIRST(suffix, image, place) read_image##suffix(image, nearest, place)
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

int4 voxel(int z, __read_only image3d_t volume) { return FIRST(i, volume, (int4)(1, 0, z, 0)); }

// One work-item reads a pixel of each kind, and writes the integers back with their signs exchanged.
__kernel void kinds(__global float4 *out, __read_only image2d_t counts, __read_only image3d_t volume, __read_only image2d_t scaled,
                    __write_only image2d_t negated, __write_only image2d_t magnitudes)
{
    write_imagei(negated, (int2)(1, 0), -convert_int4(FIRST(ui, counts, (int2)(1, 0))));
    write_imageui(magnitudes, (int2)(1, 0), abs(voxel(2, volume)));
    *out = FIRST(f, scaled, (int2)(1, 0));
}
