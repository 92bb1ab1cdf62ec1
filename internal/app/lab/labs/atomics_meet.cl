// Tries to make a barrier for all the work-groups. Each group's first work-item
// adds itself to `arrived` and waits for the rest; seen[group] is how many it saw.
//
// A device runs only so many groups at once, and starts another when one has
// ended. If there are more, those that wait hold the places of those that they
// wait for. That would be for ever, so a group gives up after `patience` looks,
// and tells the others. Never write this loop without such a limit.
__kernel void meet_by_spinning(__global uint *seen, volatile __global uint *arrived,
                               volatile __global uint *given_up, uint patience)
{
    if (get_local_id(0) == 0) {
        uint groups = get_num_groups(0);
        uint count = atomic_inc(arrived) + 1;
        for (uint look = 0; count < groups && look < patience && !atomic_or(given_up, 0); look++)
            count = atomic_or(arrived, 0); // OpenCL 1.2's way to load atomically
        if (count < groups)
            atomic_or(given_up, 1);
        seen[get_group_id(0)] = count;
    }
    barrier(CLK_GLOBAL_MEM_FENCE); // the rest of the group waits for its first work-item
}

// The way that works for any number of groups: cut the kernel in two where the
// barrier would be. A launch starts only when the one before it in the queue has
// ended, with all its writes done.
__kernel void arrive(volatile __global uint *arrived)
{
    if (get_local_id(0) == 0)
        atomic_inc(arrived);
}

__kernel void look_back(__global uint *seen, __global const uint *arrived)
{
    if (get_local_id(0) == 0)
        seen[get_group_id(0)] = *arrived;
}
