// The first step of a distance transform: each pixel's distance to the nearest site in its
// own row. The sites are the background, or with EXPANDS the labelled pixels, and then a
// second channel carries the site's label along.
//
// The sites are packed into bits. Within a word, counting zeros finds the nearest on each
// side. For those beyond it, a work-item first walks along each row of words, which is 32
// times shorter than the row itself, and notes the nearest site before and after each.

#define NONE UINT_MAX
#define FAR (1 << 29) // further from any pixel than any site

ITEM_KERNEL void pack_sites(global uint *restrict sites, global const uchar *restrict src, int format, uint gap, int4 extent, GROUP_RANGE) {
    EACH_OWN(uint, word, words_in(extent)) {
        const word_place at = place_of(word, extent);
        sites[word] = pack_foreground(src, at, format, gap) ^ (EXPANDS ? 0 : at.inside);
    }
}

ITEM_KERNEL void link_sites(global uint *restrict before, global uint *restrict after, global const uint *restrict sites,
                            int4 extent, int rows_each, GROUP_RANGE)
{
    const int across = words_across(extent);
    for (long row = ITEM * rows_each; row < min((ITEM + 1) * rows_each, (long)extent.y * extent.z); row++) {
        int left = -FAR, right = FAR;
        for (int k = 0; k < across; k++) {
            const uint ahead = row * across + k, back = row * across + across - 1 - k;
            before[ahead] = left, after[back] = right;
            if (sites[ahead] != 0) left = 32 * k + last_bit(sites[ahead]);
            if (sites[back] != 0) right = 32 * (across - 1 - k) + first_bit(sites[back]);
        }
    }
}

ITEM_KERNEL void nearest_in_row(global uint *restrict dst, global const uint *restrict sites, global const uint *restrict before,
                                global const uint *restrict after, global const uchar *restrict labels, int4 extent, GROUP_RANGE)
{
    EACH_OWN(long, piece, (long)words_in(extent) * PIECES) {
        const uint word = piece / PIECES, shift = piece % PIECES * PIECE, bits = sites[word];
        const word_place at = place_of(word, extent);
        const int first = 32 * at.column, before_word = before[word], after_word = after[word];
        uint distances[PIECE] = {0};
        if (EXPANDS || bits != UINT_MAX) for (int k = 0; k < PIECE; k++) {
            const int bit = shift + k, x = first + bit;
            const uint up_to = bits << (31 - bit), from = bits >> bit;
            const int left = up_to != 0 ? (int)clz(up_to) : x - before_word, right = from != 0 ? first_bit(from) : after_word - x;
            distances[k] = min(left, right) < FAR / 2 ? min(left, right) : NONE;
            if (EXPANDS && at.inside >> bit & 1) {
                const long i = at.first + bit;
                dst[2 * i] = distances[k];
                dst[2 * i + 1] = distances[k] == NONE ? 0 : ((global const uint *)labels)[left <= right ? i - left : i + right];
            }
        }
        if (!EXPANDS) store_piece(dst + at.first + shift, distances, at.inside >> shift);
    }
}
