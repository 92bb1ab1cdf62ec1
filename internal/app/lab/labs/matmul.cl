// The product of two n x n matrices: dst[row][col] is the sum over t of
// a[row][t] * b[t][col]. Every element is needed n times, so the kernels differ in
// how often they use one after loading it.

// Naive. A work-item owns an element: two loads from global memory for each product.
// Neighbours along dimension 0 read the same element of a, and adjacent ones of b.
__kernel void matmul_naive(__global float *dst, __global const float *a, __global const float *b, int n)
{
    int col = get_global_id(0), row = get_global_id(1);
    if (row >= n || col >= n)
        return;
    float sum = 0;
    for (int t = 0; t < n; t++)
        sum += a[row * n + t] * b[t * n + col];
    dst[row * n + col] = sum;
}

#define SIDE 16 // a work-group is SIDE x SIDE work-items

// Tiles that reach past the matrix are filled with zeros, which change no sum.
static float element(__global const float *matrix, int row, int col, int n)
{
    return row < n && col < n ? matrix[row * n + col] : 0;
}

// Local tiles. The work-group fetches a square of a and one of b, an element of each
// for each work-item, and every element is then used by SIDE work-items. A product
// still takes two loads, but from local memory.
__kernel void matmul_local(__global float *dst, __global const float *a, __global const float *b, int n)
{
    __local float a_tile[SIDE][SIDE], b_tile[SIDE][SIDE];
    int col = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int first = 0; first < n; first += SIDE) {
        a_tile[y][x] = element(a, row, first + x, n);
        b_tile[y][x] = element(b, first + y, col, n);
        barrier(CLK_LOCAL_MEM_FENCE); // the tiles are full
        for (int t = 0; t < SIDE; t++)
            sum += a_tile[y][t] * b_tile[t][x];
        barrier(CLK_LOCAL_MEM_FENCE); // and may now be overwritten
    }
    if (row < n && col < n)
        dst[row * n + col] = sum;
}

// From here on a work-item owns OWNED x OWNED elements, and a work-group TILE x TILE.
// A work-item's rows and columns lie SIDE apart, so that its neighbours still touch
// neighbouring addresses.
#ifndef OWNED
#define OWNED 8
#endif
#define TILE (SIDE * OWNED)

// An array stays in registers only if all its indices are constants.
#define EACH(i) _Pragma("unroll") for (int i = 0; i < OWNED; i++)
#define INLINE static inline __attribute__((always_inline))

// Adds the product of a TILE x SIDE and a SIDE x TILE tile to a work-item's sums.
INLINE void add_tiles(float sums[OWNED][OWNED], __local const float *a_tile, __local const float *b_tile)
{
    int x = get_local_id(0), y = get_local_id(1);
    for (int t = 0; t < SIDE; t++) {
        float from_a[OWNED], from_b[OWNED];
        EACH(i) from_a[i] = a_tile[(i * SIDE + y) * SIDE + t];
        EACH(j) from_b[j] = b_tile[t * TILE + j * SIDE + x];
        EACH(i) EACH(j) sums[i][j] += from_a[i] * from_b[j];
    }
}

INLINE void store_sums(__global float *dst, float sums[OWNED][OWNED], int row, int col, int n)
{
    EACH(i) EACH(j) {
        if (row + i * SIDE < n && col + j * SIDE < n)
            dst[(row + i * SIDE) * n + col + j * SIDE] = sums[i][j];
    }
}

// Register tiles. For each term a work-item loads 8 values from each local tile into
// registers, and makes all their products: 16 loads now feed 64 of them.
__kernel void matmul_registers(__global float *dst, __global const float *a, __global const float *b, int n)
{
    __local float a_tile[TILE * SIDE], b_tile[SIDE * TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int col = get_group_id(0) * TILE + x, row = get_group_id(1) * TILE + y;
    float sums[OWNED][OWNED] = {{0}};
    for (int first = 0; first < n; first += SIDE) {
        EACH(i) a_tile[(i * SIDE + y) * SIDE + x] = element(a, row + i * SIDE, first + x, n);
        EACH(j) b_tile[y * TILE + j * SIDE + x] = element(b, first + y, col + j * SIDE, n);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_tiles(sums, a_tile, b_tile);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store_sums(dst, sums, row, col, n);
}

// Every device has vload_half, even one that cannot compute with halves.
static float half_element(__global const half *matrix, int row, int col, int n)
{
    return row < n && col < n ? vload_half(row * n + col, matrix) : 0;
}

// Halves in memory. The factors take half the bytes, and are widened on their way
// into the tiles. The arithmetic is that of the kernel before.
__kernel void matmul_halves(__global float *dst, __global const half *a, __global const half *b, int n)
{
    __local float a_tile[TILE * SIDE], b_tile[SIDE * TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int col = get_group_id(0) * TILE + x, row = get_group_id(1) * TILE + y;
    float sums[OWNED][OWNED] = {{0}};
    for (int first = 0; first < n; first += SIDE) {
        EACH(i) a_tile[(i * SIDE + y) * SIDE + x] = half_element(a, row + i * SIDE, first + x, n);
        EACH(j) b_tile[y * TILE + j * SIDE + x] = half_element(b, first + y, col + j * SIDE, n);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_tiles(sums, a_tile, b_tile);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    store_sums(dst, sums, row, col, n);
}
