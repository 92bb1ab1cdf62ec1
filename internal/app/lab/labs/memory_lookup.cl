// dst[i] = the sum of `lookups` entries of a table of primes, from entry keys[i]
// on. A work-item owns one of the n sums. The kernels differ only in where the
// table lies, and the keys decide whether a warp reads one entry at a time or many.
#define ENTRIES 64

// The order in which the entries are read. Different entries have different successors.
#define NEXT(at) ((5 * (at) + 1) % ENTRIES)

// Global memory is large and far away, but so small a table soon lies in a cache.
__kernel void from_global(__global float *dst, __global const uint *keys, uint n, uint lookups,
                          __global const float *table)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float sum = 0;
    for (uint k = 0, at = keys[i]; k < lookups; k++, at = NEXT(at))
        sum += table[at];
    dst[i] = sum;
}

__constant float primes[ENTRIES] = {
      2,   3,   5,   7,  11,  13,  17,  19,  23,  29,  31,  37,  41,  43,  47,  53,
     59,  61,  67,  71,  73,  79,  83,  89,  97, 101, 103, 107, 109, 113, 127, 131,
    137, 139, 149, 151, 157, 163, 167, 173, 179, 181, 191, 193, 197, 199, 211, 223,
    227, 229, 233, 239, 241, 251, 257, 263, 269, 271, 277, 281, 283, 293, 307, 311,
};

// Constant memory hands one entry to a whole warp at once. Work-items that want
// different entries take turns.
//
// The table is in the program, and not a __constant argument, on purpose: given one
// such argument, NVIDIA's assembler may read all the program's constant data as it
// reads global memory.
__kernel void from_constant(__global float *dst, __global const uint *keys, uint n, uint lookups)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float sum = 0;
    for (uint k = 0, at = keys[i]; k < lookups; k++, at = NEXT(at))
        sum += primes[at];
    dst[i] = sum;
}

// Local memory is on the chip, and each work-group fills its own copy. Its banks
// serve different entries side by side.
__kernel void from_local(__global float *dst, __global const uint *keys, uint n, uint lookups,
                         __global const float *table)
{
    __local float ours[ENTRIES];
    for (uint e = get_local_id(0); e < ENTRIES; e += get_local_size(0))
        ours[e] = table[e];
    barrier(CLK_LOCAL_MEM_FENCE);

    size_t i = get_global_id(0);
    if (i >= n) // only now: every work-item must reach the barrier
        return;
    float sum = 0;
    for (uint k = 0, at = keys[i]; k < lookups; k++, at = NEXT(at))
        sum += ours[at];
    dst[i] = sum;
}

// Private memory is meant to be registers. But a register has no address, so an
// array whose index is not known until the kernel runs goes to memory instead,
// with a copy for every work-item.
__kernel void from_private(__global float *dst, __global const uint *keys, uint n, uint lookups,
                           __global const float *table)
{
    float mine[ENTRIES];
    for (uint e = 0; e < ENTRIES; e++)
        mine[e] = table[e];

    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float sum = 0;
    for (uint k = 0, at = keys[i]; k < lookups; k++, at = NEXT(at))
        sum += mine[at];
    dst[i] = sum;
}

#ifdef __IMAGE_SUPPORT__
// An image is read by the texture unit, which can also convert, clamp and blend.
__kernel void from_image(__global float *dst, __global const uint *keys, uint n, uint lookups,
                         __read_only image2d_t table)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float sum = 0;
    for (uint k = 0, at = keys[i]; k < lookups; k++, at = NEXT(at))
        sum += read_imagef(table, (int2)((int)at, 0)).x;
    dst[i] = sum;
}
#endif
