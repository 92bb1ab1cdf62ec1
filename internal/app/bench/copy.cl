// A plain copy: the ceiling for any kernel that reads and writes each byte once.
// A work-item moves 16 bytes and its neighbour the next 16, so that a work-group
// covers one unbroken run. The last work-item also takes the elements left over.
__kernel void copy(__global float *restrict dst, __global const float *restrict src, ulong n, GROUP_RANGE)
{
    size_t i = GROUP_ID(0) * get_local_size(0) + get_local_id(0);
    if (i < n / 4)
        ((__global float4 *)dst)[i] = ((__global const float4 *)src)[i];
    else if (i == n / 4)
        for (i *= 4; i < n; i++)
            dst[i] = src[i];
}
