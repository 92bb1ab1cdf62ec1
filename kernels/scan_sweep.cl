// The single-pass scan, which reads the array once. It is a form of decoupled look-back
// whose result does not depend on timing. It follows scan.cl, and is the default on
// NVIDIA's devices from compute capability 7.0, with groups of up to 256 work-items.
//
// A work-group owns a tile, and a work-item a few vectors of it. The group posts a total
// in global memory for the tiles after it, and waits for the totals of those before.
//
// To take whichever totals happen to be ready would round differently from run to
// run. So they form a fixed tree, in which 32 nodes make one of the next level.
// Each tile posts the largest node that ends with it. With 4 in place of 32:
//
//     tile    0  1  2  3    4  5  6  7    8  9  10  11    12  13  14  15
//     posts   0  1  2  0-3  4  5  6  4-7  8  9  10  8-11  12  13  14  0-15
//
// The digits of a tile's number say how many nodes of each level lie before it:
// tile 10 needs 0-3, 4-7, 8 and 9. A post depends on lower levels alone, so no
// chain of waiting is longer than the tree is deep.
//
// Waiting ends only if earlier groups get to run. OpenCL does not promise that, so
// a group that waits too long gives up, and leaves its tile to scan_leftovers.
// That is a second launch, which computes the same bits.
//
//   PTX  1 for NVIDIA's loads and stores, 0 for 64-bit atomics

#define DIGIT_BITS 5
#define RADIX (1 << DIGIT_BITS)
#define LEVELS 7 // enough for 2^31 tiles

// A word of a post has a state above 32 bits of the total. They are written and
// read together, so there is no need for a fence.
enum { EMPTY, READY, GIVEN_UP };
#define WORDS ((ELEMENT_BYTES + 3) / 4)
typedef union {
    uint bits[WORDS];
    element total;
} payload;

#if PTX
INLINE ulong read_word(global ulong *at) {
    ulong word;
    __asm__ volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"((ulong)at) : "memory");
    return word;
}
INLINE void write_word(global ulong *at, ulong word) {
    __asm__ volatile("st.relaxed.gpu.global.u64 [%0], %1;" : : "l"((ulong)at), "l"(word) : "memory");
}
#else
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
INLINE ulong read_word(global ulong *at) { return atom_add(at, 0); }
INLINE void write_word(global ulong *at, ulong word) { atom_xchg(at, word); }
#endif

// What the work-groups tell each other. It starts as zeros.
typedef struct {
    global ulong *any_left, *is_left, *posts; // one word; one for each tile; WORDS for each tile
    int patience;                             // how often a word is read before giving up
} board;

INLINE board board_in(global ulong *words, uint tiles, int patience) {
    const board b = {words, words + 1, words + 1 + tiles, patience};
    return b;
}

INLINE void post(board b, uint tile, uint state, element total) {
    payload p = {{0}};
    p.total = total;
    UNROLLED(w, WORDS) write_word(b.posts + (long)tile * WORDS + w, upsample(state, p.bits[w]));
}

// Returns what a tile has posted, or sets *missing.
INLINE element await(board b, uint tile, local int *missing) {
    payload p;
    UNROLLED(w, WORDS) {
        ulong word = 0;
        for (int tries = 0; tries < b.patience && word >> 32 == EMPTY; tries++) word = read_word(b.posts + (long)tile * WORDS + w);
        if (word >> 32 != READY) atomic_or(missing, 1);
        p.bits[w] = word;
    }
    return p.total;
}

// Fetches the nodes before a tile on the levels from…to, one for each work-item.
INLINE void look_back(board b, uint tile, int from, int to, int item, local element *nodes, local int *missing) {
    for (int place = from * RADIX + item; place < to * RADIX; place += GROUP_SIZE) {
        const uint shift = place / RADIX * DIGIT_BITS, own = tile >> shift, sibling = own / RADIX * RADIX + place % RADIX;
        nodes[place] = sibling < own ? await(b, ((sibling + 1) << shift) - 1, missing) : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Adds up those levels, in short chains for accuracy.
INLINE element sum_levels(local const element *nodes, int from, int to) {
    element sum = 0;
    for (local const element *level = nodes + from * RADIX; level < nodes + to * RADIX; level += RADIX) {
        element lanes[4] = {0};
        UNROLLED(k, RADIX) lanes[k % 4] += level[k];
        sum += (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
    }
    return sum;
}

typedef struct {
    element nodes[LEVELS * RADIX] __attribute__((aligned(16)));
    element before_tile;
    int missing_below, missing_above;
} findings;

INLINE void sweep_tile(global element *dst, global const element *src, long n, board b, uint tile,
                       local element *of_vector, local element *sums, local findings *found)
{
    const int item = item_in_group();
    const bool leads = item == GROUP_SIZE - 1; // its run ends the tile
    const long start = (long)tile * TILE;
    if (leads) found->missing_below = found->missing_above = 0;
    part p;
    begin_tile(&p, src + start, n - start, item, of_vector, sums);

    // The tile's node is as high as its number has trailing digits of RADIX - 1.
    const int height = popcount(tile & ~(tile + 1)) / DIGIT_BITS, levels = (32 - clz(tile) + DIGIT_BITS - 1) / DIGIT_BITS;
    element below = 0;
    look_back(b, tile, 0, height, item, found->nodes, &found->missing_below);
    if (leads) {
        below = sum_levels(found->nodes, 0, height);
        post(b, tile, found->missing_below ? GIVEN_UP : READY, below + p.before[VECTORS]);
    }
    look_back(b, tile, height, levels, item, found->nodes, &found->missing_above);
    if (leads) found->before_tile = below + sum_levels(found->nodes, height, levels);
    barrier(CLK_LOCAL_MEM_FENCE);

    if (!found->missing_below && !found->missing_above) {
        end_tile(&p, dst + start, n - start, item, of_vector, found->before_tile);
    } else if (leads) {
        write_word(b.is_left + tile, 1);
        write_word(b.any_left, 1);
    }
}

GROUP_KERNEL void scan_sweep(global element *dst, global const element *src, long n, global ulong *words, uint tiles, int patience,
                             GROUP_RANGE)
{
    SCAN_LOCALS;
    local findings found;
    sweep_tile(dst, src, n, board_in(words, tiles, patience), GROUP_ID(0), of_vector, sums, &found);
}

INLINE uint next_left(board b, uint tile, uint end) {
    while (tile < end && !b.is_left[tile]) tile++;
    return tile;
}

// One work-group scans those tiles from first to end that were given up; usually there
// are none. It takes them in order, so all that each needs is there, and the sums are the same.
GROUP_KERNEL void scan_leftovers(global element *dst, global const element *src, long n, global ulong *words, uint tiles,
                                 uint first, uint end)
{
    SCAN_LOCALS;
    local findings found;
    const board b = board_in(words, tiles, 1);
    for (uint tile = *b.any_left ? next_left(b, first, end) : end; tile < end; tile = next_left(b, tile + 1, end)) {
        sweep_tile(dst, src, n, b, tile, of_vector, sums, &found);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
}
