// Sorting networks put keys in ascending order by a fixed plan of comparisons, each
// of which leaves the smaller key on the left. The plan does not depend on the keys,
// and the comparisons of a round share none, so a work-item can own one.

// A comparison that reaches past the last key is skipped, as if huge keys lay there.
static void order_global(__global uint *keys, uint left, uint right, uint n)
{
    if (right < n) {
        uint a = keys[left], b = keys[right];
        keys[left] = min(a, b), keys[right] = max(a, b);
    }
}

static void order_local(__local uint *keys, uint left, uint right)
{
    uint a = keys[left], b = keys[right];
    keys[left] = min(a, b), keys[right] = max(a, b);
}

// Work-group g owns the g-th block of `length` keys. A short last one is filled up.
static void fetch_block(__local uint *block, __global const uint *src, uint n, uint length)
{
    uint first = get_group_id(0) * length;
    for (uint t = get_local_id(0); t < length; t += get_local_size(0))
        block[t] = first + t < n ? src[first + t] : UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);
}

static void store_block(__global uint *dst, __local const uint *block, uint n, uint length)
{
    uint first = get_group_id(0) * length;
    for (uint t = get_local_id(0); t < length && first + t < n; t += get_local_size(0))
        dst[first + t] = block[t];
}

// Odd-even transposition in one group. Rounds compare neighbours, in turn from the
// even and from the odd places. A key moves one place a round, so there are as many
// rounds as keys, with a barrier after each. That reaches no further than the group.
//
//     even round   0-1 2-3 4-5 6-7
//     odd round    0 1-2 3-4 5-6 7
__kernel void odd_even_block(__global uint *dst, __global const uint *src, uint n, uint length, __local uint *block)
{
    fetch_block(block, src, n, length);
    for (uint turn = 0; turn < length; turn++) {
        for (uint left = 2 * get_local_id(0) + turn % 2; left + 1 < length; left += 2 * get_local_size(0))
            order_local(block, left, left + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store_block(dst, block, n, length);
}

// Across launches. A launch is one round, and its end is the barrier, so the array
// may be of any length.
__kernel void odd_even_round(__global uint *keys, uint n, uint turn)
{
    uint left = 2 * get_global_id(0) + turn % 2;
    order_global(keys, left, left + 1, n);
}

// The bitonic network compares far-off keys, and so needs only about (log2 n)^2 / 2
// rounds. It merges sorted runs of 1 into runs of 2, those into runs of 4, and so
// on. A merge first compares each key with its mirror image in the run, which puts
// all the smaller keys in the left half. Rounds at half the distance, and half of
// that, then tidy up the halves.
//
//     into a run of 8    0-7 1-6 2-5 3-4,  then  0-2 1-3 4-6 5-7,  then  0-1 2-3 4-5 6-7
static uint2 bitonic_pair(uint comparison, uint run, uint gap)
{
    uint left = 2 * comparison - (comparison & (gap - 1));
    return (uint2)(left, 2 * gap == run ? left ^ (run - 1) : left + gap);
}

// Bitonic, a launch for each round: every round goes through global memory.
__kernel void bitonic_round(__global uint *keys, uint n, uint run, uint gap)
{
    uint2 pair = bitonic_pair(get_global_id(0), run, gap);
    order_global(keys, pair.x, pair.y, n);
}

// The rounds of a merge from a gap downwards, which must lie within the block.
static void merge_in_block(__local uint *block, uint length, uint run, uint gap)
{
    for (; gap > 0; gap /= 2) {
        for (uint comparison = get_local_id(0); comparison < length / 2; comparison += get_local_size(0)) {
            uint2 pair = bitonic_pair(comparison, run, gap);
            order_local(block, pair.x, pair.y);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Bitonic in one group: all the merges that fit in a block, in local memory. The
// block's length is a power of two.
__kernel void bitonic_block(__global uint *dst, __global const uint *src, uint n, uint length, __local uint *block)
{
    fetch_block(block, src, n, length);
    for (uint run = 2; run <= length; run *= 2)
        merge_in_block(block, length, run, run / 2);
    store_block(dst, block, n, length);
}

// The short rounds of a longer merge, in local memory. Only those that reach from
// one block into another are left to bitonic_round.
__kernel void bitonic_finish(__global uint *keys, uint n, uint length, uint run, __local uint *block)
{
    fetch_block(block, keys, n, length);
    merge_in_block(block, length, run, length / 2);
    store_block(keys, block, n, length);
}
