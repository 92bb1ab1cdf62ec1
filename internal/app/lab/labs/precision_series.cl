// dst = 1 + x + x^2 + ..., to `terms` terms, for each x of src. Each term costs a
// multiplication and an addition and touches no memory, so arithmetic sets the pace.
//
// A work-item owns two sums, since a GPU that computes with halves does two in one
// instruction. The kernels differ only in their type.
#define SERIES(name, real2)                                                    \
    __kernel void name(__global real2 *dst, __global const real2 *src,         \
                       uint terms)                                             \
    {                                                                          \
        size_t i = get_global_id(0);                                           \
        const real2 x = src[i], one = (real2)(1);                              \
        real2 sum = one;                                                       \
        _Pragma("unroll 16")                                                   \
        for (uint term = 1; term < terms; term++)                              \
            sum = sum * x + one;                                               \
        dst[i] = sum;                                                          \
    }

#ifdef HALF_ARITHMETIC
// This is a program of its own, since many compilers refuse it.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#ifdef cl_khr_fp16
typedef half2 pair;
#else // a compiler that has half without the extension need not have half2
typedef half pair __attribute__((ext_vector_type(2)));
#endif
SERIES(series_half, pair)
#else

SERIES(series_float, float2)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
SERIES(series_double, double2)
#endif
#endif
