// The second half of Canny's edges: a weak ridge is kept if it leads to a strong one.
//
// Spreading from the strong pixels would take a launch for each stretch of the longest edge. This
// takes three in all, with the union-find of components.cl, and each work-item owns whole words of bits.
// Only weak pixels are joined, and they form short pieces. All the strong ones together are node 0, the
// first run of the empty row with which the planes begin. Being the least node, it stays a root.

INLINE uint widened(global const uint *words, bool has_left, bool has_right) {
    return words[0] | words[0] << 1 | words[0] >> 1 | (has_left ? words[-1] >> 31 : 0) | (has_right ? words[1] << 31 : 0);
}

// Makes each weak run a root, or a child of node 0 if it touches a strong pixel.
ITEM_KERNEL void seed_runs(global uint *restrict parents, global const uint *restrict weak, global const uint *restrict strong,
                           int4 extent, GROUP_RANGE)
{
    const forest f = {parents, words_in(extent)};
    const uint across = words_across(extent);
    EACH_OWN(uint, word, f.words) {
        if (word == 0) parents[0] = 0;
        if (weak[word] == 0) continue;
        const word_place at = place_of(word, extent);
        const bool has_left = at.column > 0, has_right = at.column + 1 < across;
        const uint touched = widened(strong + word - across, has_left, has_right) | widened(strong + word, has_left, has_right) |
                             (at.row + 1 < extent.y ? widened(strong + word + across, has_left, has_right) : 0);
        for (uint rest = weak[word], run = 0; rest != 0; run++) {
            const uint own = run_from(rest, lowest_bit(rest));
            *parent_of(f, node_of(word, run)) = own & touched ? 0 : node_of(word, run);
            rest ^= own;
        }
    }
}

// The product moves each of four bits into a byte of its own.
INLINE uint4 as_bytes(uint bits) { return ((uint4)(bits, bits >> 4, bits >> 8, bits >> 12) & 15) * 0x00204081 & 0x01010101; }

// Writes 255 for an edge. Before the runs are joined, it writes 255 for a strong pixel and 128 for a weak one.
ITEM_KERNEL void paint_edges(global uchar *restrict dst, global uint *restrict parents, global const uint *restrict weak,
                             global const uint *restrict strong, int joined, int4 extent, GROUP_RANGE)
{
    const forest f = {parents, words_in(extent)};
    EACH_OWN(uint, word, f.words) {
        const word_place at = place_of(word, extent);
        if (at.row == 0) continue;
        const uint undecided = joined ? 0 : weak[word];
        uint kept = strong[word];
        for (uint rest = weak[word] ^ undecided, run = 0; rest != 0; run++) {
            const uint own = run_from(rest, lowest_bit(rest));
            if (settled_root(f, node_of(word, run)) == 0) kept |= own;
            rest ^= own;
        }
        global uchar *row = dst + at.first - extent.x;
        if (at.inside == UINT_MAX && joined && (size_t)row % 16 == 0) UNROLLED(k, 2) ((global uint4 *)row)[k] = as_bytes(kept >> 16 * k) * 255;
        else if (at.inside == UINT_MAX && joined && RUN > 1) UNROLLED(k, 2) {
            const union { uint4 words; uchar16 bytes; } both = {as_bytes(kept >> 16 * k) * 255};
            STORE16(global, uchar, row + 16 * k, both.bytes);
        }
        else ROLLED for (int k = 0; k < popcount(at.inside); k++) row[k] = kept >> k & 1 ? 255 : (undecided >> k & 1) * 128;
    }
}
