// dst = sin(x) + sin(2x)/2 + sin(3x)/3 + ..., a sawtooth wave, for each of the n
// values x of src. A work-item owns one sum.

// sin is right to 4 units in the last place for any argument, and division to 2.5.
// That takes dozens of instructions. Built with -cl-fast-relaxed-math, the same
// source may use whatever is quickest.
__kernel void sawtooth(__global float *dst, __global const float *src, uint n, uint terms)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float x = src[i], sum = 0;
    for (uint k = 1; k <= terms; k++)
        sum += sin((float)k * x) / (float)k;
    dst[i] = sum;
}

// The same, asking for the hardware's own functions here and nowhere else. OpenCL
// promises nothing about their accuracy.
__kernel void sawtooth_native(__global float *dst, __global const float *src, uint n, uint terms)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float x = src[i], sum = 0;
    for (uint k = 1; k <= terms; k++)
        sum += native_divide(native_sin((float)k * x), (float)k);
    dst[i] = sum;
}
