// Each work-group reverses its piece of src through local memory. A work-item
// puts one value there, and takes out the one that its opposite number put.
//
// THIS KERNEL IS WRONG, on purpose: the opposite number may not have got there yet.
__kernel void swap_hastily(__global uint *dst, __global const uint *src, volatile __local uint *piece)
{
    size_t i = get_global_id(0), me = get_local_id(0);
    piece[me] = src[i];
    dst[i] = piece[get_local_size(0) - 1 - me];
}

// The same with a barrier, which no work-item leaves until its whole group is there.
__kernel void swap_with_barrier(__global uint *dst, __global const uint *src, __local uint *piece)
{
    size_t i = get_global_id(0), me = get_local_id(0);
    piece[me] = src[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    dst[i] = piece[get_local_size(0) - 1 - me];
}
