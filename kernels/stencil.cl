// A one-dimensional stencil, also known as a FIR filter or a correlation: dst[i] is
// the sum of weights[k] * src[i + k - radius] over the 2 * radius + 1 taps.
//
// Neighbouring results need nearly the same elements, so the fast kernels fetch each
// element once. On a GPU a work-group owns a tile, which it copies with its halo into
// local memory, and a work-item owns 4 results. On a CPU a work-item owns a block.
//
// The taps are taken SEGMENT at a time, and each segment is summed on its own.
// That bounds the halo which a kernel holds at once, whatever the radius, and
// keeps the rounding error of a long sum small. A launch takes the segments from
// first_tap to end_tap, and goes on from the sums that the one before left in dst.
//
// The launcher defines SEGMENT, a multiple of 4, and one of NAIVE, TILES and BLOCKS.

#define PARAMETERS __global real *restrict dst, __global const real *restrict src, \
                   __global const real *restrict weights, long taps, long n, int border, long first_tap, long end_tap

// Whether the border keeps element i as it is.
INLINE bool kept(long i, long taps, long n, int border)
{
    return border == BORDER_FIXED && (i < taps / 2 || i >= n - taps / 2);
}

#ifdef NAIVE
// A work-item makes one element, and reads all its taps from global memory: only
// the cache spares it from fetching what its neighbours fetch too.
__kernel void stencil_naive(PARAMETERS, GROUP_RANGE)
{
    long i = ITEM_IN_LAUNCH;
    if (i >= n)
        return;
    real total = first_tap > 0 ? dst[i] : 0;
    for (long tap = first_tap; tap < end_tap; tap += SEGMENT) {
        real sum = 0;
        for (long k = tap; k < min(tap + SEGMENT, taps); k++)
            sum += weights[k] * bordered(src, i + k - taps / 2, n, border);
        total += sum;
    }
    dst[i] = kept(i, taps, n, border) ? src[i] : total;
}
#endif

#ifdef TILES
// The GPU schedule. A work-group owns a tile of dst, and copies the tile of src
// and its halo into local memory, with neighbours reading neighbouring addresses.
// A work-item owns 4 neighbouring elements. It slides a window of 8 through its
// registers, so that one read of local memory feeds 16 products.
//
//   GROUP_SIZE  work-items in a work-group
#define TILE (4 * GROUP_SIZE)

__kernel void stencil_tiles(PARAMETERS, GROUP_RANGE)
{
    __local real4 quads[(TILE + SEGMENT) / 4];
    __local real *tile = (__local real *)quads;
    int item = ITEM_IN_GROUP;
    long first = (long)GROUP_ID(0) * TILE;
    real4 total = 0;
    if (first_tap > 0) {
        real before[4];
        UNROLLED(k, 4) before[k] = first + 4 * item + k < n ? dst[first + 4 * item + k] : 0;
        total = (real4)(before[0], before[1], before[2], before[3]);
    }

    for (long tap = first_tap; tap < end_tap; tap += SEGMENT) {
        int count = min(taps - tap, (long)SEGMENT), needed = TILE + count - 1;
        long from = first + tap - taps / 2;
        if (from >= 0 && from + needed <= n) {
            // Five reads are under way at once, the last for the start of the halo.
            real read[5];
            UNROLLED(k, 5) read[k] = (src + from)[min(k * GROUP_SIZE + item, needed - 1)];
            UNROLLED(k, 5) if (k < 4 || TILE + item < needed) tile[k * GROUP_SIZE + item] = read[k];
#pragma unroll 1
            for (int k = 5 * GROUP_SIZE + item; k < needed; k += GROUP_SIZE)
                tile[k] = src[from + k];
        } else {
#pragma unroll 1
            for (int k = item; k < needed; k += GROUP_SIZE)
                tile[k] = bordered(src, from + k, n, border);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        __global const real *w = weights + tap;
        real4 sum = 0, low = quads[item];
        for (int k = 0; k < count; k += 4) {
            // A weight of 0 could not stand for a tap that is missing: 0 * Inf is NaN.
            real4 high = quads[item + k / 4 + 1];
            sum += w[k] * low;
            if (k + 1 < count)
                sum += w[k + 1] * (real4)(low.y, low.z, low.w, high.x);
            if (k + 2 < count)
                sum += w[k + 2] * (real4)(low.z, low.w, high.x, high.y);
            if (k + 3 < count)
                sum += w[k + 3] * (real4)(low.w, high.x, high.y, high.z);
            low = high;
        }
        total += sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    long i = first + 4 * item;
    real result[4] = {total.x, total.y, total.z, total.w};
    if (i + 4 <= n && !kept(i, taps, n, border) && !kept(i + 3, taps, n, border) && (size_t)dst % sizeof(real4) == 0)
        store_quad(dst + i, result);
    else
        UNROLLED(k, 4) if (i + k < n) dst[i + k] = kept(i + k, taps, n, border) ? src[i + k] : result[k];
}
#endif

#ifdef BLOCKS
// The CPU schedule. A work-item owns a block of dst, and takes it in runs that
// fit the first cache. It copies a run of src with its halo, which settles the
// border once, and then sums two vectors at a time in registers.
//
//   RUN  elements in a run, a multiple of 32
OUTLINED void stencil_run(PARAMETERS, long first)
{
    real window[RUN + SEGMENT];
    wide totals[RUN / 16];
    int length = min(n - first, (long)RUN), padded = (length + 31) / 32 * 32;
    for (int x = 0; first_tap > 0 && x < padded; x++)
        ((real *)totals)[x] = x < length ? dst[first + x] : 0;

    for (long tap = first_tap; tap < end_tap; tap += SEGMENT) {
        int count = min(taps - tap, (long)SEGMENT), needed = padded + count - 1;
        long from = first + tap - taps / 2;
        if (from >= 0 && from + needed <= n) {
            for (int k = 0; k < needed; k++)
                window[k] = src[from + k];
        } else {
            for (int k = 0; k < needed; k++)
                window[k] = bordered(src, from + k, n, border);
        }
        for (int x = 0; x < padded; x += 32) {
            wide low = 0, high = 0;
            for (int k = 0; k < count; k++) {
                low += weights[tap + k] * LOAD_WIDE(__private, window + x + k);
                high += weights[tap + k] * LOAD_WIDE(__private, window + x + k + 16);
            }
            totals[x / 16] = tap == 0 ? low : totals[x / 16] + low;
            totals[x / 16 + 1] = tap == 0 ? high : totals[x / 16 + 1] + high;
        }
    }

    int x = 0;
    if (!kept(first, taps, n, border) && !kept(first + length - 1, taps, n, border))
        for (; x + 16 <= length; x += 16)
            STORE_WIDE(__global, dst + first + x, totals[x / 16]);
    for (; x < length; x++)
        dst[first + x] = kept(first + x, taps, n, border) ? src[first + x] : ((real *)totals)[x];
}

__kernel void stencil_blocks(PARAMETERS, long block, GROUP_RANGE)
{
    long first = ITEM_IN_LAUNCH * block;
    for (long run = first; run < min(first + block, n); run += RUN)
        stencil_run(dst, src, weights, taps, n, border, first_tap, end_tap, run);
}
#endif
