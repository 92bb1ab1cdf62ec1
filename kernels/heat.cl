// Heat diffusion by the explicit finite-difference scheme (forward Euler):
// u <- u + alpha * (the sum of the neighbours - their number * u), on a row of cells
// (DIMENSIONS is 1, and rows is 1) or on a matrix (2).
//
// This file has the arithmetic, which every heat kernel does in the same order, and
// two kernels that take one step a launch. In both, a work-item owns a cell and a
// work-group a tile. They read and write the whole field for five operations a cell,
// so memory sets their pace. heat_gpu.cl and heat_cpu.cl take many steps for each
// pass over memory. The launcher defines the macro above the kernel that it wants.

#define PARAMETERS __global real *restrict dst, __global const real *restrict src, \
                   long rows, long cols, real alpha, int border

// Opposite neighbours are added first. The mirror image of a field then rounds
// exactly as the field does, which `extended` relies on.
#if DIMENSIONS == 1
#define STEP(u, west, east, north, south) ((u) + alpha * (((west) + (east)) - (real)2 * (u)))
#else
#define STEP(u, west, east, north, south) ((u) + alpha * (((north) + (south)) + ((west) + (east)) - (real)4 * (u)))
#endif

// A kernel that takes many steps must apply the border at each, and does so by
// computing cells outside the field like any others.
//
// A field that is repeated stays repeated, which is BORDER_WRAP. A field that is
// mirrored at its edges stays mirrored, so the cell past the rim always equals
// the one on it, which is BORDER_CLAMP. Both need only the right cells at the start.
INLINE long extended(long i, long n, int border)
{
    if (inside(i, n))
        return i;
    i = wrapped(i, border == BORDER_WRAP ? n : 2 * n);
    return i < n ? i : 2 * n - 1 - i;
}

// The other borders hold a line of cells at its first values, and nothing beyond
// that line matters: the zeros just outside the field, or the rim itself.
INLINE bool held(long i, long n, int border)
{
    return border == BORDER_ZERO ? i == -1 || i == n : border == BORDER_FIXED && (i == 0 || i == n - 1);
}

// The first value of cell i of a row, for any i.
INLINE real extended_cell(__global const real *row, long i, long n, int border)
{
    return border == BORDER_ZERO && !inside(i, n) ? 0 : row[extended(i, n, border)];
}

#if defined(NAIVE) || defined(LOCAL)
// A work-item owns a cell, and a work-group a tile of TILE_ROWS * TILE_COLS.
// Tiles are numbered along the rows, `across` to a row.
#define TILE_LEFT ((long)(GROUP_ID(0) % across) * TILE_COLS)
#define TILE_TOP ((long)(GROUP_ID(0) / across) * TILE_ROWS)

INLINE real cell(__global const real *src, long y, long x, long rows, long cols, int border)
{
    if (inside(y, rows) && inside(x, cols))
        return src[y * cols + x];
    return border == BORDER_ZERO ? 0 : src[border_index(y, rows, border) * cols + border_index(x, cols, border)];
}

INLINE bool on_fixed_rim(long y, long x, long rows, long cols, int border)
{
    return held(x, cols, border) || (DIMENSIONS == 2 && held(y, rows, border));
}
#endif

#ifdef NAIVE
// Each work-item reads its neighbours from global memory.
__kernel void heat_naive(PARAMETERS, uint across, GROUP_RANGE)
{
    long y = TILE_TOP + ITEM_IN_GROUP / TILE_COLS, x = TILE_LEFT + ITEM_IN_GROUP % TILE_COLS;
    if (y >= rows || x >= cols)
        return;
#define AT(down, right) cell(src, y + (down), x + (right), rows, cols, border)
    real u = AT(0, 0);
    dst[y * cols + x] = on_fixed_rim(y, x, rows, cols, border) ? u : STEP(u, AT(0, -1), AT(0, 1), AT(-1, 0), AT(1, 0));
}
#endif

#ifdef LOCAL
// The work-group first copies its tile, with a halo of one cell, into local
// memory. A cell is then fetched about once, not once for each neighbour.
#define HALO_ROWS (DIMENSIONS - 1)
#define PITCH (TILE_COLS + 2)
#define CELLS ((TILE_ROWS + 2 * HALO_ROWS) * PITCH)

__kernel void heat_local(PARAMETERS, uint across, GROUP_RANGE)
{
    __local real tile[CELLS];
    long top = TILE_TOP, left = TILE_LEFT;
    for (int k = ITEM_IN_GROUP; k < CELLS; k += TILE_ROWS * TILE_COLS)
        tile[k] = cell(src, top + k / PITCH - HALO_ROWS, left + k % PITCH - 1, rows, cols, border);
    barrier(CLK_LOCAL_MEM_FENCE);

    int r = ITEM_IN_GROUP / TILE_COLS, c = ITEM_IN_GROUP % TILE_COLS;
    long y = top + r, x = left + c;
    __local const real *u = tile + (r + HALO_ROWS) * PITCH + c + 1;
    if (y < rows && x < cols)
        dst[y * cols + x] = on_fixed_rim(y, x, rows, cols, border) ? *u : STEP(*u, u[-1], u[1], u[-PITCH], u[PITCH]);
}
#endif
