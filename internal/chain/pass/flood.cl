// A watershed, as a search for the best path from any seed to each pixel.
//
// A pixel's floor is its place in the order of flooding. A path's key is the highest floor on
// it, and then its length since that floor, in one 64-bit integer. A queue would hand out
// pixels in the order of their keys, one at a time. Here each pixel instead keeps taking
// the best key that a neighbour offers, until none improves. The keys then are the same.
//
// A work-group owns a tile, which it brings to rest in fast memory. If that changes its rim,
// it wakes the tiles on that side. Tiles are coloured so that none touches another of its
// colour, and a launch takes one colour, so no tile's surroundings change while it works:
//
//     0 1 0 1
//     2 3 2 3        and four more colours for the odd layers of a volume
//     0 1 0 1
//
// Each pixel then points at the neighbour that gave it its key. Those pointers lead to the
// seeds, and jumping along them halves every path in each launch.

#define WALL UINT_MAX
#define UNREACHED 0xffffffff00000000UL

#if GROUP == 1
#define FAST private
#else
#define FAST local
#endif

// A tile has a margin of one pixel, for its surroundings.
#define TILE (SIDE * SIDE * DEPTH)
#define MARGIN_Z (DEPTH > 1 ? 1 : 0)
#define CELLS ((SIDE + 2) * (SIDE + 2) * (DEPTH + 2 * MARGIN_Z))
#define OWN (TILE / GROUP)

// The steps to a pixel's neighbours are those k of 27 that this allows.
#define STEP(k) (int3)((k) % 3 - 1, (k) / 3 % 3 - 1, (k) / 9 - 1)
INLINE int axes_of(int3 step) { return step.x * step.x + 2 * step.y * step.y + 4 * step.z * step.z; }
INLINE bool is_step(int3 step) {
    const int axes = step.x * step.x + step.y * step.y + step.z * step.z;
    return (CORNERS ? axes > 0 : axes == 1) && (DEPTH > 1 || step.z == 0);
}
#define LENGTHS {lengths.s0, lengths.s1, lengths.s2, lengths.s3, lengths.s4, lengths.s5, lengths.s6, lengths.s7}

INLINE bool is_inside(int3 at, int4 extent) { return (uint)at.x < (uint)extent.x && (uint)at.y < (uint)extent.y && (uint)at.z < (uint)extent.z; }
INLINE uint index_of(int3 at, int4 extent) { return ((uint)at.z * extent.y + at.y) * extent.x + at.x; }
INLINE int3 in_tile(int n) { return (int3)(n % SIDE, n / SIDE % SIDE, n / (SIDE * SIDE)); }
INLINE int cell_of(int3 at) { return ((at.z + MARGIN_Z) * (SIDE + 2) + at.y + 1) * (SIDE + 2) + at.x + 1; }

ITEM_KERNEL void start_flood(global ulong *restrict keys, global uint *restrict floors, global const uchar *restrict src, int format, uint gap,
                             global const uint *restrict seeds, long count, GROUP_RANGE)
{
    EACH_OWN(long, i, count) {
        const uint stored = foreground_bits(src, i, format, gap), bits = as_uint(value_of_bits(stored, format));
        const uint level = stored == 0 ? WALL : min(~(bits ^ ((uint)((int)bits >> 31) | 0x80000000u)), WALL - 1);
        floors[i] = level;
        keys[i] = seeds[i] != 0 ? (ulong)level << 32 : UNREACHED;
    }
}

INLINE ulong best_offer(FAST const ulong *cell, uint level, const uint *lengths) {
    ulong best = UNREACHED;
    UNROLLED(k, 27) if (is_step(STEP(k))) best = min(best, cell[cell_of(STEP(k)) - cell_of((int3)0)] + lengths[axes_of(STEP(k))]);
    return max(best, (ulong)level << 32);
}

// Improves the keys of a tile until none changes.
INLINE void settle(FAST ulong *cells, const uint *floors, const uint *lengths, FAST uint *flags) {
#if GROUP == 1
    // A new key is used at once, and sweeps go forwards and backwards in turn.
    ushort open[TILE];
    int count = 0;
    for (int n = 0; n < TILE; n++) open[count] = n, count += floors[n] != WALL;
    for (bool changed = true, forwards = true; changed; forwards = !forwards) {
        changed = false;
        for (int k = 0; k < count; k++) {
            const int n = open[forwards ? k : count - 1 - k];
            FAST ulong *cell = cells + cell_of(in_tile(n));
            if (*cell == (ulong)floors[n] << 32) continue; // none can be less
            const ulong offer = best_offer(cell, floors[n], lengths);
            if (offer < *cell) *cell = offer, changed = true;
        }
    }
#else
    // All read, and then all write. The flag holds the last turn in which any key changed.
    uint turn = 0;
    do {
        ulong offers[OWN];
        UNROLLED(j, OWN) offers[j] = floors[j] == WALL ? UNREACHED : best_offer(cells + cell_of(in_tile(j * GROUP + get_local_id(0))), floors[j], lengths);
        barrier(CLK_LOCAL_MEM_FENCE);
        turn++;
        UNROLLED(j, OWN) {
            FAST ulong *cell = cells + cell_of(in_tile(j * GROUP + get_local_id(0)));
            if (offers[j] < *cell) *cell = offers[j], flags[0] = turn;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (flags[0] == turn);
#endif
}

// Which of a tile's six faces a pixel lies on, or that a step from the tile leaves by.
INLINE uint faces_of(int3 at, int3 last) {
    return (at.x <= 0 ? 1 : 0) | (at.x >= last.x ? 2 : 0) | (at.y <= 0 ? 4 : 0) | (at.y >= last.y ? 8 : 0) | (at.z <= 0 ? 16 : 0) | (at.z >= last.z ? 32 : 0);
}

ITEM_KERNEL void flood_tiles(global ulong *keys, global uint *awake, global uint *changed, global const uint *restrict all_floors,
                             int4 extent, int4 tiles, int colour, uint8 lengths, GROUP_RANGE)
{
    FAST ulong cells[CELLS];
    FAST uint flags[2];
    const int3 odd = (int3)(colour % 2, colour / 2 % 2, colour / 4), count = (tiles.xyz - odd + 1) / 2;
    const int group = GROUP_ID(0), item = get_local_id(0);
    const int3 tile = 2 * (int3)(group % count.x, group / count.x % count.y, group / count.x / count.y) + odd;
    const int3 corner = tile * (int3)(SIDE, SIDE, DEPTH);
    if (!awake[index_of(tile, tiles)]) return;

    uint floors[OWN];
    const uint each_length[8] = LENGTHS;
    for (int j = 0; j < OWN; j++) {
        const int3 at = corner + in_tile(j * GROUP + item);
        floors[j] = is_inside(at, extent) ? all_floors[index_of(at, extent)] : WALL;
    }
    for (int row = item / ROW_ITEMS; row < CELLS / (SIDE + 2); row += GROUP / ROW_ITEMS) {
        for (int x = item % ROW_ITEMS; x < SIDE + 2; x += ROW_ITEMS) {
            const int3 at = corner + (int3)(x - 1, row % (SIDE + 2) - 1, row / (SIDE + 2) - MARGIN_Z);
            cells[row * (SIDE + 2) + x] = is_inside(at, extent) ? keys[index_of(at, extent)] : UNREACHED;
        }
    }
    if (item == 0) flags[0] = flags[1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    settle(cells, floors, each_length, flags);

    uint faces = 0;
    for (int j = 0; j < OWN; j++) {
        if (floors[j] == WALL) continue;
        const int3 at = in_tile(j * GROUP + item);
        global ulong *key = keys + index_of(corner + at, extent);
        if (cells[cell_of(at)] < *key) *key = cells[cell_of(at)], faces |= faces_of(at, (int3)(SIDE, SIDE, DEPTH) - 1);
    }
#if GROUP > 1
    if (faces != 0) atomic_or(flags + 1, faces);
    barrier(CLK_LOCAL_MEM_FENCE);
    faces = flags[1];
#endif
    if (item == 0) awake[index_of(tile, tiles)] = 0;
    for (int k = item; k < 27; k += GROUP)
        if (is_step(STEP(k)) && (faces_of(STEP(k) + 1, (int3)2) & ~faces) == 0 && is_inside(tile + STEP(k), tiles))
            POKE(awake + index_of(tile + STEP(k), tiles), 1), POKE(changed, 1);
}

// A seed points at itself, and so does a pixel that no seed has reached. The pointers replace the floors.
ITEM_KERNEL void point_back(global uint *restrict pointers, global const ulong *restrict keys, global const uint *restrict seeds,
                            int4 extent, uint8 lengths, GROUP_RANGE)
{
    const uint each_length[8] = LENGTHS;
    EACH_OWN(uint, i, (long)extent.x * extent.y * extent.z) {
        uint from = i;
        if (keys[i] < UNREACHED && seeds[i] == 0) {
            const int3 at = (int3)(i % extent.x, i / extent.x % extent.y, i / extent.x / extent.y);
            ulong best = UNREACHED;
            UNROLLED(k, 27) if (is_step(STEP(k)) && is_inside(at + STEP(k), extent)) {
                const ulong offer = keys[index_of(at + STEP(k), extent)] + each_length[axes_of(STEP(k))];
                if (offer < best) best = offer, from = index_of(at + STEP(k), extent);
            }
        }
        pointers[i] = from;
    }
}

// Follows each pointer some way, and takes the label if that reaches its end.
ITEM_KERNEL void follow_back(global uint *restrict dst, global uint *pointers, global uint *changed, global const ulong *restrict keys,
                             global const uint *restrict seeds, long count, GROUP_RANGE)
{
    EACH_OWN(uint, i, count) {
        uint label = 0;
        if (keys[i] < UNREACHED) {
            uint at = PEEK(pointers + i);
            for (int jumps = 0; jumps < 64 && (label = seeds[at]) == 0; jumps++) at = PEEK(pointers + at);
            POKE(pointers + i, at);
            if (label == 0) POKE(changed, 1);
        }
        dst[i] = label;
    }
}
