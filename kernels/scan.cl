// The inclusive scan (prefix sum) by reduce-then-scan, in three steps: add up each tile,
// scan those totals with these same kernels, then scan each tile from the total of all
// before it. A tile belongs to a work-group on a GPU, and to a work-item on a CPU.
// reduce_common.cl shows how it is read.
//
// The array is read twice, but no work-group waits for another, which OpenCL
// does not promise to allow (scan_sweep.cl is for devices that do). The order of
// additions is a fixed, shallow tree, so rounding errors stay small without any
// correction.
//
// The last tile's total is not needed. The others are taken from the end back
// to the start, so that the scan begins with what is still in the cache.

#ifdef GROUP_SIZE
// The GPU schedule. A work-group owns a tile, and a work-item a column of it.

GROUP_KERNEL void scan_totals(global element *restrict totals, global const element *restrict src, long n, GROUP_RANGE) {
    local element sums[GROUP_SIZE];
    const int item = item_in_group();
    const long tile = NUM_GROUPS(0) - 1 - GROUP_ID(0);
    element x[COLUMN];
    read_column(x, src + tile * TILE, n - tile * TILE, item, 0);
    UNROLLED(row, VECTORS - 1) UNROLLED(k, LANES) x[k] += x[(row + 1) * LANES + k];
    element sum = x[0];
    UNROLLED(k, LANES - 1) sum += x[k + 1];

    sums[item] = sum;
    for (int count = GROUP_SIZE; count > 1; count = (count + 1) / 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const int other = item + (count + 1) / 2;
        if (other < count) sums[item] = sum += sums[other];
    }
    if (item == 0) totals[tile] = sum;
}

// Returns the sum of the values of the work-items before this one. Each step
// doubles the number of values in a sum. Steps write the two halves of sums in
// turn, which saves a barrier between reading and writing.
INLINE element sum_before(local element *sums, int item, element sum) {
    int side = 0;
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = 1; distance < GROUP_SIZE; distance *= 2) {
        if (item >= distance) sum += sums[side + item - distance];
        side = GROUP_SIZE - side;
        sums[side + item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return item > 0 ? sums[side + item - 1] : 0;
}

INLINE void write_column(global element *tile, long left, int item, const element *column) {
    if (is_whole(tile, left)) {
        UNROLLED(row, VECTORS) ((global vector *)tile)[row * GROUP_SIZE + item] = pack(column + row * LANES);
    } else {
        const int length = min(left, (long)TILE);
        UNROLLED(k, COLUMN) if (place_in_tile(item, k) < length) tile[place_in_tile(item, k)] = column[k];
    }
}

// A work-item's part of a tile that is being scanned. Elements stay in registers,
// and only the vectors' totals go through local memory. There a work-item takes a
// run of neighbouring vectors.
typedef struct {
    element column[COLUMN];      // each with those before it in its vector added
    element before[VECTORS + 1]; // the tile's sum up to each vector of the run, and up to its end
} part;

#define SCAN_LOCALS \
    local element of_vector[VECTORS * GROUP_SIZE] __attribute__((aligned(16))); \
    local element sums[2 * GROUP_SIZE]

// Does all that needs nothing from other tiles.
INLINE void begin_tile(part *p, global const element *src, long left, int item, local element *of_vector, local element *sums) {
    element *x = p->column;
    read_column(x, src, left, item, 0);
    UNROLLED(row, VECTORS) {
        UNROLLED(k, LANES - 1) x[row * LANES + k + 1] += x[row * LANES + k];
        of_vector[row * GROUP_SIZE + item] = x[row * LANES + LANES - 1];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    p->before[0] = 0;
    UNROLLED(k, VECTORS) p->before[k + 1] = p->before[k] + of_vector[item * VECTORS + k];
    const element before_run = sum_before(sums, item, p->before[VECTORS]);
    UNROLLED(k, VECTORS + 1) p->before[k] += before_run;
    UNROLLED(k, VECTORS) of_vector[item * VECTORS + k] = p->before[k];
}

// Writes the result. A barrier must lie between begin_tile and this.
INLINE void end_tile(part *p, global element *dst, long left, int item, local const element *of_vector, element before_tile) {
    UNROLLED(row, VECTORS) {
        const element before = before_tile + of_vector[row * GROUP_SIZE + item];
        UNROLLED(k, LANES) p->column[row * LANES + k] += before;
    }
    write_column(dst, left, item, p->column);
}

GROUP_KERNEL void scan_tiles(global element *dst, global const element *src, global const element *scanned_totals, long n,
                             GROUP_RANGE)
{
    SCAN_LOCALS;
    const int item = item_in_group();
    const long tile = GROUP_ID(0), start = tile * TILE;
    const element before_tile = tile > 0 ? scanned_totals[tile - 1] : 0;
    part p;
    begin_tile(&p, src + start, n - start, item, of_vector, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
    end_tile(&p, dst + start, n - start, item, of_vector, before_tile);
}

#else
// The CPU schedule. A work-item owns a tile, which it walks in blocks of 16
// vectors. Sums start afresh in each block, to keep chains of additions short.
#define BLOCK 256

// Returns the sums of the first 1, 2, … 16 lanes.
INLINE element16 scan_lanes(element16 v) {
    const element16 zero = 0;
    v += (element16)(zero.s0, v.s012, v.s3456, v.s789abcde);
    v += (element16)(zero.s01, v.s01, v.s2345, v.s6789abcd);
    v += (element16)(zero.s0123, v.s0123, v.s456789ab);
    return v + (element16)(zero.lo, v.lo);
}

kernel void scan_totals(global element *restrict totals, global const element *restrict src, long n, int length, GROUP_RANGE) {
    const long tile = n / length - 1 - item_number(GROUP_ID(0));
    if (tile < 0) return;
    element16 sum = 0;
    for (global const element *block = src + tile * length; block < src + (tile + 1) * length; block += BLOCK) {
        element16 in_block = 0;
        for (int i = 0; i < BLOCK; i += 16) in_block += LOAD16(global, ELEMENT, block + i);
        sum += in_block;
    }
    totals[tile] = scan_lanes(sum).sf;
}

OUTLINED void scan_tile(global element *dst, global const element *src, int n, element before_tile) {
    element in_tile = 0;
    for (int block = 0; block < n; block += BLOCK) {
        const int end = min(block + BLOCK, n);
        const element before = before_tile + in_tile;
        element in_block = 0;
        int i = block;
        for (; i + 16 <= end; i += 16) {
            const element16 v = scan_lanes(LOAD16(global, ELEMENT, src + i));
            STORE16(global, ELEMENT, dst + i, v + (element)(before + in_block));
            in_block += v.sf;
        }
        for (; i < end; i++) {
            in_block += src[i];
            dst[i] = before + in_block;
        }
        in_tile += in_block;
    }
}

kernel void scan_tiles(global element *dst, global const element *src, global const element *scanned_totals, long n, int length,
                       GROUP_RANGE)
{
    const long tile = item_number(GROUP_ID(0)), start = tile * length;
    if (start < n) scan_tile(dst + start, src + start, min(n - start, (long)length), tile > 0 ? scanned_totals[tile - 1] : 0);
}
#endif
