// Kernels for the binding's tests. Unless it says otherwise, a work-item owns the
// element with its own index.

typedef float real;
typedef struct { int count; float weight; } pair;

__kernel void scale(__global float *values, float by)
{
    values[get_global_id(0)] *= by;
}

// One work-item takes a long time over a chain of steps, then fills out.
__kernel void slow(__global uint *out, int n, uint rounds, uint value)
{
    uint x = value;
    for (uint i = 0; i < rounds; i++)
        x = (x ^ (x >> 7)) * 1664525u + 1u;
    for (int i = 0; i < n; i++)
        out[i] = value;
    out[n] = x;
}

// One work-item copies a value of every kind to out.
__kernel void values(__global long *out, char a, uchar b, short c, ushort d, int e, unsigned int f,
                     long g, ulong h, float i, float4 j, int3 k, pair l, real m)
{
    long all[] = {a, b, c, d, e, f, g, h, i, j.x, j.w, k.x, k.z, l.count, l.weight, m};
    for (int n = 0; n < 16; n++)
        out[n] = all[n];
}

// One work-item reads through a pointer of every kind.
__kernel void pointers(__global float *restrict out, __global const float4 *vectors, __global const half *halves,
                       __global const void *anything, __global const pair *pairs, __constant uchar *table)
{
    out[0] = vectors[1].y;
    out[1] = vload_half(1, halves);
    out[2] = ((__global const short *)anything)[1];
    out[3] = pairs[1].count;
    out[4] = table[1];
}

// A work-group turns its elements round, through local memory.
__kernel void reverse(__global int *values, __local int *cells)
{
    size_t i = get_local_id(0);
    cells[i] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = cells[get_local_size(0) - 1 - i];
}

// Each work-item stores its coordinates as three decimal digits.
__kernel void places(__global int *out)
{
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    out[(z * get_global_size(1) + y) * get_global_size(0) + x] = 100 * z + 10 * y + x;
}

__kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fours(__global int *out)
{
    out[get_global_id(0)] = get_local_size(0);
}
