// A fused pass, shaped for a GPU.
//
// A work-group owns a strip of the image and walks down it, one row a step. A
// work-item owns COLUMNS neighbouring columns of the strip:
//
//     |HALO|               written                |HALO|
//     |item 0  |item 1  |item 2  |   ...    |item ITEMS-1|    row y + lead: loaded
//          :        :        :                    :
//     |        |        |        |   ...    |            |    row y: stored
//
// Each row is thus read and written in one coalesced sweep. A window finds the
// rows above and below in a ring in the work-item's registers, and the columns
// to each side in a line of local memory, where its neighbours have put them.
// So every value is computed once, except in the halo and in the few steps that
// fill the rings before the strip's first row.
//
// Most groups never come near the image's edges. They take a second copy of the
// loop, from which the compiler has dropped all the code for edges.

#define STRIP (ITEMS * COLUMNS)
#define EACH_COLUMN UNROLLED(i, COLUMNS)

// A line holds a row of the strip with the items' i-th columns side by side, so
// that a warp always touches different banks. For a wide window it holds vectors of
// 2 or 4 columns that way, and each moves in one instruction. PADDING items' worth
// of cells at both ends stand for items beyond the strip; they stay zero.
#define PITCH (ITEMS + 2 * PADDING)
#define LINE (COLUMNS * PITCH)
#define ZERO_CELL 0

// The cell of the column that is offset columns past the strip's first.
INLINE int cell_of(int offset, int vector) {
    const uint column = offset + PADDING * COLUMNS;
    return (column % COLUMNS / vector * PITCH + column / COLUMNS) * vector + column % vector;
}

INLINE void clear_padding(local float *lines, int count, int item, int vector) {
    const int side = max(PADDING * COLUMNS, 1);
    ROLLED for (int k = item; k < count * 2 * side; k += ITEMS) {
        const int offset = k % (2 * side) - side;
        lines[k / (2 * side) * LINE + cell_of(offset < 0 ? offset : STRIP + offset, vector)] = 0.0f;
    }
}

// For each column in and around the strip, finds the cell that the border rule
// puts there. A column that matters is never sent out of the strip.
INLINE void map_columns(local int *cells, int item, int left, int width) {
    for (int k = item; k < LINE; k += ITEMS) {
        const int column = border_index(left + k - PADDING * COLUMNS, width);
        cells[k] = column < 0 ? ZERO_CELL : cell_of(clamp(column - left, 0, STRIP - 1), 1);
    }
}

// Away from the edges, only the columns within radius of a neighbour are read.
INLINE void share(local float *line, const float *own, int item, int radius, int vector, bool edges) {
    EACH_COLUMN if (i % vector == 0 && (edges || i < radius || i + vector > COLUMNS - radius)) {
        local float *cell = line + item * vector + cell_of(i, vector);
        if (vector == 4) *(local float4 *)cell = (float4)(own[i], own[i + 1], own[i + 2], own[i + 3]);
        else if (vector == 2) *(local float2 *)cell = (float2)(own[i], own[i + 1]);
        else *cell = own[i];
    }
}

// Reads a column with its whole vector. The compiler makes one load of those that are alike.
INLINE float shared_column(local const float *line, int item, int offset, int vector) {
    const int lane = offset & (vector - 1);
    local const float *cell = line + item * vector + cell_of(offset - lane, vector);
    const float4 v = vector == 4 ? *(local const float4 *)cell : vector == 2 ? (*(local const float2 *)cell).xyxy : (float4)*cell;
    return lane == 0 ? v.x : lane == 1 ? v.y : lane == 2 ? v.z : v.w;
}

// A ring holds a window's rows, oldest first, each COLUMNS + 2 * radius wide.
// This drops the oldest and returns the place for the next. The steps are
// unrolled, so that most of these moves are only a renaming of registers.
// A window that keeps partial sums in place of its earlier rows needs no moves.
INLINE float *slide(float *ring, int rows, int radius, bool moves) {
    const int span = COLUMNS + 2 * radius;
    if (moves) UNROLLED(k, (rows - 1) * span) ring[k] = ring[k + span];
    return ring + (rows - 1) * span;
}

INLINE void take_own(float *row, const float *own) { EACH_COLUMN row[i] = own[i]; }

INLINE void take_shared(float *row, const float *own, local const float *line, int item, int radius, int vector) {
    take_own(row + radius, own);
    UNROLLED(k, radius) {
        row[k] = shared_column(line, item, k - radius, vector);
        row[radius + COLUMNS + k] = shared_column(line, item, COLUMNS + k, vector);
    }
}

// take_shared for an item whose windows cross the image's left or right edge. The line has no vectors.
INLINE void take_mapped(float *row, local const int *cells, local const float *line, int item, int radius) {
    UNROLLED(k, COLUMNS + 2 * radius) row[k] = line[cells[(item + PADDING) * COLUMNS + k - radius]];
}

// Replaces the rows of a ring that lie above or below the image by those that
// the border rule puts there, which are always in the ring too. Registers cannot
// be picked by a variable, so every row is asked whether it is the one.
INLINE void mend_rows(float *ring, int rows, int radius, int centre, int height) {
    const int span = COLUMNS + 2 * radius, first = centre - rows / 2;
    ROLLED for (int to = 0; to < rows; to++) {
        const int row = border_index(first + to, height), from = row < 0 ? -1 : row - first;
        if (row == first + to && row >= 0) continue;
        UNROLLED(k, span) {
            float v = 0.0f;
            UNROLLED(j, rows) v = j == from ? ring[j * span + k] : v;
            UNROLLED(j, rows) ring[j * span + k] = j == to ? v : ring[j * span + k];
        }
    }
}

// Which of a window's three rows the border rule puts above and below its centre. -1 stands for zeros.
INLINE int2 rows_around(int centre, int height, bool mends) {
    if (!mends || (centre != 0 && centre != height - 1)) return (int2)(0, 2);
    const int above = border_index(centre - 1, height), below = border_index(centre + 1, height);
    return (int2)(above < 0 ? -1 : above - centre + 1, below < 0 ? -1 : below - centre + 1);
}

// Keeps the compiler from putting a sum off until its first use, which would hold its terms in registers.
INLINE void compute_now(float *v) {
#if HAS_PTX && EAGER_SUMS
    __asm__ volatile("" : "+f"(*v));
#endif
}

// A weighted sum down the columns needs no ring where there is no edge to mend.
// Each new row is added to the rows - 1 sums that are under way, and the sums
// move up a place as they are added to, at no cost.
INLINE void accumulate(float *done, float *sums, const float *own, int rows, const float *weights) {
    EACH_COLUMN {
        done[i] = sums[i] + weights[rows - 1] * own[i];
        UNROLLED(k, rows - 2) sums[k * COLUMNS + i] = sums[(k + 1) * COLUMNS + i] + weights[rows - 2 - k] * own[i];
        sums[(rows - 2) * COLUMNS + i] = weights[0] * own[i];
        UNROLLED(k, rows - 1) compute_now(sums + k * COLUMNS + i);
    }
}

// The window around an item's i-th column.
INLINE const float *cut(float *window, const float *ring, int rows, int radius, int i) {
    const int side = 2 * radius + 1;
    UNROLLED(k, rows * side) window[k] = ring[k / side * (COLUMNS + 2 * radius) + k % side + i];
    return window;
}

// Which strip this group takes, and which block of rows. Groups start in the order
// of their numbers. Those at the edges are slower, so they come first: the outer
// strips, and then the last block of the others.
INLINE int2 own_block(GROUP_RANGE) {
    const uint strips = NUM_GROUPS(0), blocks = NUM_GROUPS(1), outer = min(strips, 2u);
    const uint n = GROUP_ID(1) * strips + GROUP_ID(0);
    if (n < outer * blocks) return (int2)(n % outer * (strips - 1), n / outer);
    const uint rest = n - outer * blocks, inner = strips - outer;
    return (int2)(1 + rest % inner, (rest / inner + blocks - 1) % blocks);
}

// NVIDIA's compiler ignores a cap on registers if it is told the group's size.
kernel
#if REGISTER_CAP == 0
__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
#endif
void fused(
    /* PARAMETERS */
    int width, int height, int rows,
    int part_x, int part_y, int whole_width, int whole_height, GROUP_RANGE)
{
    const int item = get_local_id(0);
    int2 block = own_block(group_range);
    /* SLICE */
    const int left = block.x * (STRIP - 2 * HALO) - HALO;
    const int x = left + item * COLUMNS;
    const int top = block.y * rows, bottom = min(top + rows, height);
    const bool reads = x < width + HALO;
    const bool writes = x >= left + HALO && x < left + STRIP - HALO && x < width;
    const int first = top - 2 * LEAD;

    /* SETUP */

#if INTERIOR_UNROLL > 0
    if (aligned && left >= 0 && left + STRIP <= width && first >= 0 && bottom + LEAD + AHEAD + INTERIOR_UNROLL <= height) {
        const bool edges = false;
        ROLLED for (int batch = first; batch < bottom; batch += INTERIOR_UNROLL) {
            UNROLLED(step, INTERIOR_UNROLL) {
                const int y = batch + step;
                /* STEP */
            }
        }
        return;
    }
#endif

    const bool edges = true;
    ROLLED for (int batch = first; batch < bottom; batch += UNROLL) {
        UNROLLED(step, UNROLL) {
            const int y = batch + step;
            /* STEP */
        }
    }
}
