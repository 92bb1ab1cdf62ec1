// Heat along a rod. In a step, every cell moves towards its neighbours:
//
//     u[i] <- u[i] + alpha * (u[i-1] + u[i+1] - 2 * u[i])
//
// The ends are insulated: past them lies a copy of the last cell. A step reads src
// and writes dst, for a cell must not change while a neighbour may still read it.

static float rod_step(float west, float here, float east, float alpha)
{
    return here + alpha * (west + east - 2 * here);
}

// Global memory. A work-item owns a cell, and so each cell is read three times.
__kernel void rod_global(__global float *dst, __global const float *src, int n, float alpha)
{
    int i = get_global_id(0);
    if (i < n)
        dst[i] = rod_step(src[max(i - 1, 0)], src[i], src[min(i + 1, n - 1)], alpha);
}

// A halo in local memory. A work-group fetches its cells once, with one more on
// each side: the halo, which belongs to the neighbouring groups.
//
//     tile   | halo | a cell for each work-item | halo |
__kernel void rod_halo(__global float *dst, __global const float *src, int n, float alpha, __local float *tile)
{
    int i = get_global_id(0), item = get_local_id(0), items = get_local_size(0);
    for (int t = item; t < items + 2; t += items)
        tile[t] = src[clamp(i - item - 1 + t, 0, n - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n)
        dst[i] = rod_step(tile[item], tile[item + 1], tile[item + 2], alpha);
}

// Several steps a launch. A work-group has a work-item for each cell of its tile,
// and steps between two copies of that. It cannot ask its neighbours for news, so
// each step spoils one more cell at each end, and it writes only the middle:
//
//     fetched       # # # # # # # #
//     one step      . # # # # # # .
//     two steps     . . # # # # . .
//
// The tiles therefore overlap, and the cells of the halos are computed twice.
__kernel void rod_steps(__global float *dst, __global const float *src, int n, float alpha, int steps,
                        __local float *tiles)
{
    int item = get_local_id(0), items = get_local_size(0);
    int i = (int)get_group_id(0) * (items - 2 * steps) - steps + item;
    int west = i > 0 && item > 0 ? item - 1 : item;
    int east = i < n - 1 && item < items - 1 ? item + 1 : item;

    float here = src[clamp(i, 0, n - 1)];
    for (int step = 0; step < steps; step++) {
        // With one copy, a second barrier would have to keep these writes from the last step's reads.
        __local float *tile = tiles + step % 2 * items;
        tile[item] = here;
        barrier(CLK_LOCAL_MEM_FENCE);
        here = rod_step(tile[west], here, tile[east], alpha);
    }
    if (item >= steps && item < items - steps && i < n)
        dst[i] = here;
}
