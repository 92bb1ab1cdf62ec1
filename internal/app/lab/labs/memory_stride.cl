// dst = src, for a length that is a power of two. A work-item owns one word, and
// its neighbour the word `stride` further on. On reaching the end they start again
// one word along, so every word is copied once, whatever the stride.
//
// Memory moves in whole blocks, of 32 to 128 bytes. The wider the stride, the less
// of each block a warp uses.
__kernel void strided(__global uint *dst, __global const uint *src, uint stride, uint log2_length)
{
    ulong place = (ulong)get_global_id(0) * stride;
    ulong laps = place >> log2_length;
    size_t i = place - (laps << log2_length) + laps;
    dst[i] = src[i];
}
