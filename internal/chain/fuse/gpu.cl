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
// that a warp always touches different banks. PADDING cells at both ends stand
// for items beyond the strip; they stay zero.
#define PITCH (ITEMS + 2 * PADDING)
#define LINE (COLUMNS * PITCH)
#define ZERO_CELL 0

// The cell of the column that is offset columns past an item's first.
INLINE int cell_of(int item, int offset) {
    const uint column = offset + PADDING * COLUMNS;
    return column % COLUMNS * PITCH + column / COLUMNS + item;
}

INLINE void clear_padding(local float *lines, int count, int item) {
    for (int k = item; k < count * COLUMNS * 2 * PADDING; k += ITEMS) {
        const int cell = k % max(2 * PADDING, 1);
        lines[k / max(2 * PADDING, 1) * PITCH + (cell < PADDING ? cell : cell + ITEMS)] = 0.0f;
    }
}

// For each column in and around the strip, finds the cell that the border rule
// puts there. A column that matters is never sent out of the strip.
INLINE void map_columns(local int *cells, int item, int left, int width) {
    for (int k = item; k < LINE; k += ITEMS) {
        const int column = border_index(left + k - PADDING * COLUMNS, width);
        cells[k] = column < 0 ? ZERO_CELL : cell_of(0, clamp(column - left, 0, STRIP - 1));
    }
}

// Away from the edges, only the columns within radius of a neighbour are read.
INLINE void share(local float *line, const float *own, int item, int radius, bool edges) {
    EACH_COLUMN if (edges || i < radius || i >= COLUMNS - radius) line[cell_of(item, i)] = own[i];
}

// A ring holds a window's rows, oldest first, each COLUMNS + 2 * radius wide.
// This drops the oldest and returns the place for the next. The steps are
// unrolled, so that most of these moves are only a renaming of registers.
INLINE float *slide(float *ring, int rows, int radius) {
    const int span = COLUMNS + 2 * radius;
    UNROLLED(k, (rows - 1) * span) ring[k] = ring[k + span];
    return ring + (rows - 1) * span;
}

INLINE void take_own(float *row, const float *own) { EACH_COLUMN row[i] = own[i]; }

INLINE void take_shared(float *row, const float *own, local const float *line, int item, int radius) {
    take_own(row + radius, own);
    UNROLLED(k, radius) {
        row[k] = line[cell_of(item, k - radius)];
        row[radius + COLUMNS + k] = line[cell_of(item, COLUMNS + k)];
    }
}

// take_shared for an item whose windows cross the image's left or right edge.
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

// A weighted sum down the columns needs no ring where there is no edge to mend.
// Each new row is added to the rows - 1 sums that are under way, and the sums
// move up a place as they are added to, at no cost.
INLINE void accumulate(float *done, float *sums, const float *own, int rows, const float *weights) {
    EACH_COLUMN {
        done[i] = sums[i] + weights[rows - 1] * own[i];
        UNROLLED(k, rows - 2) sums[k * COLUMNS + i] = sums[(k + 1) * COLUMNS + i] + weights[rows - 2 - k] * own[i];
        sums[(rows - 2) * COLUMNS + i] = weights[0] * own[i];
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
