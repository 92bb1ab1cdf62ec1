// A stencil of radius 3: each cell becomes a weighted sum of the seven around it.
//
//     u[i] <- weights[0] * u[i-3] + ... + weights[6] * u[i+3]
//
// Past the ends lie zeros. This is the rod with a wider reach, so each fetched cell
// is used more often, and halos are three times as wide. All work-items read the
// same weight at the same time, which is what constant memory is made for.

#define RADIUS 3

static float cell_or_zero(__global const float *u, int i, int n) { return i >= 0 && i < n ? u[i] : 0; }

static float weigh(__local const float *first, __constant float *weights)
{
    float sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++)
        sum += weights[k] * first[k];
    return sum;
}

// Global memory. A work-item owns a cell, and so each cell is read seven times.
__kernel void stencil_global(__global float *dst, __global const float *src, int n, __constant float *weights)
{
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++)
        sum += weights[k] * cell_or_zero(src, i + k - RADIUS, n);
    if (i < n)
        dst[i] = sum;
}

// A halo in local memory: a work-group fetches its cells, and RADIUS more on each side.
__kernel void stencil_halo(__global float *dst, __global const float *src, int n, __constant float *weights,
                           __local float *tile)
{
    int i = get_global_id(0), item = get_local_id(0), items = get_local_size(0);
    for (int t = item; t < items + 2 * RADIUS; t += items)
        tile[t] = cell_or_zero(src, i - item - RADIUS + t, n);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n)
        dst[i] = weigh(tile + item, weights);
}

// Several steps a launch, as in rod_steps. Each spoils RADIUS cells at each end.
__kernel void stencil_steps(__global float *dst, __global const float *src, int n, __constant float *weights, int steps,
                            __local float *tiles)
{
    int item = get_local_id(0), items = get_local_size(0), halo = steps * RADIUS;
    int i = (int)get_group_id(0) * (items - 2 * halo) - halo + item;
    bool computes = item >= RADIUS && item < items - RADIUS && i >= 0 && i < n; // the zeros outside stay zeros

    float here = cell_or_zero(src, i, n);
    for (int step = 0; step < steps; step++) {
        __local float *tile = tiles + step % 2 * items;
        tile[item] = here;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (computes)
            here = weigh(tile + item - RADIUS, weights);
    }
    if (item >= halo && item < items - halo && i < n)
        dst[i] = here;
}
