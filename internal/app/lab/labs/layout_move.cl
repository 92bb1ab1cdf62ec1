// Moves each of n particles on by its velocity. A work-item owns one particle,
// which is eight floats: x, y, z, mass, vx, vy, vz, charge.
#define FIELDS 8

// An array of structures: all of particle 0, then all of particle 1, and so on.
//
// When a warp reads x, its work-items are 32 bytes apart. Each of its eight loads
// and eight stores touches eight times the memory that it needs.
__kernel void move_structures(__global float *dst, __global const float *src, uint n, float dt)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float p[FIELDS];
    for (size_t field = 0; field < FIELDS; field++)
        p[field] = src[i * FIELDS + field];
    for (int axis = 0; axis < 3; axis++)
        p[axis] += dt * p[4 + axis];
    for (size_t field = 0; field < FIELDS; field++)
        dst[i * FIELDS + field] = p[field];
}

// The same layout, read 16 bytes at a time: two loads and two stores, each of
// which touches only twice what it needs.
__kernel void move_vectors(__global float4 *dst, __global const float4 *src, uint n, float dt)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float4 place = src[2 * i], velocity = src[2 * i + 1];
    place.xyz += dt * velocity.xyz;
    dst[2 * i] = place;
    dst[2 * i + 1] = velocity;
}

// A structure of arrays: every x, then every y, and so on.
//
// Only the index differs from the first kernel's. Neighbouring work-items now read
// neighbouring floats, so every load and store uses all that it touches.
__kernel void move_arrays(__global float *dst, __global const float *src, uint n, float dt)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    float p[FIELDS];
    for (size_t field = 0; field < FIELDS; field++)
        p[field] = src[field * n + i];
    for (int axis = 0; axis < 3; axis++)
        p[axis] += dt * p[4 + axis];
    for (size_t field = 0; field < FIELDS; field++)
        dst[field * n + i] = p[field];
}
