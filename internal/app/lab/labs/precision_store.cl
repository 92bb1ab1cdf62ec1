// dst = 0.75 * src. A work-item owns four numbers, and does so little with them
// that memory sets the pace: the time should follow the size of the type.

// Every device can keep halves in memory, and compute with them as floats.
__kernel void scale_half(__global half *dst, __global const half *src)
{
    size_t i = get_global_id(0);
    vstorea_half4(0.75f * vloada_half4(i, src), i, dst);
}

__kernel void scale_float(__global float4 *dst, __global const float4 *src)
{
    size_t i = get_global_id(0);
    dst[i] = 0.75f * src[i];
}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__kernel void scale_double(__global double4 *dst, __global const double4 *src)
{
    size_t i = get_global_id(0);
    dst[i] = 0.75 * src[i];
}
#endif
