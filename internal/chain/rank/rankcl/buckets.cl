// The median of a large window of 16-bit or float samples, shaped for a GPU: a rank
// transform of each tile turns it into the 8-bit problem that histograms.cl solves.
//
// A histogram cannot have a bin for each value. But a tile has at most 16,384 samples,
// and only their order matters. Three kernels take a tile of one channel in turn, a
// work-group for each tile:
//
//   1. sort_tile radix-sorts it in local memory, and cuts it into buckets: the 64
//      smallest samples, the next 64, and so on. The buckets' numbers are an 8-bit image.
//   2. slide_tile runs histograms.cl on that image. Each window learns which
//      bucket holds its median, and how many of its samples there come first.
//   3. pick_medians goes through that bucket in order, counts off the samples
//      that lie in the window, and copies the next.
//
// Only the sort depends on the depth. Tiles run in waves of a few for each compute
// unit, which bounds their scratch memory.
//
// Parameters: those of histograms.cl; ROWS of samples in a tile; SORTERS, the
// work-items of kernels 1 and 3, a multiple of 16; RUN, the samples for each.

#define AREA (COLUMNS * ROWS)
#define RESULT_ROWS (ROWS - SIZE + 1)
#define IN_FLIGHT 10 // loads that a work-item asks for before it waits
#define BUCKET 64
#define BUCKETS ((AREA + BUCKET - 1) / BUCKET)

typedef struct {
    // Where the samples lie, in sorted order, as one byte of x and one of y. Of
    // each 32, word n has numbers n, n + 8, n + 16 and n + 24: see members.
    uint2 places[BUCKETS * BUCKET / 4];
    uchar2 medians[RESULT_ROWS][STRIP]; // the bucket, and the samples to pass in it
    uchar buckets[AREA];
} workspace;

// The launcher allocates WORKSPACE bytes for each group.
typedef char workspace_fits[sizeof(workspace) <= WORKSPACE ? 1 : -1];
#if COLUMNS > 128 || ROWS > 128 || SORTERS * RUN > 16384
#error a coordinate must fit 7 bits, and an ordinal 14
#endif

struct strip {
    __global workspace *w;
    int width, height, left, top, channel;
};

#define TILE_KERNEL(name, items)                                                                  \
    __kernel __attribute__((reqd_work_group_size(items, 1, 1)))                                   \
    void name(__global uchar *restrict dst, __global const uchar *restrict src, const int width, \
              const int height, const uint tiles_across, __global uchar *workspaces, const uint first_tile)

INLINE strip own_tile(const int width, const int height, const uint tiles_across, __global uchar *workspaces, const uint first_tile) {
    const uint tile = first_tile + (uint)get_group_id(0), across = tile % tiles_across;
    const strip s = {(__global workspace *)(workspaces + get_group_id(0) * WORKSPACE), width, height,
                     across / CHANNELS * STRIP, tile / tiles_across * RESULT_ROWS, across % CHANNELS};
    return s;
}

INLINE sample tile_sample(const strip *s, __global const uchar *src, const int x, const int y) {
    const long start = row_start(s->top + y - SIZE / 2, s->width, s->height);
    return read_sample((__global const sample *)src, start, s->left + x - SIZE / 2, s->channel, s->width);
}

// ---- 1. A radix sort, four bits at a time. Keys stay where they are; places move. ----

typedef struct {
    // Each work-item's count of each digit: digit d in the low half of row d, and
    // digit d + 8 in the high half. Their running total is where the samples go.
    uint counts[8 * SORTERS];
    uint sums[SORTERS], sums_of_16[SORTERS / 16];
    ushort order[SORTERS * RUN]; // places, y * COLUMNS + x; those left over are AREA
    uchar bytes[AREA + 1];       // by place: the byte of the key that is being sorted by
} sorter;

// Where a work-item finds its count of the digit in the top four bits of x.
#define WORD(x) (((x) >> 28) % 8 * SORTERS)
#define HALF(x) (((x) >> 31) * 16)

// Without volatile, PoCL 7 gives a work-item wrong values of own after the barriers.
#if CLANG_FOR_CPU
#define KEPT volatile
#else
#define KEPT
#endif

// Replaces each count with the total of those before it.
INLINE void scan_counts(__local sorter *t) {
    const int item = get_local_id(0);
    KEPT uint own[8];
    uint sum = 0;
#pragma unroll
    for (int n = 0; n < 8; n++) sum += own[n] = t->counts[8 * item + n];
    t->sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < SORTERS / 16) {
        uint running = 0;
#pragma unroll
        for (int n = 0; n < 16; n++) {
            const uint next = t->sums[16 * item + n];
            t->sums[16 * item + n] = running;
            running += next;
        }
        t->sums_of_16[item] = running;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint running = t->sums[item];
#pragma unroll
    for (int n = 0; n < SORTERS / 16; n++) {
        const uint next = t->sums_of_16[n];
        running += (n < item / 16 ? next : 0) + (next << 16); // all the low digits precede the high ones
    }
#pragma unroll
    for (int n = 0; n < 8; n++) {
        t->counts[8 * item + n] = running;
        running += own[n];
    }
}

// A work-item takes a run of the order so far, so equal digits keep that order.
// Its registers hold the run while the new order overwrites the old.
INLINE void sort_by_digit(__local sorter *t, const int shift) {
    const int item = get_local_id(0), first = item * RUN;
    __local uint *counts = t->counts + item;
    uint run[RUN]; // from the top: the digit (4 bits), the place (14) and the new ordinal (14)
#pragma unroll
    for (int n = 0; n < 8; n++) counts[n * SORTERS] = 0;
#pragma unroll
    for (int n = 0; n < RUN; n++) {
        const uint place = t->order[first + n];
        run[n] = (uint)(t->bytes[place] >> shift) << 28 | place << 14;
        run[n] += atomic_add(counts + WORD(run[n]), 1u << HALF(run[n])) >> HALF(run[n]) & 0xffff;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    scan_counts(t);
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int n = 0; n < RUN; n++) {
        const uint ordinal = (run[n] + (counts[WORD(run[n])] >> HALF(run[n]))) & 0x3fff;
        t->order[ordinal] = (ushort)(run[n] >> 14 & 0x3fff);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void load_bytes(__local sorter *t, const strip *s, __global const uchar *src, const int shift) {
#pragma unroll 1
    for (uint first = get_local_id(0); first < AREA; first += IN_FLIGHT * SORTERS) {
        uint bits[IN_FLIGHT];
#pragma unroll
        for (uint n = 0; n < IN_FLIGHT; n++) {
            const uint place = first + n * SORTERS;
            bits[n] = tile_sample(s, src, place % COLUMNS, place / COLUMNS); // past the tile is harmless
        }
#pragma unroll
        for (uint n = 0; n < IN_FLIGHT; n++)
            if (first + n * SORTERS < AREA) t->bytes[first + n * SORTERS] = (uchar)(TO_KEY(bits[n]) >> shift);
    }
}

TILE_KERNEL(sort_tile, SORTERS) {
    __local sorter t;
    const strip s = own_tile(width, height, tiles_across, workspaces, first_tile);
    const uint item = get_local_id(0);

    for (uint n = item; n < SORTERS * RUN; n += SORTERS) t.order[n] = (ushort)min(n, (uint)AREA);
    if (item == 0) t.bytes[AREA] = 255; // so what is left over stays at the end
#pragma unroll 1
    for (int shift = 0; shift < BITS; shift += 4) {
        if (shift % 8 == 0) load_bytes(&t, &s, src, shift);
        barrier(CLK_LOCAL_MEM_FENCE);
        sort_by_digit(&t, shift % 8);
    }

    for (uint word = item; word < BUCKETS * BUCKET / 4; word += SORTERS) {
        uint2 places = 0;
#pragma unroll
        for (uint byte = 0; byte < 4; byte++) {
            const uint ordinal = word / 8 * 32 + word % 8 + 8 * byte;
            if (ordinal < AREA) {
                const uint place = t.order[ordinal];
                t.bytes[place] = (uchar)(ordinal / BUCKET);
                places += (uint2)(place % COLUMNS, place / COLUMNS) << (8 * byte);
            }
        }
        s.w->places[word] = places;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint place = item; place < AREA; place += SORTERS) s.w->buckets[place] = t.bytes[place];
}

// ---- 2. The median's bucket. ----

INLINE uchar get_bin(const strip *s, const int x, const int y) { return s->w->buckets[y * COLUMNS + x]; }

INLINE void put_median(const strip *s, const int x, const int y, const int bin, const int before) {
    s->w->medians[y][x] = (uchar2)((uchar)bin, (uchar)before);
}

TILE_KERNEL(slide_tile, GROUP) {
    __local histograms h;
    const strip s = own_tile(width, height, tiles_across, workspaces, first_tile);
    slide(&h, &s, min(RESULT_ROWS, height - s.top));
}

// ---- 3. The median in its bucket. ----

// Returns a bit for each of 32 samples that lies in the window at (x, y). Adding
// 128 - x to a coordinate sets its top bit if it is x or more, four bytes at once.
INLINE uint members(__global const uint2 *places, const uint x, const uint y) {
    const uint each_byte = 0x01010101u;
    const uint2 to_start = (128 - (uint2)(x, y)) * each_byte, to_end = to_start - SIZE * each_byte;
    uint found = 0;
#pragma unroll
    for (int n = 0; n < 8; n++) {
        const uint2 inside = (places[n] + to_start) & ~(places[n] + to_end);
        found |= (inside.x & inside.y & 128 * each_byte) >> (7 - n);
    }
    return found;
}

// The position of the set bit that has n set bits below it.
INLINE uint nth_member(const ulong set, uint n) {
    uint position = 0;
#pragma unroll
    for (uint span = 32; span > 0; span /= 2) {
        const uint passed = popcount((uint)(set >> position) << (32 - span));
        if (passed <= n) {
            position += span;
            n -= passed;
        }
    }
    return position;
}

TILE_KERNEL(pick_medians, SORTERS) {
    const strip s = own_tile(width, height, tiles_across, workspaces, first_tile);
    for (uint n = get_local_id(0); n < STRIP * RESULT_ROWS; n += SORTERS) {
        const int x = n % STRIP, y = n / STRIP;
        if (s.left + x >= width || s.top + y >= height) continue;
        const uchar2 median = s.w->medians[y][x];
        __global const uint2 *bucket = s.w->places + median.x * (BUCKET / 4);
        const uint found = nth_member((ulong)members(bucket + 8, x, y) << 32 | members(bucket, x, y), median.y);
        const uint2 place = bucket[found / 32 * 8 + found % 8] >> (found / 8 % 4 * 8) & 255;
        const long at = ((long)(s.top + y) * width + s.left + x) * CHANNELS + s.channel;
        ((__global sample *)dst)[at] = tile_sample(&s, src, place.x, place.y);
    }
}
