// The element-wise map: dst[i] = an expression of the sources' elements at i, of
// constants and of i. Add and AddConstant are maps with fixed expressions.
//
// Every byte is touched once, so the only task is to keep the memory busy. On a GPU
// a work-item owns 16 bytes of each array and a work-group one unbroken run, so that
// accesses coalesce. On a CPU a work-item owns a block. On x86-64 it writes a large
// result with non-temporal (streaming) stores, which bypass the cache.
//
// The launcher defines PACKETS or BLOCKS, and two lists of names:
//
//   EACH_SOURCE(X)    X(a) X(b) ...
//   EACH_CONSTANT(X)  X(k0) X(k1) ...
//
// It appends the body of evaluate. That sees one element at a time, since ?:,
// comparisons and conversions mean other things on vectors. dst may be a source.

#define VALUE_PARAMETER(name) const ELEMENT name,
#define ARRAY_PARAMETER(name) __global const ELEMENT *name,
#define PARAMETERS __global ELEMENT *dst, EACH_SOURCE(ARRAY_PARAMETER) EACH_CONSTANT(VALUE_PARAMETER) long n
#define EVALUATE INLINE ELEMENT evaluate(EACH_SOURCE(VALUE_PARAMETER) EACH_CONSTANT(VALUE_PARAMETER) const long i)
EVALUATE;

#define ARGUMENT(name) name,
#define ELEMENT_AT_I(name) name[i],
#define RESULT_AT_I evaluate(EACH_SOURCE(ELEMENT_AT_I) EACH_CONSTANT(ARGUMENT) i)

#ifdef PACKETS
// The GPU schedule. A work-item owns one packet of each array and its neighbour
// the next, so that a work-group covers one unbroken run.
#define ADDRESS_BITS(name) | (size_t)name
#define LOAD_PACKET(name) packet name##_packet; name##_packet.bits = *(__global const uint4 *)(name + first);
#define LANE_OF_PACKET(name) name##_packet.lane[lane],

__kernel void map_packets(PARAMETERS, GROUP_RANGE)
{
    long first = ITEM_IN_LAUNCH * LANES;
    if (first + LANES <= n && ((size_t)dst EACH_SOURCE(ADDRESS_BITS)) % 16 == 0) {
        EACH_SOURCE(LOAD_PACKET)
        packet result;
        UNROLLED(lane, LANES)
            result.lane[lane] = evaluate(EACH_SOURCE(LANE_OF_PACKET) EACH_CONSTANT(ARGUMENT) first + lane);
        *(__global uint4 *)(dst + first) = result.bits;
    } else {
#pragma unroll 1
        for (long i = first; i < min(first + LANES, n); i++)
            dst[i] = RESULT_AT_I;
    }
}
#endif

#ifdef BLOCKS
// The CPU schedule. A work-item owns a block, and walks it 16 elements at a
// time. All 16 are read before any is written, so the compiler may join them
// into vectors although the arrays may be the same.
//
//   STREAM  whether to write past the cache
INLINE void map_block(PARAMETERS, long first, long end)
{
    // Single elements lead up to the first whole wide of dst, and follow the last.
    long lead = (-(size_t)(dst + first) % sizeof(wide)) / sizeof(ELEMENT);
    long from = min(first + lead, end), to = from + (end - from) / 16 * 16;
    for (long i = first; i < from; i++)
        dst[i] = RESULT_AT_I;
    for (long at = from; at < to; at += 16) {
        union { wide all; ELEMENT lane[16]; } result;
        UNROLLED(lane, 16) {
            long i = at + lane;
            result.lane[lane] = RESULT_AT_I;
        }
        if (STREAM)
            STREAM_WIDE(dst + at, result.all);
        else
            STORE_WIDE(__global, dst + at, result.all);
    }
    for (long i = to; i < end; i++)
        dst[i] = RESULT_AT_I;
    END_STREAM();
}

__kernel void map_blocks(PARAMETERS, long block, GROUP_RANGE)
{
    long first = ITEM_IN_LAUNCH * block;
    if (first < n)
        map_block(dst, EACH_SOURCE(ARGUMENT) EACH_CONSTANT(ARGUMENT) n, first, min(first + block, n));
}
#endif
