// dst[i] = src[i], stirred in the way that paths[i] chooses, for n values.
#define PATHS 8

#define REPEAT(step) for (uint turn = 0; turn < rounds; turn++) x = step

// The eight paths cost about the same, but have different instructions: otherwise
// a compiler could merge them into one.
uint stir(uint x, uint path, uint rounds)
{
    switch (path) {
    case 0: REPEAT((x ^ (x >> 15)) * 0x2c1b3c6du + 1); break;
    case 1: REPEAT((x ^ (x << 7)) * 0x297a2d39u + 1); break;
    case 2: REPEAT((x * 0x85ebca6bu + 1) ^ (x >> 13)); break;
    case 3: REPEAT((x * 0xc2b2ae35u + 1) ^ (x << 5)); break;
    case 4: REPEAT((x ^ 0x9e3779b9u) * 0x7feb352du + (x >> 11)); break;
    case 5: REPEAT((x ^ 0x7f4a7c15u) * 0x846ca68bu + (x << 9)); break;
    case 6: REPEAT(rotate(x ^ 0x165667b1u, 13u) * 0x27d4eb2fu + 1); break;
    case 7: REPEAT(rotate(x * 0x9e3779b1u + 1, 17u) ^ 0x61c88647u); break;
    }
    return x;
}

// A work-item owns one value. A warp runs every path that any of its work-items
// takes, one after another, so the order of the paths sets the time.
__kernel void branch(__global uint *dst, __global const uint *src, __global const uint *paths,
                     uint n, uint rounds)
{
    size_t i = get_global_id(0);
    if (i < n)
        dst[i] = stir(src[i], paths[i], rounds);
}

// The same, but a work-group first sorts its values by path, and each work-item
// takes over the value that lands in its place. Only the warps that straddle the
// end of a path still diverge.
__kernel void regroup(__global uint *dst, __global const uint *src, __global const uint *paths,
                      uint n, uint rounds, __local uint *owners)
{
    __local uint counts[PATHS];
    uint me = get_local_id(0);
    size_t first = get_global_id(0) - me;

    for (uint path = me; path < PATHS; path += get_local_size(0))
        counts[path] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint mine = first + me < n ? paths[first + me] : 0;
    uint place = atomic_inc(&counts[mine]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint path = 0; path < mine; path++)
        place += counts[path];
    owners[place] = me;
    barrier(CLK_LOCAL_MEM_FENCE);

    size_t i = first + owners[me];
    if (i < n)
        dst[i] = stir(src[i], paths[i], rounds);
}

// A loop is a branch too. A work-item owns one value, which also says how often
// to stir it, and a warp is busy until its longest loop has ended.
__kernel void uneven(__global uint *dst, __global const uint *src)
{
    size_t i = get_global_id(0);
    uint x = src[i];
    for (uint left = x; left > 0; left--)
        x = (x ^ (x >> 15)) * 0x2c1b3c6du + 1;
    dst[i] = x;
}
