// The kernels of the framework's own tests: dst[i] = 2 × src[i], rightly and wrongly.

#define FACTOR \
    2.0f

// Doubles a value.
float twice(float x) { return FACTOR * x; }

// A work-item owns an element.
__kernel void right(__global float *dst, __global const float *src,
                    int n)
{
    int i = get_global_id(0);
    if (i < n) {
        dst[i] = twice(src[i]);
    }
}

// Makes the mistake with the given number.
__kernel void faulty(__global float *dst, __global float *src, int n, int mistake)
{
    int i = get_global_id(0);
    if (i < n + (mistake == 0) && (mistake != 1 || i != 5))
        dst[i] = twice(src[i]) + (mistake == 2 && i >= 7);
    if (i < n && mistake == 2)
        src[i] = 0;
}

// Asks for local memory, and computes nothing.
__kernel void with_tile(__global float *dst, __global const float *src, int n, __local uchar *tile) {}
