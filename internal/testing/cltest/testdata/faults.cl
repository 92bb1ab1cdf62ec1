// Kernels that go wrong on request, to show that the checks notice.

// One work-group of 16 writes its items' numbers backwards, through local memory.
// Without the barrier, an item reads a cell that another has yet to write.
__kernel void reverse(__global int *out, int with_barrier)
{
    __local int cells[16];
    int i = get_local_id(0);
    cells[i] = i;
    if (with_barrier)
        barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = cells[15 - i];
}

// One work-item writes one element, wherever it is told to.
__kernel void poke(__global int *out, int index)
{
    out[index] = 7;
}
