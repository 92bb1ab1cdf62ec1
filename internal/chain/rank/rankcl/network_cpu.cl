// A rank filter by sorting networks, shaped for a CPU. The networks themselves,
// in filter_column, are generated and follow this file. network_gpu.cl explains them.
// They run on 32-byte vectors where Clang compiles for AVX2, and on 16 bytes elsewhere.
//
// A row is taken as a flat run of samples in which a neighbour is CHANNELS
// samples away, so one vector holds any mix of channels and a neighbour is an
// unaligned load. A work-item, alone in its group, owns a block of BLOCK samples
// by ROWS rows. It first copies the block and its surroundings, row by row as
// the prefetcher likes, into a tile that stays in the cache. The networks then
// cross the tile a vector at a time, and never meet a border.
//
// Parameters: WINDOW_WIDTH, WINDOW_HEIGHT, ROWS; BLOCK, a multiple of 32 bytes;
// WIDE, to use Clang's vectors where there are any; CALLS, to keep each network
// a function, so that windows above 5 x 5 compile quickly and fit the code cache.

// OpenCL C has no vector of 32 bytes, and PoCL splits a vload16 into several
// loads. Clang's own vectors have neither fault.
#if WIDE && CLANG_FOR_CPU
#if __has_builtin(__builtin_elementwise_min)
#ifdef __AVX2__
#define LANES (256 / BITS)
#else
#define LANES (128 / BITS)
#endif
typedef sample lanes __attribute__((ext_vector_type(LANES)));
typedef lanes unaligned_lanes __attribute__((aligned(1)));
#define LOAD(space, at) (*(space const unaligned_lanes *)(at))
#define STORE(space, at, value) (*(space unaligned_lanes *)(at) = (value))
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#endif
#endif

#ifndef LANES
#if BITS == 8
#define WITH_LANES(name) name##16
typedef uchar16 lanes;
#elif BITS == 16
#define WITH_LANES(name) name##8
typedef ushort8 lanes;
#else
#define WITH_LANES(name) name##4
typedef uint4 lanes;
#endif
#define LANES (128 / BITS)
#define LOAD(space, at) WITH_LANES(vload)(0, at)
#define STORE(space, at, value) WITH_LANES(vstore)(value, 0, at)
#define MIN min
#define MAX max
#endif

#define REACH (WINDOW_WIDTH / 2 * CHANNELS)
#define TILE_ROWS (ROWS + WINDOW_HEIGHT - 1)
// One cache line more than the block's own, so that rows fall in different sets.
#define PITCH (BLOCK + (2 * REACH / (512 / BITS) + 1) * (512 / BITS))

#if CALLS
#define STEP OUTLINED
#else
#define STEP INLINE
#endif

typedef __local const sample *view;
#define TAP(corner, row, column) LOAD(__local, (corner) + (row) * PITCH + (column) * CHANNELS)
INLINE void filter_column(lanes *results, const view corner);

INLINE void copy_vector(__local sample *to, __global const sample *from) {
    const lanes bits = LOAD(__global, from);
    STORE(__local, to, TO_KEY(bits));
}

INLINE void copy_samples(__local sample *keys, __global const sample *src, const long start, const int from, const int to, const int width) {
    PLAIN_LOOP
    for (int i = from; i < to; i++) {
        const sample bits = read_flat(src, start, i, width);
        keys[i - from] = TO_KEY(bits);
    }
}

// Copies the keys of the samples from..to-1 of the row at start.
INLINE void copy_row(__local sample *keys, __global const sample *src, const long start, const int from, const int to, const int width) {
    const int first = max(from, 0); // first..last-1 go by vectors
    int last = min(to, width * CHANNELS);
    if (is_blank(start) || last - first < LANES) {
        last = first;
    } else {
        for (long i = first; i < last - LANES; i += LANES) copy_vector(keys + (i - from), src + start + i);
        copy_vector(keys + (last - LANES - from), src + start + (last - LANES)); // overlaps the one before
    }
    copy_samples(keys, src, start, from, first, width);
    copy_samples(keys + (last - from), src, start, last, to, width);
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) ALREADY_VECTORS
void rank_filter(__global uchar *restrict dst_bytes, __global const uchar *restrict src_bytes,
                 const int width, const int height, const uint groups_across, GROUP_RANGE) {
    __local sample tile[TILE_ROWS * PITCH] __attribute__((aligned(64)));

    const long slice = (long)GROUP_ID(1) * height * (width * CHANNELS);
    __global sample *dst = (__global sample *)dst_bytes + slice;
    __global const sample *src = (__global const sample *)src_bytes + slice;
    const int length = width * CHANNELS;
    const int left = GROUP_ID(0) % groups_across * BLOCK;
    const int top = GROUP_ID(0) / groups_across * ROWS;
    const int count = min(length - left, BLOCK), rows = min(height - top, ROWS);

    for (int row = 0; row < TILE_ROWS; row++) {
        const long start = row_start(top + row - WINDOW_HEIGHT / 2, width, height);
        copy_row(tile + row * PITCH, src, start, left - REACH, left + count + REACH, width);
    }

    for (long i = 0; i < count; i += LANES) {
        lanes results[ROWS];
        filter_column(results, tile + i);
        __global sample *out = dst + ((long)top * length + left + i);
        if (i + LANES <= count && rows == ROWS) {
#pragma unroll
            for (int row = 0; row < ROWS; row++, out += length) STORE(__global, out, FROM_KEY(results[row]));
            continue;
        }
        // At the right and bottom edges, only some of the results have a place.
        sample spill[ROWS * LANES];
#pragma unroll
        for (int row = 0; row < ROWS; row++) STORE(__private, spill + row * LANES, FROM_KEY(results[row]));
        for (int row = 0; row < rows; row++, out += length) {
            PLAIN_LOOP
            for (int lane = 0; lane < min(count - (int)i, LANES); lane++) out[lane] = spill[row * LANES + lane];
        }
    }
}
