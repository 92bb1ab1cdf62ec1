// dst = src, a byte at a time.
//
// A work-item owns one byte, so a warp of 32 asks memory for only 32 bytes and
// then waits. Too little is on its way at any moment to keep the memory busy.
__kernel void copy_bytes(__global uchar *dst, __global const uchar *src, uint bytes)
{
    size_t i = get_global_id(0);
    if (i < bytes)
        dst[i] = src[i];
}

// The same copy, with 4 bytes for each work-item: a warp asks for 128 at once.
__kernel void copy_words(__global uint *dst, __global const uint *src, uint bytes)
{
    size_t i = get_global_id(0);
    if (i < bytes / 4)
        dst[i] = src[i];
}

// The same copy, with 16 bytes for each work-item, which is the widest load that
// most GPUs have: a warp asks for 512 at once.
__kernel void copy_vectors(__global uint4 *dst, __global const uint4 *src, uint bytes)
{
    size_t i = get_global_id(0);
    if (i < bytes / 16)
        dst[i] = src[i];
}

// dst = ~src, with 16 bytes for each work-item. It does next to nothing, so that a
// trip to the device and back costs only what the moving costs.
__kernel void invert(__global uint4 *dst, __global const uint4 *src)
{
    size_t i = get_global_id(0);
    dst[i] = ~src[i];
}
