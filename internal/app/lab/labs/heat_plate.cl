// Heat in a plate of rows x cols cells, with an insulated rim:
//
//     u <- u + alpha * (north + south + west + east - 4 * u)
//
// Dimension 0 of a launch runs along a row, so that neighbouring work-items touch
// neighbouring addresses.

static float plate_step(float north, float south, float west, float east, float here, float alpha)
{
    return here + alpha * ((north + south) + (west + east) - 4 * here);
}

// The cell at (x, y), or the nearest one if that is outside.
static float cell(__global const float *u, int x, int y, int rows, int cols)
{
    return u[clamp(y, 0, rows - 1) * cols + clamp(x, 0, cols - 1)];
}

// Global memory. A work-item owns a cell, and so each cell is read five times.
__kernel void plate_global(__global float *dst, __global const float *src, int rows, int cols, float alpha)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < cols && y < rows)
        dst[y * cols + x] = plate_step(cell(src, x, y - 1, rows, cols), cell(src, x, y + 1, rows, cols),
                                       cell(src, x - 1, y, rows, cols), cell(src, x + 1, y, rows, cols),
                                       src[y * cols + x], alpha);
}

// A halo in local memory. A work-group fetches its cells once, with a frame of one
// cell around them. The frame has no work-items of its own, so some fetch twice.
__kernel void plate_halo(__global float *dst, __global const float *src, int rows, int cols, float alpha,
                         __local float *tile)
{
    int x = get_global_id(0), y = get_global_id(1), item_x = get_local_id(0), item_y = get_local_id(1);
    int width = get_local_size(0) + 2, height = get_local_size(1) + 2;
    for (int row = item_y; row < height; row += height - 2)
        for (int col = item_x; col < width; col += width - 2)
            tile[row * width + col] = cell(src, x - item_x - 1 + col, y - item_y - 1 + row, rows, cols);
    barrier(CLK_LOCAL_MEM_FENCE);

    int t = (item_y + 1) * width + item_x + 1;
    if (x < cols && y < rows)
        dst[y * cols + x] = plate_step(tile[t - width], tile[t + width], tile[t - 1], tile[t + 1], tile[t], alpha);
}

#define STRIP 8

// Several steps a launch, as in rod_steps: each step spoils one more ring of the
// tile. In two dimensions the halo soon outgrows the middle, so the tile is made
// larger than the group: a work-item owns STRIP cells, one below the other, and
// keeps them in registers.
__kernel void plate_steps(__global float *dst, __global const float *src, int rows, int cols, float alpha, int steps,
                          __local float *tile)
{
    int width = get_local_size(0), height = get_local_size(1) * STRIP;
    int col = get_local_id(0), top = get_local_id(1) * STRIP; // within the tile
    int x = (int)get_group_id(0) * (width - 2 * steps) - steps + col;
    int y = (int)get_group_id(1) * (height - 2 * steps) - steps + top;
    int west = x > 0 && col > 0 ? col - 1 : col;
    int east = x < cols - 1 && col < width - 1 ? col + 1 : col;

    float strip[STRIP];
#pragma unroll
    for (int r = 0; r < STRIP; r++)
        strip[r] = cell(src, x, y + r, rows, cols);

    for (int step = 0; step < steps; step++) {
#pragma unroll
        for (int r = 0; r < STRIP; r++)
            tile[(top + r) * width + col] = strip[r];
        barrier(CLK_LOCAL_MEM_FENCE);

        float north = tile[max(top - 1, 0) * width + col];
#pragma unroll
        for (int r = 0; r < STRIP; r++) {
            __local const float *row = tile + (top + r) * width;
            float here = strip[r];
            float south = r + 1 < STRIP ? strip[(r + 1) % STRIP] : tile[min(top + STRIP, height - 1) * width + col];
            strip[r] = plate_step(y + r > 0 ? north : here, y + r < rows - 1 ? south : here, row[west], row[east], here, alpha);
            north = here;
        }
        barrier(CLK_LOCAL_MEM_FENCE); // all have read the tile before anyone writes it again
    }

    if (col < steps || col >= width - steps || x >= cols)
        return;
#pragma unroll
    for (int r = 0; r < STRIP; r++)
        if (top + r >= steps && top + r < height - steps && y + r < rows)
            dst[(y + r) * cols + x] = strip[r];
}
