// Addition: c[i] = a[i] + b[i]. One operation for every twelve bytes moved, so
// the only question is how well a kernel keeps the memory busy. The kernels
// differ in how they share the elements out among work-items.

// One work-group does everything. Its work-items take neighbouring elements, then
// move on together by the size of the group. A work-group runs on one compute
// unit, so all the others stand idle.
__kernel void add_one_group(__global float *c, __global const float *a, __global const float *b, int n)
{
    for (int i = get_local_id(0); i < n; i += get_local_size(0))
        c[i] = a[i] + b[i];
}

// A work-item owns one element, and there are as many work-groups as that takes.
// Neighbouring work-items touch neighbouring addresses, which a GPU joins into a
// few wide accesses. The last group may reach past the end, hence the test.
__kernel void add_many_groups(__global float *c, __global const float *a, __global const float *b, int n)
{
    int i = get_global_id(0);
    if (i < n)
        c[i] = a[i] + b[i];
}

// A grid-stride loop: just enough work-groups to fill the device, which move on
// together by the size of the whole launch. Neighbours still touch neighbours,
// and any launch suits any n.
__kernel void add_grid_stride(__global float *c, __global const float *a, __global const float *b, int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        c[i] = a[i] + b[i];
}

// A work-item owns one element of a matrix, and a work-group a rectangle. Rows
// lie one after another in memory, so the group's width decides how long the
// unbroken runs are that it touches.
__kernel void add_matrices(__global float *c, __global const float *a, __global const float *b, int rows, int cols)
{
    int col = get_global_id(0), row = get_global_id(1);
    if (row < rows && col < cols)
        c[row * cols + col] = a[row * cols + col] + b[row * cols + col];
}
