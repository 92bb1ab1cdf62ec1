// Connected components, by a union-find over runs of pixels.
//
// The mask is packed into bits, and each work-item owns whole words. A run is a stretch
// of set bits within one word, so a word has at most 16, and a few integer operations find
// them and the runs that they touch. Only runs are nodes of the forest, never pixels:
//
//     row y - 1   ..####....##....|####..      pack      each run is its own root
//     row y       ....########..##|##....      unite     runs that touch are linked
//                     run 0     1 | 0          flatten   each run points at its root
//                                              paint     each pixel gets its root's number
//
// Nodes are numbered in the order of memory, and a root is always linked beneath a smaller
// one. A component's root is therefore its first run, however the work-items interleave,
// and its label is one more than the roots before that, which a prefix sum counts.
//
// Linking is lock-free, as in ECL-CC (Jaiganesh and Burtscher, 2018): a compare-and-swap
// succeeds only on a node that is still a root, and every search halves its path.

// See region.Goal.
#define FILLED 1
#define PEAKS 3
#define MARKED 4

// All the words' first runs lie side by side, then their second ones, and so on. Most words
// have one run or none, so that a warp's accesses coalesce and little memory is touched.
typedef struct {
    global uint *parents;
    uint words;
} forest;

INLINE uint node_of(uint word, uint run) { return word * 16 + run; }
INLINE global uint *parent_of(forest f, uint node) { return f.parents + (size_t)(node % 16) * f.words + node / 16; }

INLINE uint run_starts(uint bits) { return bits & ~(bits << 1); }
// The number of the run that holds a bit, and that run's bits from there on.
INLINE uint run_at(uint bits, uint bit) { return popcount(run_starts(bits) & (bit | (bit - 1))) - 1; }
INLINE uint run_from(uint bits, uint bit) { return bits & ~(bits + bit); }

// Node 0 is always a root. Very many searches may end there, and they would queue to read it.
INLINE uint root_of(forest f, uint node) {
    for (uint parent; node != 0 && (parent = PEEK(parent_of(f, node))) != node;) {
        const uint grandparent = parent == 0 ? 0 : PEEK(parent_of(f, parent));
        if (grandparent == parent) return parent;
        POKE(parent_of(f, node), grandparent);
        node = grandparent;
    }
    return node;
}

// Returns a node near the root of the union, from which the next search is short.
INLINE uint link(forest f, uint a, uint b) {
    for (;;) {
        a = root_of(f, a), b = root_of(f, b);
        const uint low = min(a, b), high = max(a, b);
        if (low == high || (a = atomic_cmpxchg(parent_of(f, high), high, low)) == high) return low;
        b = low;
    }
}

ITEM_KERNEL void pack_runs(global uint *restrict mask, global uint *restrict parents, global uint *any_background,
                           global const uchar *restrict src, int format, uint gap, int inverts, int4 extent, GROUP_RANGE)
{
    const forest f = {parents, words_in(extent)};
    EACH_OWN(uint, word, f.words) {
        const word_place at = place_of(word, extent);
        const uint bits = pack_foreground(src, at, format, gap) ^ (inverts ? at.inside : 0);
        mask[word] = bits;
        // A first run is made whether there is one or not, which saves a branch that is hard to predict.
        uint run = 0;
        ROLLED do *parent_of(f, node_of(word, run)) = node_of(word, run);
        while (++run < popcount(run_starts(bits)));
        if (PEEK(any_background) == 0 && bits != at.inside) POKE(any_background, 1);
    }
}

// Links a word's runs to those that they touch around the word `other`, of an earlier row.
INLINE void link_to_row(forest f, global const uint *mask, uint word, uint other, bool has_left, bool has_right, bool corners) {
    const uint bits = mask[word], theirs = mask[other];
    const uint left = has_left && bits & 1 ? mask[other - 1] : 0, right = has_right && bits >> 31 ? mask[other + 1] : 0;
    // If both rows go on into the words to the left, those have made this link.
    const bool linked_on_left = left >> 31 && mask[word - 1] >> 31;
    if (corners && left >> 31 && !(theirs & 1) && !linked_on_left) link(f, node_of(word, 0), node_of(other - 1, run_at(left, 1u << 31)));
    if (corners && right & 1 && !(theirs >> 31)) link(f, node_of(word, run_at(bits, 1u << 31)), node_of(other + 1, 0));

    for (uint rest = bits, run = 0; rest != 0; run++) {
        const uint own = run_from(rest, lowest_bit(rest));
        uint node = node_of(word, run), touched = theirs & (corners ? own | own << 1 | own >> 1 : own);
        if (run == 0 && linked_on_left) touched &= ~run_from(theirs, theirs & 1);
        for (; touched != 0; touched &= ~run_from(theirs, lowest_bit(touched)))
            node = link(f, node, node_of(other, run_at(theirs, lowest_bit(touched))));
        rest ^= own;
    }
}

ITEM_KERNEL void unite(global uint *parents, global const uint *restrict mask, int corners, int4 extent, GROUP_RANGE) {
    const forest f = {parents, words_in(extent)};
    const uint across = words_across(extent);
    EACH_OWN(uint, word, f.words) {
        if (mask[word] == 0) continue;
        const word_place at = place_of(word, extent);
        const int y = at.row % extent.y;
        if (at.column > 0 && mask[word] & 1 && mask[word - 1] >> 31) link(f, node_of(word, 0), node_of(word - 1, run_at(mask[word - 1], 1u << 31)));
        // The row above, and then the three rows around this one in the slice before.
        ROLLED for (int k = 0; k < (at.row >= extent.y ? 4 : 1); k++) {
            const int dy = k == 0 ? -1 : k - 2;
            if (y + dy < 0 || y + dy >= extent.y || (k % 2 == 1 && !corners)) continue;
            link_to_row(f, mask, word, word + (dy - (k > 0 ? extent.y : 0)) * across, at.column > 0, at.column + 1 < across, corners);
        }
    }
}

// The sum of the counts of the group's earlier work-items. `all` gets that of every one.
INLINE uint sum_before(local uint *sums, uint count, uint *all) {
    const int item = get_local_id(0);
    uint sum = count;
#if GROUP > 1
    for (int reach = 1; reach < GROUP; reach *= 2) {
        sums[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= reach) sum += sums[item - reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#endif
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    *all = sums[GROUP - 1];
    return sum - count;
}

// Each word's note has a bit for each of its runs that is a root, and above those 16 bits
// the number of roots in the group's earlier words. totals gets each group's number.
ITEM_KERNEL void count_roots(global uint *restrict notes, global uint *restrict totals, global uint *parents,
                             global const uint *restrict mask, int4 extent, GROUP_RANGE)
{
    local uint sums[GROUP];
    const forest f = {parents, words_in(extent)};
    uint count = 0, all;
    EACH_OWN(uint, word, f.words) {
        uint roots = 0;
        for (uint run = 0; run < popcount(run_starts(mask[word])); run++) {
            const uint node = node_of(word, run), root = root_of(f, node);
            if (root == node) roots |= 1u << run;
            else POKE(parent_of(f, node), root);
        }
        notes[word] = count << 16 | roots;
        count += popcount(roots);
    }
    const uint before = sum_before(sums, count, &all);
    if (before > 0) EACH_OWN(uint, word, f.words) notes[word] += before << 16;
    if (get_local_id(0) == 0) totals[GROUP_ID(0)] = all;
}

// One work-group replaces each total by the sum of those before it.
ITEM_KERNEL void sum_totals(global uint *totals, int count, GROUP_RANGE) {
    local uint sums[GROUP];
    const int share = (count + GROUP - 1) / GROUP, first = get_local_id(0) * share, end = min(first + share, count);
    uint own = 0, all;
    for (int i = first; i < end; i++) own += totals[i];
    uint before = sum_before(sums, own, &all);
    for (int i = first; i < end; i++) {
        const uint total = totals[i];
        totals[i] = before, before += total;
    }
}

// In place of counting, this sets the bit in notes of each root that has a marked pixel:
// one at an edge if holes are to be filled, and otherwise one whose 8 bits are 255.
ITEM_KERNEL void mark_roots(global uint *notes, global uint *parents, global const uint *restrict mask,
                            global const uchar *restrict src, int goal, int4 extent, GROUP_RANGE)
{
    const forest f = {parents, words_in(extent)};
    EACH_OWN(uint, word, f.words) {
        const uint bits = mask[word];
        if (bits == 0) continue;
        const word_place at = place_of(word, extent);
        const int y = at.row % extent.y, z = at.row / extent.y;
        uint marks = 0;
        if (goal != FILLED && at.inside == UINT_MAX)
            UNROLLED(k, 2) marks |= pack_lanes(CONVERT16(uchar, LOAD16(global, uchar, src + at.first + 16 * k) == (uchar16)255)) << 16 * k;
        else if (goal != FILLED) ROLLED for (int k = 0; at.inside >> k != 0; k++) marks |= (uint)(src[at.first + k] == 255) << k;
        else if (y == 0 || y == extent.y - 1 || (extent.z > 1 && (z == 0 || z == extent.z - 1))) marks = UINT_MAX;
        else marks = (at.column == 0 ? 1 : 0) | (at.column + 1 == words_across(extent) ? 1u << last_bit(at.inside) : 0);

        for (uint rest = bits, run = 0; rest != 0; run++) {
            const uint own = run_from(rest, lowest_bit(rest)), node = node_of(word, run), root = root_of(f, node);
            if (root != node) POKE(parent_of(f, node), root);
            if (own & marks && !(PEEK(notes + root / 16) >> root % 16 & 1)) atomic_or(notes + root / 16, 1u << root % 16);
            rest ^= own;
        }
    }
}

// Halving a path can undo another work-item's flattening, so a run may still be a step or two from its root.
INLINE uint settled_root(forest f, uint node) {
    for (uint parent; (parent = *parent_of(f, node)) != node;) node = parent;
    return node;
}

ITEM_KERNEL void paint_labels(global uint *restrict dst, global uint *restrict parents, global const uint *restrict mask,
                              global const uint *restrict notes, global const uint *restrict totals, int4 extent, GROUP_RANGE)
{
    const forest f = {parents, words_in(extent)};
    EACH_OWN(long, piece, (long)f.words * PIECES) {
        const uint word = piece / PIECES, shift = piece % PIECES * PIECE, bits = mask[word];
        uint labels[PIECE] = {0};
        for (uint rest = bits & UINT_MAX >> (32 - PIECE) << shift; rest != 0;) {
            const uint own = run_from(rest, lowest_bit(rest)), root = settled_root(f, node_of(word, run_at(bits, lowest_bit(rest))));
            const uint note = notes[root / 16];
            const uint label = totals[root / 16 / (GROUP * RUN)] + (note >> 16) + popcount(note & ((2u << root % 16) - 1));
            set_in_piece(labels, own >> shift, label);
            rest ^= own;
        }
        const word_place at = place_of(word, extent);
        store_piece(dst + at.first + shift, labels, at.inside >> shift);
    }
}

ITEM_KERNEL void paint_mask(global uchar *restrict dst, global uint *restrict parents, global const uint *restrict mask,
                            global const uint *restrict notes, global const uint *restrict any_background, int goal, int4 extent, GROUP_RANGE)
{
    const forest f = {parents, words_in(extent)};
    EACH_OWN(uint, word, f.words) {
        uint kept = goal == FILLED ? UINT_MAX : goal != PEAKS || *any_background ? mask[word] : 0;
        for (uint rest = mask[word], run = 0; rest != 0; run++) {
            const uint own = run_from(rest, lowest_bit(rest)), root = settled_root(f, node_of(word, run));
            if ((notes[root / 16] >> root % 16 & 1) != (goal == MARKED)) kept &= ~own;
            rest ^= own;
        }
        const word_place at = place_of(word, extent);
        global uchar *row = dst + at.first;
        // The first product moves each of four bits into a byte of its own.
        if (at.inside == UINT_MAX && (size_t)row % 4 == 0) UNROLLED(k, 8) ((global uint *)row)[k] = ((kept >> 4 * k & 15) * 0x00204081 & 0x01010101) * 255;
        else ROLLED for (int k = 0; k < popcount(at.inside); k++) row[k] = kept >> k & 1 ? 255 : 0;
    }
}
