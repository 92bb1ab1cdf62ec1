// Reversal: src is cut into chunks, and each is turned round into the same place
// in dst, a short last one within itself. With chunks of 3:
//
//     1 2 3 4 5 6 7 8  ->  3 2 1 6 5 4 8 7
//
// Nothing is computed, so the kernels differ only in how they walk memory.

// The place that mirrors i within its chunk.
static uint opposite(uint i, uint n, uint chunk)
{
    uint start = i - i % chunk, end = min(start + chunk, n);
    return start + end - 1 - i;
}

// A chunk each: the loop that one would write for a CPU. A work-item owns a chunk,
// so neighbouring work-items are a whole chunk apart in memory at every turn.
__kernel void reverse_by_chunk(__global float *dst, __global const float *src, uint n, uint chunk)
{
    uint start = get_global_id(0) * chunk, end = min(start + chunk, n);
    for (uint i = start; i < end; i++)
        dst[i] = src[start + end - 1 - i];
}

// An element each. Neighbouring work-items write neighbouring addresses, and read
// them too, though in descending order.
__kernel void reverse_global(__global float *dst, __global const float *src, uint n, uint chunk)
{
    uint i = get_global_id(0);
    if (i < n)
        dst[i] = src[opposite(i, n, chunk)];
}

// Turned in local memory, so that global memory is only ever walked upwards. A
// work-group owns whole chunks: their length must divide its size.
__kernel void reverse_local(__global float *dst, __global const float *src, uint n, uint chunk, __local float *tile)
{
    uint i = get_global_id(0), first = i - get_local_id(0);
    if (i < n)
        tile[i - first] = src[i];
    barrier(CLK_LOCAL_MEM_FENCE); // the element that this work-item needs was fetched by another
    if (i < n)
        dst[i] = tile[opposite(i, n, chunk) - first];
}

// Four elements each, turned in a register. One request now brings 16 bytes, and
// one division serves four elements. 4 must divide the chunk.
__kernel void reverse_vectors(__global float *dst, __global const float *src, uint n, uint chunk)
{
    uint i = 4 * get_global_id(0), start = i - i % chunk;
    if (start + chunk <= n)
        *(__global float4 *)(dst + i) = (*(__global const float4 *)(src + (2 * start + chunk - 4 - i))).wzyx;
    else // the short last chunk
        for (uint stop = min(i + 4, n); i < stop; i++)
            dst[i] = src[opposite(i, n, chunk)];
}

// The pair swap also exchanges the first chunk with the second, the third with the
// fourth, and so on. A chunk with no whole partner stays in its place.
//
//     1 2 3 4 5 6 7 8  ->  6 5 4 3 2 1 8 7
//
// To exchange two chunks and turn each round is to turn them round as one.
static uint opposite_in_pair(uint i, uint n, uint chunk)
{
    uint paired = n - n % (2 * chunk);
    return opposite(i, n, i < paired ? 2 * chunk : chunk);
}

// The swap in global memory, an element for each work-item.
__kernel void swap_global(__global float *dst, __global const float *src, uint n, uint chunk)
{
    uint i = get_global_id(0);
    if (i < n)
        dst[i] = src[opposite_in_pair(i, n, chunk)];
}

// The swap in local memory. A work-group owns whole pairs.
__kernel void swap_local(__global float *dst, __global const float *src, uint n, uint chunk, __local float *tile)
{
    uint i = get_global_id(0), first = i - get_local_id(0);
    if (i < n)
        tile[i - first] = src[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n)
        dst[i] = tile[opposite_in_pair(i, n, chunk) - first];
}
