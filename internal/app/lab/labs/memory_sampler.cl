#ifdef __IMAGE_SUPPORT__
// dst = a picture, enlarged, with a margin of its own size all round. A work-item
// owns one pixel of dst. The kernel has no `if` for the edges and no arithmetic
// for blending: the sampler decides both.
__kernel void enlarge(__global float4 *dst, __read_only image2d_t picture, sampler_t how)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    float2 size = (float2)((float)get_global_size(0), (float)get_global_size(1));
    float2 centre = (float2)((float)x + 0.5f, (float)y + 0.5f);
    dst[y * get_global_size(0) + x] = read_imagef(picture, how, 3 * centre / size - 1);
}
#endif
