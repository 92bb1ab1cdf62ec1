// The lower envelopes of lines, shaped for a GPU. envelope.cl explains them.
//
// A picture has too few lines to fill a GPU, so each is cut into segments of 32 pixels, as
// in the parallel banding algorithm (Cao and others, 2010). An envelope is a set of sites,
// and so one word for a segment, a bit for each pixel:
//
//   1. own_envelopes: a work-item finds the envelope of one segment.
//   2. merge_envelopes: a work-item joins those of two neighbouring stretches, by clearing
//      the sites that are hidden where they meet. The stretches double until one is the line.
//   3. read_envelopes: a work-item finds its segment's first site by bisection, and walks on.
//
// Neighbouring work-items own neighbouring lines, so their accesses coalesce.

// A work-item's line, and its number among the `count` work-items on that line.
typedef struct {
    line line;
    global uint *words; // the line's first; the next is `stride` on
    long first;         // the line's first pixel
    int number;
} share;

INLINE int segments_in(int length) { return (length + 31) / 32; }

INLINE share share_of(long item, int count, line lines, global uint *words) {
    const long column = item % lines.stride, sheet = item / lines.stride / count;
    share s = {lines, words + sheet * segments_in(lines.length) * lines.stride + column, sheet * lines.length * lines.stride + column, item / lines.stride % count};
    s.line.first += s.first * CHANNELS;
    return s;
}

INLINE global uint *word_of(share s, int i) { return s.words + (long)(i / 32) * s.line.stride; }

// The envelope's first site from i on and before `end`, or its last from i back to `start`. -1 if there is none.
INLINE int first_from(share s, int i, int end) {
    for (; i < end; i = (i | 31) + 1) {
        const uint bits = *word_of(s, i) >> i % 32;
        if (bits != 0) return i + first_bit(bits) < end ? i + first_bit(bits) : -1;
    }
    return -1;
}

INLINE int last_from(share s, int i, int start) {
    for (; i >= start; i = (i & ~31) - 1) {
        const uint bits = *word_of(s, i) << (31 - i % 32);
        if (bits != 0) return i - (int)clz(bits);
    }
    return -1;
}

ITEM_KERNEL void own_envelopes(global uint *restrict words, global const uint *restrict src, AXIS_PARAMETERS, GROUP_RANGE) {
    if (ITEM >= (long)sheets * segments_in(length) * stride) return;
    const line lines = AXIS;
    const share s = share_of(ITEM, segments_in(length), lines, words);
    const int start = 32 * s.number;
    // All the loads are asked for at once, and then only the sites are visited.
    uint sites = 0, zeros = 0;
    UNROLLED(k, 32) {
        const uint stored = start + k < length ? stored_at(s.line, start + k) : NONE;
        sites |= stored != NONE ? 1u << k : 0, zeros |= stored == 0 ? 1u << k : 0;
    }
    // A site of its own is never hidden, and so shields all before it. Nothing is to be done for what follows one.
    uint envelope = sites;
    for (uint rest = sites & ~(zeros << 1); rest != 0; rest &= rest - 1) {
        const site c = site_at(s.line, start + first_bit(rest));
        for (uint below = envelope & (lowest_bit(rest) - 1); popcount(below) > 1;) {
            const int b = last_bit(below);
            below ^= 1u << b;
            if (!is_hidden(s.line, site_at(s.line, start + last_bit(below)), site_at(s.line, start + b), c)) break;
            envelope ^= 1u << b;
        }
    }
    *word_of(s, start) = envelope;
}

ITEM_KERNEL void merge_envelopes(global uint *words, global const uint *restrict src, AXIS_PARAMETERS, int stretch, GROUP_RANGE) {
    const int pairs = (length + stretch - 1) / (2 * stretch);
    if (ITEM >= (long)sheets * pairs * stride) return;
    const line lines = AXIS;
    const share s = share_of(ITEM, pairs, lines, words);
    const int start = 2 * stretch * s.number, middle = start + stretch, end = min(middle + stretch, length);
    site b = site_at(s.line, last_from(s, middle - 1, start)), c = site_at(s.line, first_from(s, middle, end));
    if (b.at < 0 || c.at < 0) return;
    site a = site_at(s.line, last_from(s, b.at - 1, start)), d = site_at(s.line, first_from(s, c.at + 1, end));
    for (;;) {
        if (a.at >= 0 && is_hidden(s.line, a, b, c)) {
            *word_of(s, b.at) ^= 1u << b.at % 32;
            b = a, a = site_at(s.line, last_from(s, b.at - 1, start));
        } else if (d.at >= 0 && is_hidden(s.line, b, c, d)) {
            *word_of(s, c.at) ^= 1u << c.at % 32;
            c = d, d = site_at(s.line, first_from(s, c.at + 1, end));
        } else {
            return;
        }
    }
}

// The site that is nearest to pixel i: the first on the envelope that the next does not beat.
INLINE int nearest_to(share s, int i) {
    const uint stored = stored_at(s.line, i);
    if (stored == 0) return i;
    // No site can win that is further along the line than this pixel's own is across.
    const float radius = stored == NONE ? 0x1p30f : sqrt((float)cost(s.line, site_of(s.line, i, stored), i) / (float)s.line.along);
    const int reach = (int)fmin(radius * 1.001f + 1.0f, 0x1p29f), limit = min(i + reach + 1, s.line.length);
    int found = -1;
    for (int from = max(i - reach, 0), to = limit; from < to;) {
        const int middle = (from + to) / 2, here = first_from(s, middle, to), next = here < 0 ? -1 : first_from(s, here + 1, limit);
        if (next >= 0 && cost(s.line, site_at(s.line, next), i) < cost(s.line, site_at(s.line, here), i)) from = next;
        else to = middle, found = here < 0 ? found : here;
    }
    return found;
}

ITEM_KERNEL void read_envelopes(global uint *restrict dst, global uint *restrict words, global const uint *restrict src,
                                AXIS_PARAMETERS, RESULT_PARAMETERS, GROUP_RANGE)
{
    if (ITEM >= (long)sheets * segments_in(length) * stride) return;
    const line lines = AXIS;
    const share s = share_of(ITEM, segments_in(length), lines, words);
    const int start = 32 * s.number;
    site best = site_at(s.line, nearest_to(s, start)), next = site_at(s.line, best.at < 0 ? -1 : first_from(s, best.at + 1, length));
    for (int i = start; i < min(start + 32, length); i++) {
        while (next.at >= 0 && cost(s.line, next, i) < cost(s.line, best, i))
            best = next, next = site_at(s.line, first_from(s, best.at + 1, length));
        put_nearest(dst, s.first, s.line, i, best, most, spacing, is_last);
    }
}
