// Matrix transposition: dst[c][r] = src[r][c], where src has `rows` rows of `cols`
// elements. There is no arithmetic; the whole problem is that a walk along the
// rows of one matrix is a walk down the columns of the other, and memory is
// fast only along rows. Four kernels follow, from the plainest to the fastest:
//
//   NAIVE   A work-item owns one element. Its reads coalesce, but its writes do not.
//   LOCAL   The tiled transpose. A work-group owns a square tile, and turns it in
//           local memory that is padded against bank conflicts.
//   TILES   The same with aligned vector accesses, which is the GPU schedule.
//   BLOCKS  Cache blocking, which is the CPU schedule. A work-item owns a block.
//
// ELEMENT is an unsigned integer as large as an element. The launcher defines
// one of NAIVE, LOCAL, TILES and BLOCKS, with the parameters listed under it.

// Cuts src into tiles and returns the first column (x) and row (y) of the one
// with the given number. Tiles are numbered along the rows.
long2 tile_origin(uint number, long cols, int tile_rows, int tile_cols)
{
    uint across = (cols + tile_cols - 1) / tile_cols;
    return (long2)((long)(number % across) * tile_cols, (long)(number / across) * tile_rows);
}

#ifdef NAIVE
// A work-item moves one element, and a work-group a tile of its own shape.
// Neighbouring work-items read neighbouring addresses, but write a whole row of
// dst apart: each write is a memory transaction of its own, most of it wasted.
__kernel void transpose_naive(__global ELEMENT *restrict dst, __global const ELEMENT *restrict src,
                              long rows, long cols, GROUP_RANGE)
{
    long2 origin = tile_origin(GROUP_ID(0), cols, get_local_size(1), get_local_size(0));
    long row = origin.y + get_local_id(1), col = origin.x + get_local_id(0);
    if (row < rows && col < cols)
        dst[col * rows + row] = src[row * cols + col];
}
#endif

#ifdef LOCAL
// A work-group reads a square tile along its rows into local memory, and writes
// it out along the rows of dst. The walk down the columns now happens in local
// memory, which does not mind, as long as the work-items hit different banks:
// one element of padding puts each row's start in the next bank.
//
//   SIDE  the tile's side
__kernel void transpose_local(__global ELEMENT *restrict dst, __global const ELEMENT *restrict src,
                              long rows, long cols, GROUP_RANGE)
{
    __local ELEMENT tile[SIDE][SIDE + 1];
    long2 origin = tile_origin(GROUP_ID(0), cols, SIDE, SIDE);

    for (int r = get_local_id(1); r < SIDE; r += get_local_size(1))
        for (int c = get_local_id(0); c < SIDE; c += get_local_size(0))
            if (origin.y + r < rows && origin.x + c < cols)
                tile[r][c] = src[(origin.y + r) * cols + origin.x + c];

    barrier(CLK_LOCAL_MEM_FENCE);

    for (int c = get_local_id(1); c < SIDE; c += get_local_size(1))
        for (int r = get_local_id(0); r < SIDE; r += get_local_size(0))
            if (origin.y + r < rows && origin.x + c < cols)
                dst[(origin.x + c) * rows + origin.y + r] = tile[r][c];
}
#endif

#ifdef TILES
// The GPU schedule. A work-group still turns one tile in local memory, but its
// work-items move aligned vectors, and each asks for several before it uses the
// first, so that enough bytes are on their way to keep the memory busy.
//
// Rows of an odd length start anywhere, and the two sides cope differently.
//
// A row of src is read from the vector boundary before the tile to the one after
// it. The few elements too many land in the padding between the tile's rows.
//
// A write must not stray, and should not cover part of a sector, which the
// memory would have to read and merge. So the tile's top and bottom are ragged:
// each column starts up to SKEW rows early, just where its row of dst has a
// sector boundary. With sectors of 4 elements and rows % 4 == 1:
//
//                  column 0 1 2 3 4 5
//      origin.y - 3       . . . # . .       # written by this tile
//      origin.y - 2       . . # # . .       . written by the tile above
//      origin.y - 1       . # # # . #         or below, but read here too
//      origin.y           # # # # # #
//         ...             # # # # # #
//                         # # # . # #
//                         # # . . # #
//      last row           # . . . # .
//
//   TILE_ROWS, TILE_COLS  the tile's size; whole sectors and whole vectors
//   GROUP_SIZE            work-items in a work-group
//   BAND                  columns of tiles that are walked side by side
//   VECTOR, LANES         the type of one access, and the elements in it
//   SKEW                  a sector's elements less 1, or 0 if rows is a multiple
//   OVERHANG              LANES - 1, or 0 if cols is a multiple of LANES
//   PITCH                 from one row of the tile to the next: odd, for the
//                         banks' sake, and with room for both overhangs
#define READS_A_ROW (TILE_COLS / LANES + (OVERHANG > 0))
#define READS ((TILE_ROWS + SKEW) * READS_A_ROW)
#define READS_AN_ITEM ((READS + GROUP_SIZE - 1) / GROUP_SIZE)
#define IN_FLIGHT (READS_AN_ITEM < 10 ? READS_AN_ITEM : 10)
#define WRITES_A_COLUMN (TILE_ROWS / LANES)
#define WRITES (TILE_COLS * WRITES_A_COLUMN)

// A VECTOR is made of whole words, which every compiler loads in one piece.
// UNPACK stores its elements one by one, and PACK collects them again.
#if LANES == 1
#define UNPACK(vector, elements) (*(elements) = (vector))
#define PACK(elements) (*(elements))
#else
#define UNPACK(vector, elements) JOIN(vstore, LANES)(JOIN(as_, JOIN(ELEMENT, LANES))(vector), 0, elements)
#define PACK(elements) JOIN(as_, VECTOR)(JOIN(vload, LANES)(0, elements))
#endif

// Fills the tile from row `top` and column `left` on. Rows outside the matrix
// repeat the nearest one, and columns past its right edge run on into the next
// row: neither is ever written, and so the reads need no conditions.
void read_vectors(__local ELEMENT *tile, __global const ELEMENT *restrict src,
                  int rows, uint cols, int top, uint left, uint item)
{
    for (uint first = 0; first < READS; first += IN_FLIGHT * GROUP_SIZE) {
        VECTOR vectors[IN_FLIGHT];
        int places[IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            uint read = first + k * GROUP_SIZE + item;
            // A work-item with nothing left to read repeats an earlier read of
            // its own. A condition would make it wait for each read in turn.
            if (first + (k + 1) * GROUP_SIZE > READS && read >= READS)
                read = item;
            if (GROUP_SIZE > READS && read >= READS)
                return;
            uint r = read / READS_A_ROW, c = read % READS_A_ROW * LANES;
            ulong start = (ulong)(uint)clamp(top + (int)r, 0, rows - 1) * cols + (left + c);
            uint early = (uint)start & OVERHANG;
            vectors[k] = *(__global const VECTOR *)(src + (start & ~(ulong)OVERHANG));
            places[k] = r * PITCH + c - early;
        }
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++)
            UNPACK(vectors[k], tile + places[k]);
    }
}

// Does the same for the last tiles, where running on would leave the buffer.
void read_elements(__local ELEMENT *tile, __global const ELEMENT *restrict src,
                   int rows, uint cols, int top, uint left, uint item)
{
    for (uint read = item; read < (TILE_ROWS + SKEW) * TILE_COLS; read += GROUP_SIZE) {
        uint r = read / TILE_COLS, c = read % TILE_COLS;
        tile[r * PITCH + c] = src[(ulong)clamp(top + (int)r, 0, rows - 1) * cols + min(left + c, cols - 1)];
    }
}

// Returns the row of the tile at which the share of the given column of src starts.
uint ragged_top(uint col, uint rows)
{
    return SKEW - (col * rows & SKEW);
}

// Writes out a tile that lies wholly inside the matrix.
void write_vectors(__global ELEMENT *restrict dst, __local const ELEMENT *tile,
                   uint rows, uint top, uint left, uint item)
{
#pragma unroll 4
    for (uint first = 0; first < WRITES; first += GROUP_SIZE) {
        uint write = first + item;
        if (WRITES % GROUP_SIZE != 0 && write >= WRITES)
            return;
        uint c = write / WRITES_A_COLUMN;
        uint r = ragged_top(left + c, rows) + write % WRITES_A_COLUMN * LANES;
        ELEMENT elements[LANES];
#pragma unroll
        for (int i = 0; i < LANES; i++)
            elements[i] = tile[(r + i) * PITCH + c];
        *(__global VECTOR *)(dst + (ulong)(left + c) * rows + (top + r)) = PACK(elements);
    }
}

// Writes out a tile on the matrix's rim.
void write_elements(__global ELEMENT *restrict dst, __local const ELEMENT *tile,
                    int rows, uint cols, int top, uint left, uint item)
{
    for (uint write = item; write < TILE_ROWS * TILE_COLS; write += GROUP_SIZE) {
        uint c = write / TILE_ROWS, r = ragged_top(left + c, rows) + write % TILE_ROWS;
        int row = top + (int)r;
        if (left + c < cols && row >= 0 && row < rows)
            dst[(ulong)(left + c) * rows + row] = tile[r * PITCH + c];
    }
}

// Tiles are numbered down the columns of src, `down` to a column. Work-groups
// that run together then write long runs of dst, which memory rewards more than
// long reads, and find the rows that they share in the cache. A wider BAND trades
// some of that for longer reads.
//
// Rows and columns are counted in 32 bits, because 64-bit arithmetic would keep
// a GPU busier than the memory does. Only their product takes 64.
__kernel void transpose_tiles(__global ELEMENT *restrict dst, __global const ELEMENT *restrict src,
                              int rows, int cols, uint down, GROUP_RANGE)
{
    __local ELEMENT padded[OVERHANG + (TILE_ROWS + SKEW) * PITCH];
    __local ELEMENT *tile = padded + OVERHANG;
    uint item = get_local_id(1) * get_local_size(0) + get_local_id(0);

    uint number = GROUP_ID(0) / BAND;
    int top = (int)(number % down) * TILE_ROWS - SKEW;
    int left = (number / down * BAND + GROUP_ID(0) % BAND) * TILE_COLS;
    if (BAND > 1 && left >= cols)
        return;
    int bottom = top + SKEW + TILE_ROWS;

    // Only memory borrowed from the host can be off a vector boundary.
    bool aligned = ((size_t)dst | (size_t)src) % sizeof(VECTOR) == 0;
    long rows_left = max(rows - bottom, 0) + 1; // from the tile's last row on
    if (aligned && left + READS_A_ROW * LANES <= rows_left * cols)
        read_vectors(tile, src, rows, cols, top, left, item);
    else
        read_elements(tile, src, rows, cols, top, left, item);

    barrier(CLK_LOCAL_MEM_FENCE);

    if (aligned && top >= 0 && bottom <= rows && left + TILE_COLS <= cols)
        write_vectors(dst, tile, rows, top, left, item);
    else
        write_elements(dst, tile, rows, cols, top, left, item);
}
#endif

#ifdef BLOCKS
// The CPU schedule. A work-item owns a block that fits the core's cache, and
// turns it in squares of 16 × 16 held in vector registers. Work-items share
// nothing, so there is no local memory and no barrier.
//
//   ROW  a vector of 16 ELEMENTs
void turn_square(__global ELEMENT *restrict dst, __global const ELEMENT *restrict src, long rows, long cols)
{
    ROW square[16], next[16];
#pragma unroll
    for (int i = 0; i < 16; i++)
        square[i] = vload16(0, src + i * cols);

    // Dealing the 256 elements into the even ones and then the odd ones rotates
    // the 8 bits of each one's position by one. Four deals exchange the 4 bits
    // of the row with the 4 of the column.
#pragma unroll
    for (int deal = 0; deal < 4; deal++) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            next[i] = (ROW)(square[2 * i].even, square[2 * i + 1].even);
            next[i + 8] = (ROW)(square[2 * i].odd, square[2 * i + 1].odd);
        }
#pragma unroll
        for (int i = 0; i < 16; i++)
            square[i] = next[i];
    }

#pragma unroll
    for (int i = 0; i < 16; i++)
        vstore16(square[i], 0, dst + i * rows);
}

__kernel void transpose_blocks(__global ELEMENT *restrict dst, __global const ELEMENT *restrict src,
                               long rows, long cols, int block_rows, int block_cols, GROUP_RANGE)
{
    uint item = get_local_id(1) * get_local_size(0) + get_local_id(0);
    uint number = GROUP_ID(0) * get_local_size(0) * get_local_size(1) + item;
    long2 origin = tile_origin(number, cols, block_rows, block_cols);
    long bottom = min(origin.y + block_rows, rows), right = min(origin.x + block_cols, cols);

    // The inner loop follows the rows of dst: scattered writes cost more than scattered reads.
    for (long col = origin.x; col < right; col += 16) {
        for (long row = origin.y; row < bottom; row += 16) {
            if (row + 16 <= bottom && col + 16 <= right) {
                turn_square(dst + col * rows + row, src + row * cols + col, rows, cols);
                continue;
            }
            for (long c = col; c < min(col + 16, right); c++)
                for (long r = row; r < min(row + 16, bottom); r++)
                    dst[c * rows + r] = src[r * cols + c];
        }
    }
}
#endif
