// The dot product: a[0]*b[0] + a[1]*b[1] + ... The products are independent, and
// the sum is not: the kernels differ in who adds, and in what order.

// Products only. A work-item owns one, and the host fetches them all and adds them.
__kernel void dot_products(__global float *products, __global const float *a, __global const float *b, uint n)
{
    uint i = get_global_id(0);
    if (i < n)
        products[i] = a[i] * b[i];
}

// Adds up one value from each work-item of a group, whose size is a power of two,
// and gives the sum to work-item 0. In each round the lower half takes in the upper
// half, so the busy work-items stay side by side, and whole warps fall idle.
//
//     a b c d e f g h  ->  a+e b+f c+g d+h  ->  a+e+c+g b+f+d+h  ->  the sum
static float group_sum(float value, __local float *tree)
{
    uint item = get_local_id(0);
    tree[item] = value;
    for (uint width = get_local_size(0) / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE); // outside the `if`: every work-item must reach it
        if (item < width)
            tree[item] += tree[item + width];
    }
    return tree[item];
}

// A tree in each group. The host has one number a group left to fetch and add.
__kernel void dot_tree(__global float *sums, __global const float *a, __global const float *b, uint n, __local float *tree)
{
    uint i = get_global_id(0);
    float sum = group_sum(i < n ? a[i] * b[i] : 0, tree);
    if (get_local_id(0) == 0)
        sums[get_group_id(0)] = sum;
}

// A work-item's share of the products, when there are fewer work-items than those.
// They move through the arrays side by side, so that their reads are coalesced.
static float strided_sum(__global const float *a, __global const float *b, uint n)
{
    float sum = 0;
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        sum += a[i] * b[i];
    return sum;
}

// Many products each. Most additions now happen in a register, with no barrier, and
// there are only enough groups to fill the device.
__kernel void dot_strided(__global float *sums, __global const float *a, __global const float *b, uint n, __local float *tree)
{
    float sum = group_sum(strided_sum(a, b, n), tree);
    if (get_local_id(0) == 0)
        sums[get_group_id(0)] = sum;
}

// OpenCL 1.2 has atomics for integers only. Compare-and-swap builds any other: it
// stores the new bits only if the old ones are still those that the sum was made
// from, and returns what it found. Whoever loses the race tries again with that.
static void add_atomically(volatile __global uint *total, float value)
{
    uint expected, found = 0; // a first guess
    do {
        expected = found;
        found = atomic_cmpxchg(total, expected, as_uint(as_float(expected) + value));
    } while (found != expected);
}

// An atomic for each group, so that the host adds nothing. The total starts at 0.
// Groups arrive in any order, and so the rounding may differ from run to run.
__kernel void dot_atomic_groups(__global float *total, __global const float *a, __global const float *b, uint n,
                                __local float *tree)
{
    float sum = group_sum(strided_sum(a, b, n), tree);
    if (get_local_id(0) == 0)
        add_atomically((volatile __global uint *)total, sum);
}

// An atomic for each product: the shortest kernel, in which all work-items queue
// for one address, and every success sends all the others round again.
__kernel void dot_atomic_items(__global float *total, __global const float *a, __global const float *b, uint n)
{
    uint i = get_global_id(0);
    if (i < n)
        add_atomically((volatile __global uint *)total, a[i] * b[i]);
}

// A second launch in place of the atomic: one work-group adds up the sums that the
// groups of the first have left. The end of a launch is the only barrier across
// groups, and the order of the additions is now fixed.
__kernel void dot_finish(__global float *total, __global const float *sums, uint count, __local float *tree)
{
    float sum = 0;
    for (uint i = get_local_id(0); i < count; i += get_local_size(0))
        sum += sums[i];
    sum = group_sum(sum, tree);
    if (get_local_id(0) == 0)
        *total = sum;
}
