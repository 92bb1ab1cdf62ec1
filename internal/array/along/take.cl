// Gathering along an axis: dst[o][j][c] = src[o][index][c], for j below count. The index is
// indices[j], or with `each` indices[o][j][c], or j itself if indices is null. dst begins at
// `start` and skips `gap` elements after each o, which is how arrays are concatenated.
//
// A work-item owns SPAN neighbouring elements of dst. On a GPU that is one element, or 16 bytes
// of them where the rows allow, so that stores coalesce, and loads too within a row. On a CPU
// it is a long stretch, copied a row at a time.

#define TAKE_PARAMETERS \
    global element *restrict dst, global const element *restrict src, global const int64 *restrict indices, global uint *first_bad, \
        long size, long n, long count, long inner, int each, long start, long gap

#if FOR_CPU
OUTLINED void take_stretch(TAKE_PARAMETERS, long i)
{
    const long end = min(i + SPAN, size);
    long o = i / inner / count, j = i / inner % count, c = i % inner;
    while (i < end) {
        const long position = each ? i : j, place = indices ? place_of(indices[position], n, position, first_bad) : j;
        const int run = each ? 1 : min(inner - c, end - i);
        global element *to = dst + start + o * gap + i;
        global const element *from = src + (o * n + place) * inner + c;
        int copied = place < 0 ? run : 0;
        for (; copied + 16 <= run; copied += 16)
            STORE_WIDE(global, to + copied, LOAD_WIDE(global, from + copied));
        for (; copied < run; copied++)
            to[copied] = from[copied];
        i += run, c += run;
        if (c == inner)
            c = 0, j++;
        if (j == count)
            j = 0, o++;
    }
}

kernel void take(TAKE_PARAMETERS, GROUP_RANGE)
{
    take_stretch(dst, src, indices, first_bad, size, n, count, inner, each, start, gap, ITEM_IN_LAUNCH * SPAN);
}
#else
kernel void take(TAKE_PARAMETERS, GROUP_RANGE)
{
    const long i = ITEM_IN_LAUNCH * SPAN;
    if (i >= size)
        return;
    const long line = divide(i, inner), o = divide(line, count), j = line - o * count, position = each ? i : j;
    const long place = indices ? place_of(indices[position], n, position, first_bad) : j;
    if (place < 0)
        return;
    global element *to = dst + start + o * gap + i;
    global const element *from = src + (o * n + place) * inner + (i - line * inner);
    if (SPAN > 1 && ((size_t)to | (size_t)from) % 16 == 0)
        *(global uint4 *)to = *(global const uint4 *)from;
    else
        UNROLLED(k, SPAN) to[k] = from[k];
}
#endif
