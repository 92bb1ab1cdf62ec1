// Reversal: each chunk of src is turned round into the same place in dst, so
// dst[i] = src[start + end - 1 - i] for i in the chunk start…end-1.
//
// Each byte is read once and written once, so memory sets the speed. In the naive
// kernel a work-item owns an element. On a GPU a work-group owns a tile of dst and
// turns it round in local memory, so that global memory sees only coalesced,
// ascending accesses. On a CPU a work-item owns a block.
//
// Two chunks that are exchanged and turned round are one chunk of twice the
// length turned round, so one layout serves both operations:
//
//     0                                   body       split     n
//     |  length  |  length  |     ...     |  lone    | short   |
//
// The last two chunks may be empty. ELEMENT is an unsigned integer as large as
// an element. The launcher defines one of NAIVE, LOCAL, TILES and BLOCKS.

#define LAYOUT long length, ulong reciprocal, long body, long split, long n
#define PASS_LAYOUT length, reciprocal, body, split, n

typedef struct { long start, end; } span;

// Finds the chunk that holds element i. A GPU has no instruction that divides,
// so the host supplies (2^64 - 1) / length, which gives a quotient at most 1 short.
INLINE span chunk_of(long i, LAYOUT)
{
    long start = mul_hi((ulong)i, reciprocal) * length;
    if (i - start >= length)
        start += length;
    span chunk = {start, start + length};
    if (i >= body) {
        chunk.start = i < split ? body : split;
        chunk.end = i < split ? split : n;
    }
    return chunk;
}

INLINE long opposite(span chunk, long i) { return chunk.start + chunk.end - 1 - i; }

#ifdef NAIVE
// A work-item moves one element. Neighbours read descending addresses, which
// today's GPUs join as well as ascending ones, but each asks for only a few bytes.
__kernel void reverse_naive(__global ELEMENT *restrict dst, __global const ELEMENT *restrict src, LAYOUT, GROUP_RANGE)
{
    long i = ITEM_IN_LAUNCH;
    if (i < n)
        dst[i] = src[opposite(chunk_of(i, PASS_LAYOUT), i)];
}
#endif

#ifdef LOCAL
// A work-group owns as many elements of dst as it has work-items. What it owns
// of each chunk comes from one run of src. It reads that run forwards, and turns
// it round in local memory, so that global memory is only ever walked upwards.
//
//   GROUP_SIZE  work-items in a work-group
__kernel void reverse_local(__global ELEMENT *restrict dst, __global const ELEMENT *restrict src, LAYOUT, GROUP_RANGE)
{
    __local ELEMENT tile[GROUP_SIZE];
    long first = (long)GROUP_ID(0) * GROUP_SIZE, i = first + ITEM_IN_GROUP;
    span chunk = chunk_of(i, PASS_LAYOUT);
    span owned = {max(chunk.start, first), min(chunk.end, first + GROUP_SIZE)};
    long partner = opposite(owned, i);

    if (i < n)
        tile[i - first] = src[opposite(chunk, partner)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n)
        dst[i] = tile[partner - first];
}
#endif

#ifdef TILES
// The GPU schedule. A work-group owns a tile of dst, wherever the chunks lie:
//
//     src   |  head  ...|   |   |   |   |...  tail |
//     dst   |...  head  |   |   |   |   | tail  ...|
//                [---------- tile -----------)
//
// So it needs at most three runs of src: one for the part of a chunk at its
// head, one for the whole chunks in its middle, and one for its tail. Work-items
// copy the aligned packets that cover those runs into local memory, asking for
// all of theirs at once. Then each collects aligned packets of dst from there.
//
//   GROUP_SIZE     work-items in a work-group
//   ITEM_PACKETS   packets that each of them moves
//   TILE_PACKETS   packets in a tile: at least 6 fewer than the group reads,
//                  since each run may start and end inside a packet
#define TILE (TILE_PACKETS * LANES)

// A run of src, and where its packets lie in local memory.
typedef struct {
    long shift;   // from a slot of local memory to the packet of src in it
    int first;    // the place of the run's first element in local memory
    int end_slot; // the first slot after the run
} run;

INLINE run place_run(ulong start, int count, int slot)
{
    uint early = (uint)start % LANES;
    run r = {(long)(start / LANES) - slot, slot * LANES + early, slot + (early + count + LANES - 1) / LANES};
    return r;
}

// small_reciprocal is 2^32 / length + 1, which divides any place in a tile exactly.
__kernel void reverse_tiles(__global ELEMENT *restrict dst, __global const ELEMENT *restrict src, LAYOUT,
                            uint small_reciprocal, GROUP_RANGE)
{
    __local uint4 slots[GROUP_SIZE * ITEM_PACKETS];
    __local const ELEMENT *elements = (__local const ELEMENT *)slots;
    int item = ITEM_IN_GROUP;

    long first = (long)GROUP_ID(0) * TILE, end = min(first + TILE, n);
    span head_chunk = chunk_of(first, PASS_LAYOUT), tail_chunk = chunk_of(end - 1, PASS_LAYOUT);
    int head_end = min(head_chunk.end, end) - first;
    int tail_start = tail_chunk.start > first ? tail_chunk.start - first : head_end;
    run head = place_run(opposite(head_chunk, first + head_end - 1), head_end, 0);
    run middle = place_run(first + head_end, tail_start - head_end, head.end_slot);
    run tail = place_run(tail_start < TILE ? opposite(tail_chunk, end - 1) : 0, TILE - tail_start, middle.end_slot);

    // Left to single elements: a tile that is short, that may hold the lone chunk,
    // or that needs the last packet of src when only part of that exists.
    long last_read = tail_start < TILE ? tail_chunk.end - 1 : opposite(head_chunk, first);
    bool in_packets = first + TILE <= n && (first >= body || end <= split) && (last_read | (LANES - 1)) < n &&
                      ((size_t)dst | (size_t)src) % 16 == 0;

    if (in_packets) {
        uint4 read[ITEM_PACKETS];
        UNROLLED(k, ITEM_PACKETS) {
            // To repeat the last read is cheaper than a condition, which would
            // make the work-item wait for each read in turn.
            int slot = min(k * GROUP_SIZE + item, tail.end_slot - 1);
            long shift = slot < head.end_slot ? head.shift : slot < middle.end_slot ? middle.shift : tail.shift;
            read[k] = ((__global const uint4 *)src)[slot + shift];
        }
        UNROLLED(k, ITEM_PACKETS) slots[k * GROUP_SIZE + item] = read[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (!in_packets) {
#pragma unroll 1
        for (long i = first + item; i < end; i += GROUP_SIZE)
            dst[i] = src[opposite(chunk_of(i, PASS_LAYOUT), i)];
        return;
    }

    // Within a chunk, the place in the tile and the place in local memory have a
    // constant sum. In the middle, it grows by two lengths with each chunk.
    uint head_sum = head.first + head_end - 1, tail_sum = tail.first + TILE - 1;
    uint middle_sum = middle.first + head_end + (uint)length - 1;
    UNROLLED(k, ITEM_PACKETS) {
        int slot = k * GROUP_SIZE + item;
        if (slot < TILE_PACKETS) {
            packet result;
            UNROLLED(lane, LANES) {
                int place = slot * LANES + lane;
                uint sum = middle_sum + mul_hi((uint)(place - head_end), small_reciprocal) * (2 * (uint)length);
                sum = place < head_end ? head_sum : place < tail_start ? sum : tail_sum;
                result.lane[lane] = elements[sum - place];
            }
            ((__global uint4 *)(dst + first))[slot] = result.bits;
        }
    }
}
#endif

#ifdef BLOCKS
// The CPU schedule. A work-item owns a block of dst, and fills it upwards with
// vectors that it turns round in a register. The last vector of a chunk may
// reach past the chunk's end: the chunks that follow write over the excess.
#define TURNED(at) LOAD_WIDE(__global, at).sfedcba9876543210

OUTLINED void reverse_block(__global ELEMENT *restrict dst, __global const ELEMENT *restrict src, LAYOUT,
                            long first, long end, int stream)
{
    long i = first;
    span chunk = chunk_of(first, PASS_LAYOUT);

    // Where the chunks are made of whole vectors, no store overlaps another, and
    // so they can go past the cache.
    if (stream && length % 16 == 0 && (size_t)(dst + first) % sizeof(wide) == 0) {
        long stop = min(end, body), from = opposite(chunk, i) - 15;
        for (; i < stop; i += 16, from -= 16) {
            if (i == chunk.end) {
                chunk.end += length;
                from = chunk.end - 16;
            }
            STREAM_WIDE(dst + i, TURNED(src + from));
        }
        END_STREAM();
        chunk = chunk_of(i, PASS_LAYOUT);
    }

    while (i < end) {
        long stop = min(chunk.end, end);
        for (; i < stop && i + 16 <= end && opposite(chunk, i) >= 15; i += 16)
            STORE_WIDE(__global, dst + i, TURNED(src + opposite(chunk, i) - 15));
        for (; i < stop; i++)
            dst[i] = src[opposite(chunk, i)];
        i = chunk.start = chunk.end;
        chunk.end = i < body ? i + length : i < split ? split : n;
    }
}

__kernel void reverse_blocks(__global ELEMENT *restrict dst, __global const ELEMENT *restrict src, LAYOUT,
                             long block, int stream, GROUP_RANGE)
{
    long first = ITEM_IN_LAUNCH * block;
    if (first < n)
        reverse_block(dst, src, PASS_LAYOUT, first, min(first + block, n), stream);
}
#endif
