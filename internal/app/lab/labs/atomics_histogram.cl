// counts[b] += how many of the n values are b. The values are below BINS.
#define BINS 256

// A work-item owns one value. Additions to one address take turns, and here the
// whole device queues for the same few addresses.
__kernel void histogram_global(__global uint *counts, __global const uint *values, uint n)
{
    size_t i = get_global_id(0);
    if (i < n)
        atomic_inc(&counts[values[i]]);
}

// A work-group counts in local memory, where only its own work-items compete, and
// then adds each of its counts to the global ones. That pays best if a group has
// many more values than there are bins, so each work-item strides through the
// array, and the launch says how many it gets.
__kernel void histogram_local(__global uint *counts, __global const uint *values, uint n)
{
    __local uint ours[BINS];
    for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        ours[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE); // nobody counts until all the bins are clear

    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&ours[values[i]]);
    barrier(CLK_LOCAL_MEM_FENCE); // nobody reads a bin until all have counted

    for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        if (ours[bin] != 0)
            atomic_add(&counts[bin], ours[bin]);
}
