// Cumulative sums along an axis. Each line is cut into chunks of `length` elements, and is one
// chunk where there are enough lines to fill the device. Otherwise this is reduce-then-scan:
// a launch without dst writes totals[outer][chunk][inner], these same kernels scan those, and
// a last launch starts each chunk from the total of all before it.
//
// Sums start afresh every few elements, and are carried on with Kahan's compensation, so the
// error does not grow with the length.

#define BLOCK 8

// Sums BLOCK rows, or the fewer that are left, of one column or of a vector of columns.
#define SUM_BLOCK(type, load, store, sum, lost) do { \
        type x[BLOCK]; \
        UNROLLED(j, BLOCK) x[j] = j < rows ? load(src + at + j * inner) : (type)0; \
        UNROLLED(j, BLOCK - 1) x[j + 1] += x[j]; \
        if (dst) \
            UNROLLED(j, BLOCK) if (j < rows) store(dst + at + j * inner, (sum) + x[j]); \
        ADD_TO(type, sum, lost, x[BLOCK - 1]); \
    } while (0)
#define LOAD_ONE(at) (*(at))
#define STORE_ONE(at, v) (*(at) = (v))
#define LOAD_MANY(at) LOAD_WIDE(global, at)
#define STORE_MANY(at, v) STORE_WIDE(global, at, v)

#if FOR_CPU
#define WALK OUTLINED
#else
#define WALK INLINE
#endif

WALK void walk_down(global element *dst, global const element *src, global element *totals, bool is_first,
                    long inner, int length, int columns)
{
    element sums[COLUMNS], losses[COLUMNS];
    for (int c = 0; c < columns; c++)
        sums[c] = is_first || !dst ? 0 : totals[c - inner], losses[c] = 0;
    for (int top = 0; top < length; top += BLOCK) {
        const int rows = length - top;
        long at = top * inner;
        int c = 0;
#if FOR_CPU
        for (; c + 16 <= columns; c += 16, at += 16) {
            wide sum = LOAD_WIDE(private, sums + c), lost = LOAD_WIDE(private, losses + c);
            SUM_BLOCK(wide, LOAD_MANY, STORE_MANY, sum, lost);
            STORE_WIDE(private, sums + c, sum), STORE_WIDE(private, losses + c, lost);
        }
#endif
        for (; c < columns; c++, at++)
            SUM_BLOCK(element, LOAD_ONE, STORE_ONE, sums[c], losses[c]);
    }
    for (int c = 0; c < columns && !dst; c++)
        totals[c] = sums[c];
}

// A work-item walks down one chunk of COLUMNS neighbouring columns. On a GPU that is one
// column, so that neighbouring work-items read neighbouring addresses.
kernel void cumsum_columns(global element *dst, global const element *src, global element *totals,
                           long outer, long n, long inner, long chunks, int length, GROUP_RANGE)
{
    const long across = (inner + COLUMNS - 1) / COLUMNS, number = divide(ITEM_IN_LAUNCH, across), line = divide(number, chunks);
    const long left = (ITEM_IN_LAUNCH - number * across) * COLUMNS, first = (number - line * chunks) * length;
    const long start = (line * n + first) * inner + left;
    if (line < outer)
        walk_down(dst ? dst + start : 0, src + start, totals + number * inner + left, first == 0, inner,
                  min(n - first, (long)length), COLUMNS == 1 ? 1 : min(inner - left, (long)COLUMNS));
}

#if FOR_CPU
// For the last axis on a CPU. A work-item owns a chunk of a row. Within a vector, each
// step doubles the number of lanes in a sum.
OUTLINED element walk_along(global element *dst, global const element *src, int length, element before)
{
    const wide zero = 0;
    element lost = 0, rest = 0;
    int i = 0;
    for (; i + 16 <= length; i += 16) {
        wide v = LOAD_MANY(src + i);
        v += (wide)(zero.s0, v.s012, v.s3456, v.s789abcde);
        v += (wide)(zero.s01, v.s01, v.s2345, v.s6789abcd);
        v += (wide)(zero.s0123, v.s0123, v.s456789ab);
        v += (wide)(zero.lo, v.lo);
        if (dst)
            STORE_MANY(dst + i, v + before);
        ADD_TO(element, before, lost, v.sf);
    }
    for (; i < length; i++) {
        rest += src[i];
        if (dst)
            dst[i] = before + rest;
    }
    return before + rest;
}

kernel void cumsum_rows(global element *dst, global const element *src, global element *totals,
                        long outer, long n, int width, long chunks, int length, GROUP_RANGE)
{
    const long number = ITEM_IN_LAUNCH, line = divide(number, chunks), first = (number - line * chunks) * length, start = line * n + first;
    if (line >= outer)
        return;
    const element total = walk_along(dst ? dst + start : 0, src + start, min(n - first, (long)length), first > 0 && dst ? totals[number - 1] : 0);
    if (!dst)
        totals[number] = total;
}
#else
// For the last axis on a GPU. A team of `width` work-items owns a chunk of a row, and moves it
// through local memory a tile at a time: the team loads and stores side by side, which
// coalesces, but each work-item sums BLOCK neighbours. A gap after those keeps the banks apart.
#define IN_TILE(i) tile[(item - lane) * (BLOCK + 1) + (i) + (i) / BLOCK]

kernel void cumsum_rows(global element *dst, global const element *src, global element *totals,
                        long outer, long n, int width, long chunks, int length, GROUP_RANGE)
{
    local element tile[GROUP * (BLOCK + 1)], sums[2 * GROUP];
    const int item = get_local_id(0), lane = item & (width - 1);
    const long number = divide(ITEM_IN_LAUNCH, width), line = divide(number, chunks), first = (number - line * chunks) * length;
    const long start = line * n + first;
    const int present = line < outer ? min(n - first, (long)length) : 0;
    element before = present > 0 && first > 0 && dst ? totals[number - 1] : 0, lost = 0;

    for (int done = 0; done < length; done += BLOCK * width) {
        element x[BLOCK];
        UNROLLED(j, BLOCK) x[j] = done + j * width + lane < present ? src[start + done + j * width + lane] : 0;
        UNROLLED(j, BLOCK) IN_TILE(j * width + lane) = x[j];
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED(j, BLOCK) x[j] = tile[item * (BLOCK + 1) + j];
        UNROLLED(j, BLOCK - 1) x[j + 1] += x[j];

        // Each step doubles the number of work-items in a sum, and writes the other half of sums.
        element sum = sums[item] = x[BLOCK - 1];
        int side = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int distance = 1; distance < width; distance *= 2) {
            sum += lane >= distance ? sums[side + item - distance] : 0;
            side = GROUP - side;
            sums[side + item] = sum;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        const element before_item = before + (lane > 0 ? sums[side + item - 1] : 0);
        UNROLLED(j, BLOCK) tile[item * (BLOCK + 1) + j] = before_item + x[j];
        ADD_TO(element, before, lost, sums[side + item - lane + width - 1]);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLLED(j, BLOCK) if (dst && done + j * width + lane < present)
            dst[start + done + j * width + lane] = IN_TILE(j * width + lane);
    }
    if (!dst && present > 0 && lane == 0)
        totals[number] = before;
}
#endif
