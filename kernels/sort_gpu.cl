// Radix sort, the GPU schedule; it follows sort.cl. The array is cut into tiles
// of some thousands of keys, and a few tiles make a batch. A pass is three launches:
//
//   sort_count    a work-group counts the digits in each tile of one batch
//   sort_scan     a work-group finds where one digit starts for each batch
//   sort_scatter  a work-group orders one tile in local memory, and writes it
//
// Written straight from where they were read, neighbouring keys would go to
// unrelated addresses. Ordered first, a tile is written as 256 contiguous runs.
//
// Within a group, a team of work-items owns a part of the tile and reads it row
// by row, a key for each member. To rank its key, a member finds its peers, which are
// the members with the same digit, and counts those to its left. This is known as
// warp-level multisplit. On NVIDIA's devices from Volta on, a team is a warp and finds
// peers with eight ballots, at a cost that does not depend on the keys. Elsewhere each
// member sets its bit in its digit's mask with a local atomic, between barriers.
//
//   GROUP_SIZE  work-items in a group: at most 32, or a multiple of 32
//   TEAM_SIZE   work-items in a team: at most 32
//   ROWS        keys for each work-item; a tile has fewer than 2^16
//   MAX_BATCH   the most tiles in a batch
//   PTX         1 to let teams use the warp's own instructions
//   UNROLL      1 to unroll loops, which turns private arrays into registers

#define TEAMS (GROUP_SIZE / TEAM_SIZE)
#define TILE (GROUP_SIZE * ROWS)
#define GROUP_KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))

#if !UNROLL
#define EACH(i, count) _Pragma("unroll 1") for (uint i = 0; i < (count); i++)
#elif defined(__clang__)
#define EACH(i, count) _Pragma("clang loop unroll(full)") for (uint i = 0; i < (count); i++)
#else
#define EACH(i, count) _Pragma("unroll") for (uint i = 0; i < (count); i++)
#endif

// Work on the counters is shared out by digit, consecutive ones to a work-item.
#define DIGITS_EACH ((DIGITS + GROUP_SIZE - 1) / GROUP_SIZE)
#define EACH_OWN_DIGIT(d, item) \
    for (uint own = 0, d = (item) * DIGITS_EACH; own < DIGITS_EACH && d < DIGITS; own++, d++)

// find_peers returns a bit for each member of the team that has the same digit.
// All members must call it, and team_barrier, together.
#if PTX
// A warp's lanes need not run in step. This waits for all 32, and orders their
// accesses to memory.
INLINE void team_barrier(void)
{
    __asm__ volatile("bar.warp.sync 0xffffffff;" : : : "memory");
}

// The lanes whose bit is as this lane's: a ballot, inverted if the bit is clear.
INLINE uint lanes_agreeing(uint bit)
{
    uint lanes;
    __asm__ volatile("{\n"
                     ".reg .pred is_set;\n"
                     "setp.ne.u32 is_set, %1, 0;\n"
                     "vote.sync.ballot.b32 %0, is_set, 0xffffffff;\n"
                     "@!is_set not.b32 %0, %0;\n"
                     "}"
                     : "=r"(lanes) : "r"(bit));
    return lanes;
}

// Peers agree on all eight bits. The lop3 is an "and" of three operands, which
// the compiler does not find by itself here.
INLINE uint find_peers(uint digit, uint member, __local uint *masks)
{
    uint peers = ~0u;
    EACH(pair, 4) {
        uint low = lanes_agreeing(digit & 1u << 2 * pair), high = lanes_agreeing(digit & 2u << 2 * pair);
        __asm__("lop3.b32 %0, %1, %2, %3, 0x80;" : "=r"(peers) : "r"(peers), "r"(low), "r"(high));
    }
    return peers;
}

INLINE void forget_peers(uint digit, __local uint *masks) {}
#else
INLINE void team_barrier(void)
{
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Each member sets its bit in its digit's mask, which must start empty.
INLINE uint find_peers(uint digit, uint member, __local uint *masks)
{
    atomic_or(&masks[digit], 1u << member);
    team_barrier();
    return masks[digit];
}

INLINE void forget_peers(uint digit, __local uint *masks)
{
    masks[digit] = 0;
}
#endif

// Returns the sum of value over the work-items before this one: those in its own
// set of 16, and then the sets before that. The whole group must call it.
#define SETS ((GROUP_SIZE + 15) / 16)
INLINE uint sum_before(uint value, uint item, __local uint *scratch /* GROUP_SIZE + SETS */)
{
    uint set = item / 16, sum = 0;
    scratch[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(i, 15)
        if (i < item % 16)
            sum += scratch[set * 16 + i];
    if (item % 16 == 15)
        scratch[GROUP_SIZE + set] = sum + value;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(i, SETS)
        if (i < set)
            sum += scratch[GROUP_SIZE + i];
    return sum;
}

// Where in a tile a work-item's first key lies. The others follow TEAM_SIZE apart.
INLINE uint first_key(uint item)
{
    return item / TEAM_SIZE * (TEAM_SIZE * ROWS) + item % TEAM_SIZE;
}

// Loads a work-item's keys from a tile that has length of them. The last tile is
// filled up with LAST_KEY, which sorts behind every real key and so displaces none.
INLINE void load_keys(KEY *keys, __global const KEY *tile, uint length, uint item)
{
    uint first = first_key(item);
    __global const KEY *from = tile + first;
    if (length == TILE) {
        EACH(row, ROWS) keys[row] = from[row * TEAM_SIZE];
    } else {
        EACH(row, ROWS) keys[row] = first + row * TEAM_SIZE < length ? from[row * TEAM_SIZE] : LAST_KEY;
    }
}

// tile_starts[tile][d]  the keys with digit d in the earlier tiles of the batch
// up_to[d][batch]       the keys of the batch whose digit is d or less
GROUP_KERNEL void sort_count(__global uint *restrict tile_starts, __global uint *restrict up_to,
                             __global const KEY *restrict src, long n, int shift, uint batch_tiles, GROUP_RANGE)
{
    __local uint counts[MAX_BATCH][DIGITS], scratch[GROUP_SIZE + SETS];
    uint item = get_local_id(0);
    long first_tile = (long)GROUP_ID(0) * batch_tiles;
    uint tiles = min((long)batch_tiles, (n + TILE - 1) / TILE - first_tile);

    EACH_OWN_DIGIT(d, item)
        EACH(t, MAX_BATCH) counts[t][d] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint t = 0; t < tiles; t++) {
        KEY keys[ROWS];
        long origin = (first_tile + t) * TILE;
        load_keys(keys, src + origin, min(n - origin, (long)TILE), item);
        EACH(row, ROWS) atomic_inc(&counts[t][digit_of(keys[row], shift)]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint own_keys = 0;
    EACH_OWN_DIGIT(d, item) {
        uint sum = 0;
        for (uint t = 0; t < tiles; t++) {
            tile_starts[(first_tile + t) * DIGITS + d] = sum;
            sum += counts[t][d];
        }
        counts[0][d] = sum;
        own_keys += sum;
    }
    uint sum = sum_before(own_keys, item, scratch);
    EACH_OWN_DIGIT(d, item) {
        sum += counts[0][d];
        up_to[(long)d * NUM_GROUPS(0) + GROUP_ID(0)] = sum;
    }
}

// batch_starts[batch][d] is where the batch's first key with digit d goes. Ahead
// of it are the digits up to d from earlier batches, and the digits below d from
// the rest. That takes two rows of up_to, and nothing from other work-groups.
// A work-item owns consecutive batches.
GROUP_KERNEL void sort_scan(__global ulong *restrict batch_starts, __global const uint *restrict up_to, uint batches, GROUP_RANGE)
{
    __local ulong sums[2][GROUP_SIZE];
    uint item = get_local_id(0), d = GROUP_ID(0);
    uint each = (batches + GROUP_SIZE - 1) / GROUP_SIZE, from = item * each, to = min(from + each, batches);
    long row = (long)d * batches;

    ulong below = 0, through = 0;
    for (uint b = from; b < to; b++) {
        below += d > 0 ? up_to[row - batches + b] : 0;
        through += up_to[row + b];
    }
    sums[0][item] = below;
    sums[1][item] = through;
    barrier(CLK_LOCAL_MEM_FENCE);

    ulong start = 0;
    for (uint i = 0; i < GROUP_SIZE; i++)
        start += sums[i < item ? 1 : 0][i];
    for (uint b = from; b < to; b++) {
        batch_starts[(long)b * DIGITS + d] = start;
        start += up_to[row + b] - (d > 0 ? up_to[row - batches + b] : 0);
    }
}

// Writes the ordered tile, of which the first length elements are real.
INLINE void write_runs(__global KEY *dst, __local const KEY *keys,
                       BOTH_IF_PAIRS(__global VALUE *dst_values, __local const VALUE *values)
                       __local const long *moves, int shift, uint length, uint item)
{
    EACH(row, ROWS) {
        uint offset = row * GROUP_SIZE;
        if (length == TILE || item + offset < length) {
            KEY key = keys[item + offset];
            long move = moves[digit_of(key, shift)];
            (dst + item + offset)[move] = key;
            IF_PAIRS((dst_values + item + offset)[move] = values[item + offset];)
        }
    }
}

GROUP_KERNEL void sort_scatter(__global KEY *restrict dst, __global const KEY *restrict src,
                               BOTH_IF_PAIRS(__global VALUE *restrict dst_values, __global const VALUE *restrict values)
                               long n, int shift, __global const ulong *restrict batch_starts,
                               __global const uint *restrict tile_starts, uint batch_tiles, GROUP_RANGE)
{
    __local union {
        uint masks[TEAMS][PTX ? 1 : DIGITS]; // while the keys are in registers
        KEY keys[TILE];
    } tile;
    IF_PAIRS(__local VALUE tile_values[TILE];)
    __local ushort counts[TEAMS][DIGITS];
    __local long moves[DIGITS]; // by digit: a key's place in dst less its place in the ordered tile
    __local uint scratch[GROUP_SIZE + SETS];

    uint item = get_local_id(0), team = item / TEAM_SIZE, member = item % TEAM_SIZE, number = GROUP_ID(0);
    long origin = (long)number * TILE;
    uint length = min(n - origin, (long)TILE);
    __local ushort *team_counts = counts[team];
    __local uint *team_masks = tile.masks[team];

    KEY keys[ROWS];
    load_keys(keys, src + origin, length, item);
    EACH(i, (DIGITS + TEAM_SIZE - 1) / TEAM_SIZE) {
        uint d = i * TEAM_SIZE + member;
        if (d < DIGITS) {
            team_counts[d] = 0;
            forget_peers(d, team_masks);
        }
    }
    EACH_OWN_DIGIT(d, item)
        moves[d] = batch_starts[(long)(number / batch_tiles) * DIGITS + d] + tile_starts[(long)number * DIGITS + d];
    team_barrier();

    // A key's rank is how many of its team's earlier keys have its digit: the
    // count from the rows before, and its peers to the left in this row. The last
    // of the peers updates the count, so equal digits cost nothing extra.
    uint ranks[ROWS]; // with the digit in the upper half, to save a register
    EACH(row, ROWS) {
        uint digit = digit_of(keys[row], shift);
        uint peers = find_peers(digit, member, team_masks);
        uint rank = team_counts[digit] + popcount(peers & ((1u << member) - 1));
        team_barrier();
        if (peers <= (2u << member) - 1) {
            team_counts[digit] = rank + 1;
            forget_peers(digit, team_masks);
        }
        team_barrier();
        ranks[row] = (digit << 16) + rank;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // The ordered tile goes by digit, and within a digit by team. Each count
    // becomes the place where those keys start.
    uint own_keys = 0;
    EACH_OWN_DIGIT(d, item)
        EACH(t, TEAMS) own_keys += counts[t][d];
    uint start = sum_before(own_keys, item, scratch);
    EACH_OWN_DIGIT(d, item) {
        moves[d] -= start;
        EACH(t, TEAMS) {
            uint count = counts[t][d];
            counts[t][d] = start;
            start += count;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#ifdef VALUE
    VALUE own_values[ROWS];
    EACH(row, ROWS) {
        uint i = first_key(item) + row * TEAM_SIZE;
        own_values[row] = i < length ? (values + origin + first_key(item))[row * TEAM_SIZE] : 0;
    }
#endif
    EACH(row, ROWS) {
        uint place = team_counts[ranks[row] >> 16] + (ranks[row] & 0xffff);
        tile.keys[place] = keys[row];
        IF_PAIRS(tile_values[place] = own_values[row];)
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (length == TILE) // a copy without the checks
        write_runs(dst, tile.keys, BOTH_IF_PAIRS(dst_values, tile_values) moves, shift, TILE, item);
    else
        write_runs(dst, tile.keys, BOTH_IF_PAIRS(dst_values, tile_values) moves, shift, length, item);
}
