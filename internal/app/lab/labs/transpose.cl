// Transposition: dst[col][row] = src[row][col], where src has `rows` rows of
// `cols` elements. There is no arithmetic. The whole problem is that a walk along
// the rows of one matrix is a walk down the columns of the other, and memory is
// fast only along rows.

// The yardstick: a work-item moves one element to where it was. Neighbouring
// work-items read neighbouring addresses and write neighbouring addresses.
__kernel void transpose_nothing(__global float *dst, __global const float *src, int rows, int cols)
{
    int col = get_global_id(0), row = get_global_id(1);
    if (row < rows && col < cols)
        dst[row * cols + col] = src[row * cols + col];
}

// A work-item moves one element. Neighbouring work-items read neighbouring
// addresses, but write a whole row of dst apart: each write is a memory
// transaction of its own, most of it wasted.
__kernel void transpose_naive(__global float *dst, __global const float *src, int rows, int cols)
{
    int col = get_global_id(0), row = get_global_id(1);
    if (row < rows && col < cols)
        dst[col * rows + row] = src[row * cols + col];
}

// A work-group owns a tile of side × side elements. It is `side` work-items wide,
// has at most GROUP_SIZE in all, and takes the tile's rows a few at a time. It
// reads along the rows of src into local memory, where rows lie `pitch` elements
// apart, and writes along the rows of dst. The walk down the columns now happens
// in local memory.
void turn_tile(__global float *dst, __global const float *src, int rows, int cols,
               __local float *tile, int side, int pitch)
{
    int left = get_group_id(0) * side, top = get_group_id(1) * side;
    int x = get_local_id(0), height = min(side, GROUP_SIZE / side);

    for (int step = 0; step < side; step += height) {
        int y = step + get_local_id(1);
        if (top + y < rows && left + x < cols)
            tile[y * pitch + x] = src[(top + y) * cols + left + x];
    }

    barrier(CLK_LOCAL_MEM_FENCE); // each work-item goes on to read what others wrote

    for (int step = 0; step < side; step += height) {
        int y = step + get_local_id(1);
        if (left + y < cols && top + x < rows)
            dst[(left + y) * rows + top + x] = tile[x * pitch + y];
    }
}

// Local memory is cut into banks, usually 32, with consecutive floats in
// consecutive banks, and a bank serves one work-item at a time. With a pitch of 32
// a whole column lies in one bank, so the work-items that read it queue up. One
// unused element at the end of each row moves the next row on by a bank.
//
// The sides are constants, so that the compiler can unroll the loops.
#define KERNEL(NAME, SIDE, PITCH)                                                          \
    __kernel void NAME(__global float *dst, __global const float *src, int rows, int cols) \
    {                                                                                      \
        __local float tile[SIDE * (PITCH)];                                                \
        turn_tile(dst, src, rows, cols, tile, SIDE, PITCH);                                \
    }

KERNEL(transpose_tiled_8, 8, 8)
KERNEL(transpose_tiled_16, 16, 16)
KERNEL(transpose_tiled_32, 32, 32)
KERNEL(transpose_tiled_64, 64, 64)

KERNEL(transpose_padded_8, 8, 8 + 1)
KERNEL(transpose_padded_16, 16, 16 + 1)
KERNEL(transpose_padded_32, 32, 32 + 1)
KERNEL(transpose_padded_64, 64, 64 + 1)
