// A rank filter by sorting networks, shaped for a CPU. The networks themselves,
// in filter_column, are generated and follow this file. network_gpu.cl explains them.
//
// A row is taken as a flat run of samples in which a neighbour is CHANNELS
// samples away, so one vector holds any mix of channels and a neighbour is an
// unaligned load. A work-item, alone in its group, owns a block of BLOCK samples
// by ROWS rows. It first copies the block and its surroundings, row by row as
// the prefetcher likes, into a tile that stays in the cache. The networks then
// cross the tile a vector at a time, and never meet a border.
//
// Parameters: WINDOW_WIDTH, WINDOW_HEIGHT, WINDOW_DEPTH, ROWS; BLOCK, a multiple of
// 32 bytes; CALLS, to keep each network a function, so that windows above 5 x 5
// compile quickly and fit the code cache.

#define REACH (WINDOW_WIDTH / 2 * CHANNELS)
#define SLICE_ROWS (ROWS + WINDOW_HEIGHT - 1)
#define TILE_ROWS (WINDOW_DEPTH * SLICE_ROWS)
// One cache line more than the block's own, so that rows fall in different sets.
#define PITCH (BLOCK + (2 * REACH / (512 / BITS) + 1) * (512 / BITS))

#if CALLS
#define STEP OUTLINED
#else
#define STEP INLINE
#endif

typedef __local const sample *view;
#define TAP(corner, row, column) \
    LOAD(__local, (corner) + ((column) / WINDOW_WIDTH * SLICE_ROWS + (row)) * PITCH + (column) % WINDOW_WIDTH * CHANNELS)
INLINE void filter_column(lanes *results, const view corner);

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) ALREADY_VECTORS
void rank_filter(__global uchar *restrict dst_bytes, __global const uchar *restrict src_bytes,
                 const int width, const int height, const uint groups_across, GROUP_RANGE) {
    __local sample tile[TILE_ROWS * PITCH] __attribute__((aligned(64)));

    __global sample *dst = (__global sample *)dst_bytes;
    __global const sample *src = (__global const sample *)src_bytes;
    const int length = width * CHANNELS, z = GROUP_ID(1);
    const int left = GROUP_ID(0) % groups_across * BLOCK;
    const int top = GROUP_ID(0) / groups_across * ROWS;
    const int count = min(length - left, BLOCK), rows = min(height - top, ROWS);

    for (int row = 0; row < TILE_ROWS; row++) {
        const long start = volume_row_start(top + row % SLICE_ROWS - WINDOW_HEIGHT / 2, z + row / SLICE_ROWS - WINDOW_DEPTH / 2, width, height, NUM_GROUPS(1));
        copy_row(tile + row * PITCH, src, start, left - REACH, left + count + REACH, width);
    }

    for (long i = 0; i < count; i += LANES) {
        lanes results[ROWS];
        filter_column(results, tile + i);
        __global sample *out = dst + (((long)z * height + top) * length + left + i);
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
