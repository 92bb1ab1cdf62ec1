// Heat diffusion on a CPU by temporal blocking with overlapped tiles (ghost zones):
// one launch takes many steps, and reads and writes main memory only once.
//
// A work-item owns a block of the field, shares nothing with its work-group, and works
// on copies of its rows that stay in the core's cache. Each step leaves one more cell
// out of date at each end of a copy, so a copy has a halo at least as wide as the
// number of steps.
//
//   WIDTH  the most cells in a copy, halos included: a multiple of 16

#if defined(LINES) || defined(RINGS)
// Copies lie one after another, with one vector of zeros before and after each
// for the neighbours of its ends.
#define PITCH (WIDTH + 16)
#define COPY(number) ((real *)memory + 16 + (number) * PITCH)
#define DECLARE_COPIES(count) wide memory[1 + (count) * PITCH / 16]

// Copies `length` cells of an extended row, from cell `left` on.
INLINE void read_cells(real *copy, __global const real *row, long left, int length, long cols, int border)
{
    for (int x = 0; x < length; x += 16) {
        if (left + x >= 0 && left + x + 16 <= cols) {
            *(wide *)(copy + x) = LOAD_WIDE(__global, row + left + x);
            continue;
        }
#pragma unroll 1
        for (int i = x; i < x + 16; i++)
            copy[i] = extended_cell(row, left + i, cols, border);
    }
}

INLINE void write_cells(__global real *to, const real *copy, int count)
{
    int x = 0;
    for (; x + 16 <= count; x += 16)
        STORE_WIDE(__global, to + x, LOAD_WIDE(__private, copy + x));
    for (; x < count; x++)
        to[x] = copy[x];
}

// Takes one step on the row u. The result replaces north, which nothing needs
// any more; in one dimension north is just a spare copy.
INLINE void step_cells(real *north, const real *u, const real *south, long left, int length,
                       long cols, real alpha, int border)
{
    for (int x = 0; x < length; x += 16) {
        wide here = *(const wide *)(u + x);
        *(wide *)(north + x) = STEP(here, LOAD_WIDE(__private, u + x - 1), LOAD_WIDE(__private, u + x + 1),
                                    *(wide *)(north + x), *(const wide *)(south + x));
    }
    if (border == BORDER_ZERO || border == BORDER_FIXED) {
        int outside = border == BORDER_ZERO;
        long west = -outside - left, east = cols - 1 + outside - left;
        if (inside(west, length))
            north[west] = u[west];
        if (inside(east, length))
            north[east] = u[east];
    }
}

INLINE void clear_cells(real *copy, int length)
{
    for (int x = -16; x < length + 16; x += 16)
        *(wide *)(copy + x) = 0;
}
#endif

#ifdef LINES
// One dimension: two copies take turns.
OUTLINED void heat_line(PARAMETERS, int steps, long first, int count)
{
    DECLARE_COPIES(2);
    int length = (count + 2 * steps + 15) / 16 * 16;
    clear_cells(COPY(0), length);
    clear_cells(COPY(1), length);
    read_cells(COPY(0), src, first - steps, length, cols, border);
    for (int step = 0; step < steps; step++)
        step_cells(COPY(1 - step % 2), COPY(step % 2), 0, first - steps, length, cols, alpha, border);
    write_cells(dst + first, COPY(steps % 2) + steps, count);
}

__kernel void heat_lines(PARAMETERS, int steps, int owned, GROUP_RANGE)
{
    long first = ITEM_IN_LAUNCH * owned;
    if (first < cols)
        heat_line(dst, src, rows, cols, alpha, border, steps, first, min(cols - first, (long)owned));
}
#endif

#ifdef RINGS
// Two dimensions: the work-item walks down its block, with the steps in the
// pipeline that heat_gpu.cl draws. Each step keeps two rows. Since a result
// replaces the older one, rows are never moved: only pointers are.
//
//   DEPTH  the most steps in a launch
OUTLINED void heat_block(PARAMETERS, int steps, long top, long bottom, long first, int count)
{
    DECLARE_COPIES(2 * DEPTH + 1);
    long left = first - steps;
    int length = (count + 2 * steps + 15) / 16 * 16;
    int north[DEPTH], centre[DEPTH], south = 2 * steps;
    for (int k = 0; k < steps; k++)
        north[k] = 2 * k, centre[k] = 2 * k + 1;
    for (int k = 0; k <= 2 * steps; k++)
        clear_cells(COPY(k), length);

    for (long y = top - steps; y < bottom + steps; y++) {
        if (border == BORDER_ZERO && !inside(y, rows))
            clear_cells(COPY(south), length);
        else
            read_cells(COPY(south), src + extended(y, rows, border) * cols, left, length, cols, border);

        for (int k = 0; k < steps; k++) {
            // The next rows of src and dst are a long way off, where the processor
            // would not look. Each step asks for a share of them.
            for (int x = k * (64 / sizeof(real)); x < length; x += steps * (64 / sizeof(real))) {
                PREFETCH(src + (y + 1) * cols + left + x);
                PREFETCH(dst + (y + 1 - steps) * cols + first + x);
            }
            // A step has nothing to do until two rows have reached it.
            int result = north[k];
            if (held(y - 1 - k, rows, border)) {
                for (int x = 0; x < length; x += 16)
                    *(wide *)(COPY(result) + x) = *(wide *)(COPY(centre[k]) + x);
            } else if (y - (top - steps) >= 2 * (k + 1)) {
                step_cells(COPY(result), COPY(centre[k]), COPY(south), left, length, cols, alpha, border);
            }
            north[k] = centre[k], centre[k] = south, south = result;
        }
        if (y - steps >= top)
            write_cells(dst + (y - steps) * cols + first, COPY(south) + steps, count);
    }
}

// Blocks of band * owned cells are numbered along the rows, `across` to a row.
__kernel void heat_rings(PARAMETERS, int steps, long across, long band, int owned, GROUP_RANGE)
{
    long top = ITEM_IN_LAUNCH / across * band, first = ITEM_IN_LAUNCH % across * owned;
    if (top < rows)
        heat_block(dst, src, rows, cols, alpha, border, steps, top, min(top + band, rows), first,
                   min(cols - first, (long)owned));
}
#endif
