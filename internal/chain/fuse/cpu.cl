// A fused pass, shaped for a CPU.
//
// A work-item owns a block of the image, at most STRIP columns wide, and walks
// down it one row a step. There are no groups and no barriers. Within a step,
// each phase is a loop along the row, 16 pixels at a time, or one for each channel.
// It applies a window that reads sideways, and all that follows up to the next
// such window.
//
// What a later phase needs goes into a ring of a few rows in private memory. The
// rings together are small enough to stay in the cache, so the image crosses the
// memory bus once in each direction.

#define PITCH (STRIP + 2 * PADDING)
// A ring has one more row, which stays zero. Its name points at the block's first
// column, so that a loop may step left from there without leaving the array. It is
// shifted so that the loop that fills it, which starts left of the block, stores at
// aligned addresses.
#define RING(name, rows, shift) \
    float name##_memory[(rows + 1) * PITCH] __attribute__((aligned(64))) = {0}, *const name = name##_memory + PADDING + shift

// Where row y is, in any ring of so many rows. The channels share these offsets,
// so a loop needs few registers for addresses.
INLINE size_t ring_row(int rows, int y) { return (uint)(y + rows * 4 * LEAD) % rows * PITCH; }

// The offsets of the window's rows around row `centre`. If mend is set, those outside
// the image are replaced as the border rule says; their stand-ins are in the ring too.
INLINE void find_rows(size_t *found, int count, int rows, int centre, bool mend, int height) {
    UNROLLED(k, count) {
        const int y = centre + k - count / 2, from = mend ? border_index(y, height) : y;
        found[k] = mend && from < 0 ? rows * PITCH : ring_row(rows, from);
    }
}

// The window around 16 pixels, given their place in the ring's row 0.
INLINE const real *cut(real *window, const float *ring, const size_t *rows, int count, int radius) {
    const int side = 2 * radius + 1;
    UNROLLED(k, count * side) window[k] = load_real(ring + rows[k / side] + (k % side - radius));
    return window;
}

// Sets the columns of a row that are within radius outside the image, as the
// border rule says. A column that matters is never sent out of the row.
static void mend_columns(float *row, int radius, int left, int width) {
    if (left >= REACH && left + STRIP + REACH <= width) return;
    for (int k = 0; k < 2 * radius; k++) {
        const int x = k < radius ? k - radius : width + k - radius, from = border_index(x, width);
        if (x - left >= -REACH && x - left < STRIP + REACH)
            row[x - left] = from < 0 ? 0.0f : row[clamp(from - left, -REACH, STRIP + REACH - 1)];
    }
}

OUTLINED void fused_block(
    /* PARAMETERS */
    int width, int height, int left, int columns, int top, int bottom,
    int part_x, int part_y, int whole_width, int whole_height)
{
    /* SETUP */

    for (int y = top - 2 * LEAD; y < bottom; y++) {
        /* STEP */
    }
}

kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void fused(
    /* PARAMETERS */
    int width, int height, int rows,
    int part_x, int part_y, int whole_width, int whole_height, GROUP_RANGE)
{
    // The strips share the width evenly, in whole vectors.
    const int strips = NUM_GROUPS(0), share = (width + strips * LANES - 1) / (strips * LANES) * LANES;
    int2 block = (int2)((int)GROUP_ID(0), (int)GROUP_ID(1));
    /* SLICE */
    const int left = block.x * share, top = block.y * rows;
    if (left >= width) return;
    fused_block(
        /* ARGUMENTS */
        width, height, left, min(share, width - left), top, min(top + rows, height),
        part_x, part_y, whole_width, whole_height);
}
