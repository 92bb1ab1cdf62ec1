// The lower envelopes of lines, shaped for a CPU. envelope.cl explains them.
//
// A work-item owns ABREAST neighbouring lines, and sweeps them together, so that it walks
// memory along rows. Going down, each line keeps its envelope as a stack: a site notes in
// `links` the site before it. Going back up, each pixel takes the site on top, once those
// that have become the farther are popped.
//
// A pixel that is itself a site needs no arithmetic, and 16 of those are done at once.

INLINE bool all_sites(global const uint *at) {
    const uint16 v = LOAD16(global, uint, at);
    const uint8 eight = v.lo | v.hi;
    const uint4 four = eight.lo | eight.hi;
    return (four.x | four.y | four.z | four.w) == 0;
}

INLINE void push(line l, global int *links, int *top, int i) {
    const uint stored = stored_at(l, i);
    if (stored == NONE) return;
    const site c = site_of(l, i, stored);
    site b = site_at(l, *top);
    while (b.g > 0) { // a site of its own is never hidden
        const site a = site_at(l, links[(long)b.at * l.stride]);
        if (a.at < 0 || !is_hidden(l, a, b, c)) break;
        b = a;
    }
    links[(long)i * l.stride] = b.at, *top = i;
}

INLINE site pop_to(line l, global const int *links, int *top, int i) {
    site best = site_at(l, stored_at(l, i) == 0 ? i : *top);
    while (best.at >= 0 && (best.at != i || best.g > 0)) {
        const site next = site_at(l, links[(long)best.at * l.stride]);
        if (next.at < 0 || cost(l, next, i) > cost(l, best, i)) break;
        best = next;
    }
    *top = best.at;
    return best;
}

OUTLINED void sweep(global uint *dst, global int *links, line lines, long first, int count, RESULT_PARAMETERS) {
    int tops[ABREAST];
    for (int k = 0; k < count; k++) tops[k] = -1;
    for (int turn = 0; turn < 2 * lines.length; turn++) {
        const bool is_down = turn < lines.length;
        const int i = is_down ? turn : 2 * lines.length - 1 - turn;
        const long row = first + (long)i * lines.stride, ahead = is_down ? 2 * lines.stride : -2 * lines.stride;
        for (int from = 0; from < count; from += 16) {
            global const uint *here = lines.first + row + from;
            PREFETCH(here + ahead), PREFETCH(links + row + from + ahead);
            if (!EXPANDS && from + 16 <= count && all_sites(here) && (!is_down || (i > 0 && all_sites(here - lines.stride)))) {
                if (is_down) STORE16(global, int, links + row + from, (int16)(i - 1));
                else STORE16(global, uint, dst + row + from, (uint16)0);
                STORE16(private, int, tops + from, (int16)i);
                continue;
            }
            for (int k = from; k < min(from + 16, count); k++) {
                line l = lines;
                l.first += (first + k) * CHANNELS;
                if (is_down) push(l, links + first + k, tops + k, i);
                else put_nearest(dst, first + k, l, i, pop_to(l, links + first + k, tops + k, i), most, spacing, is_last);
            }
        }
    }
}

ITEM_KERNEL void envelopes(global uint *restrict dst, global uint *restrict links, global const uint *restrict src,
                           AXIS_PARAMETERS, RESULT_PARAMETERS, int abreast, GROUP_RANGE)
{
    const line lines = AXIS;
    const int bundles = (stride + abreast - 1) / abreast, column = ITEM % bundles * abreast;
    sweep(dst, (global int *)links, lines, ITEM / bundles * stride * length + column, min(abreast, stride - column), most, spacing, is_last);
}
