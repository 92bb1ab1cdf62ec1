// Heat diffusion on a GPU by temporal blocking with overlapped tiles (ghost zones):
// one launch takes many steps, and reads and writes global memory only once.
//
// A work-group owns a run of a vector, or a strip of a matrix. A work-item keeps a few
// neighbouring cells in its registers, and only the two at its edges pass through
// local memory. Work-groups cannot exchange cells during a launch, so each step leaves
// one more cell out of date at each end of a group's part. A group therefore starts
// with a halo as wide as the number of steps, and writes only what lies between.
//
// A small work-group takes fewer steps a launch, since its halos would fill it. Under
// 4 work-items the launcher uses the naive kernel.
//
//   ITEMS  work-items in a work-group

#define WEST 0
#define EAST 1

#ifdef RUNS
// One dimension. A work-group owns a run of the row, and a work-item 8 cells.
// halo is a multiple of 8. The edges have two places that take turns, so that
// one barrier a step is enough.
__kernel void heat_runs(PARAMETERS, int steps, int halo, GROUP_RANGE)
{
    __local real edges[2][2][ITEMS];
    int item = ITEM_IN_GROUP, before = max(item - 1, 0), after = min(item + 1, ITEMS - 1);
    long x = (long)GROUP_ID(0) * (8 * ITEMS - 2 * halo) - halo + 8 * item;
    bool in_quads = x >= 0 && x + 8 <= cols && ((size_t)dst | (size_t)src) % sizeof(real4) == 0;

    real u[8];
    if (in_quads)
        UNROLLED(i, 2) load_quad(u + 4 * i, src + x + 4 * i);
    else
        UNROLLED(i, 8) u[i] = extended_cell(src, x + i, cols, border);
    uint holds = 0;
    if (x <= 0 || x + 8 >= cols)
        UNROLLED(i, 8) holds |= (uint)held(x + i, cols, border) << i;

    for (int step = 0; step < steps; step++) {
        edges[step & 1][WEST][item] = u[0];
        edges[step & 1][EAST][item] = u[7];
        barrier(CLK_LOCAL_MEM_FENCE);
        real old[10];
        old[0] = edges[step & 1][EAST][before];
        old[9] = edges[step & 1][WEST][after];
        UNROLLED(i, 8) old[i + 1] = u[i];
        UNROLLED(i, 8) u[i] = holds >> i & 1 ? u[i] : STEP(u[i], old[i], old[i + 2], 0, 0);
    }

    if (8 * item < halo || 8 * item >= 8 * ITEMS - halo)
        return;
    if (in_quads)
        UNROLLED(i, 2) store_quad(dst + x + 4 * i, u + 4 * i);
    else
        UNROLLED(i, 8) if (x + i < cols) dst[x + i] = u[i];
}
#endif

#ifdef STRIPS
// Two dimensions. A work-group owns a band of a strip of columns, and walks down
// it, so that each row is read and written once. A work-item owns 4 columns. The
// time steps form a pipeline (a wavefront), each a row behind the last. One tick of
// the pipeline reads a row, advances every step by a row, and writes a row:
//
//                 step 0     step 1     step 2
//     row y - 4                         north
//     row y - 3              north      centre  -> written
//     row y - 2   north      centre  -> south
//     row y - 1   centre  -> south
//     row y       south <- read
//
// A step keeps two rows in registers, and gets the third from the step before.
// Only its centre row needs cells of other work-items, and that row is a tick
// old. So one barrier a tick serves all the steps.
//
//   DEPTH   steps in the pipeline, at most 31
//   HALO    DEPTH, rounded up to whole work-items
//   HOLDS   whether some cells keep their values: for the border's sake, or in
//           the spare steps of a launch that takes fewer than DEPTH
//   QUADS   whether rows are made of whole quads; ALIGNED, whether those are
//           sure to lie at multiples of their size
//   AHEAD   rows that are asked for before they are needed
//   UNROLL  ticks in the loop's body, an even number. Within the body, the moves
//           from south to centre to north are only a renaming of registers

#define ROW_START(y) ((ulong)(uint)(y) * (uint)cols)

// Walks down the rows of the extended field without a division.
typedef struct { int row, direction; } walker;

INLINE walker walker_at(int y, int rows, int border)
{
    bool mirrored = border != BORDER_WRAP && wrapped(y, 2L * rows) >= rows;
    walker w = {(int)extended(y, rows, border), mirrored ? -1 : 1};
    return w;
}

INLINE walker walk(walker w, int rows, int border)
{
    int next = w.row + w.direction;
    bool leaves = (uint)next >= (uint)rows;
    w.row = !leaves ? next : border == BORDER_WRAP ? 0 : w.row;
    w.direction = leaves && border != BORDER_WRAP ? -w.direction : w.direction;
    return w;
}

// No choice is left to run time here: a condition would make the work-item wait
// for a row when it asks for it, and not when it needs it.
INLINE void read_row(real *to, __global const real *row, const uint *columns)
{
    if (QUADS && ALIGNED)
        load_quad(to, row + min(columns[0], columns[3]));
    else
        UNROLLED(i, 4) to[i] = row[QUADS ? min(columns[0], columns[3]) + i : columns[i]];
}

INLINE void write_row(__global real *to, const real *cells, int room)
{
    if (QUADS && ALIGNED)
        store_quad(to, cells);
    else
        UNROLLED(i, 4) if (QUADS || i < room) to[i] = cells[i];
}

// Rows and columns are counted in 32 bits. Strips are numbered first, `across` to a band.
// The pointers are not restrict, which would let the compiler start the reads of
// all the unrolled ticks at once, at a cost in registers.
__kernel void heat_strips(__global real *dst, __global const real *src,
                          int rows, int cols, real alpha, int border, int steps, uint across, int band, GROUP_RANGE)
{
    __local real edges[2][DEPTH][2][ITEMS];
    int item = ITEM_IN_GROUP, before = max(item - 1, 0), after = min(item + 1, ITEMS - 1);
    int x = (int)(GROUP_ID(0) % across) * (4 * ITEMS - 2 * HALO) - HALO + 4 * item;
    int top = (int)(GROUP_ID(0) / across) * band, bottom = min(top + band, rows);
    bool writes = 4 * item >= HALO && 4 * item < 4 * ITEMS - HALO && x < cols;

    // Work-items past the halo of the last strip all read the first columns.
    bool idle = x >= cols + HALO;
    uint columns[4];
    bool held_columns[4];
    UNROLLED(i, 4) {
        columns[i] = idle ? min(i, cols - 1) : (int)extended(x + i, cols, border);
        held_columns[i] = held(x + i, cols, border);
    }
    bool backwards = QUADS && columns[0] > columns[3]; // a mirrored quad
    uint held_rows = 0, spare_steps = ~0u << steps;    // bit k speaks for step k

    real north[DEPTH][4], centre[DEPTH][4], ahead[AHEAD][4];
    UNROLLED(k, DEPTH) {
        UNROLLED(i, 4) north[k][i] = centre[k][i] = 0;
        edges[0][k][WEST][item] = edges[0][k][EAST][item] = 0;
    }
    walker reader = walker_at(top - DEPTH, rows, border);
    UNROLLED(k, AHEAD) {
        read_row(ahead[k], src + ROW_START(reader.row), columns);
        reader = walk(reader, rows, border);
    }

    for (int batch = top - DEPTH; batch < bottom + DEPTH; batch += UNROLL) {
        UNROLLED(tick, UNROLL) {
            int y = batch + tick, now = tick % 2;
            real4 arrived = (real4)(ahead[0][0], ahead[0][1], ahead[0][2], ahead[0][3]);
            if (backwards)
                arrived = (real4)(arrived.w, arrived.z, arrived.y, arrived.x);
            real south[4] = {arrived.x, arrived.y, arrived.z, arrived.w};
            UNROLLED(k, AHEAD - 1) UNROLLED(i, 4) ahead[k][i] = ahead[k + 1][i];
            read_row(ahead[AHEAD - 1], src + ROW_START(reader.row), columns);
            reader = walk(reader, rows, border);
            if (HOLDS) {
                bool zeros = border == BORDER_ZERO, zero_row = zeros && (uint)y >= (uint)rows;
                UNROLLED(i, 4) south[i] = zero_row || (zeros && held_columns[i]) ? 0 : south[i];
                held_rows = held_rows << 1 | held(y - 1, rows, border);
            }
            barrier(CLK_LOCAL_MEM_FENCE);

            // A step's edges are asked for one step early, to hide the wait for them.
            real west = edges[now][0][EAST][before], east = edges[now][0][WEST][after];
            UNROLLED(k, DEPTH) {
                real u[6] = {west, centre[k][0], centre[k][1], centre[k][2], centre[k][3], east};
                if (k + 1 < DEPTH)
                    west = edges[now][k + 1][EAST][before], east = edges[now][k + 1][WEST][after];
                edges[1 - now][k][WEST][item] = south[0];
                edges[1 - now][k][EAST][item] = south[3];
                UNROLLED(i, 4) {
                    real next = STEP(u[i + 1], u[i], u[i + 2], north[k][i], south[i]);
                    bool keeps = HOLDS && (((held_rows | spare_steps) >> k & 1) | held_columns[i]);
                    north[k][i] = u[i + 1];
                    centre[k][i] = south[i];
                    south[i] = keeps ? u[i + 1] : next;
                }
            }

            if (writes && y - DEPTH >= top && y - DEPTH < bottom)
                write_row(dst + ROW_START(y - DEPTH) + x, south, cols - x);
        }
    }
}
#endif
