// The matrix product on a GPU's ordinary arithmetic units, by register blocking (also
// called two-dimensional register tiling). It follows matmul.cl and matmul_ring.cl.
//
// A work-group owns a tile of dst, 128 × 128 in float32 by default. A work-item owns
// ITEM_ROWS × ITEM_COLS of its elements, and keeps their sums in registers. For each
// term t it reads its part of column t of a and of row t of b from local memory, and
// adds their outer product to its sums. At 16 × 8, six vector loads thus feed 128
// multiplications.
//
// A work-item's elements are not one block. Its vectors lie a work-group's width
// apart, so that neighbouring work-items read neighbouring vectors, which lie in
// different banks of local memory. Here a group of 4 × 3 work-items takes two vectors
// of each factor. The digits say which x or y reads a vector, and each # is a square
// of LANES × LANES sums that belongs to the work-item with x = 1 and y = 0:
//
//                       row t of b
//                     0 1 2 3 0 1 2 3
//                   +-----------------+
//                0  | . # . . . # . . |
//                1  | . . . . . . . . |
//      column t  2  | . . . . . . . . |   the group's tile of dst
//        of a    0  | . # . . . # . . |
//                1  | . . . . . . . . |
//                2  | . . . . . . . . |
//                   +-----------------+
//
// To make those reads contiguous, matmul_pack stores a transposed. A stage in local
// memory holds STEP columns of a, and then the STEP matching rows of b:
//
//      | a: column t | column t+1 | ... | b: row t | row t+1 | ... |
//       <-TILE_ROWS->                    <-TILE_COLS->
//
//   LANES                 elements in a vector
//   ITEM_ROWS, ITEM_COLS  multiples of LANES

#define ROW_VECTORS (ITEM_ROWS / LANES)
#define COL_VECTORS (ITEM_COLS / LANES)

#if LANES == 4
#define EACH_LANE(f) (vector)(f(0), f(1), f(2), f(3))
#define LANE(v, i) ((i) == 0 ? (v).x : (i) == 1 ? (v).y : (i) == 2 ? (v).z : (v).w)
#else
#define EACH_LANE(f) (vector)(f(0), f(1))
#define LANE(v, i) ((i) == 0 ? (v).x : (v).y)
#endif

// Packs a factor into panels of `width` lines (rows of a, or columns of b). A work-item
// writes one vector, and 256 of them a patch of 16 terms by 16 vectors. They walk the
// patch in the order in which the factor is stored, so that their reads coalesce.
__kernel void matmul_pack(__global vector *restrict panels, __global const INPUT *restrict src, long start, long lines,
                          long line_stride, long term_stride, int depth, int steps, int width, int panel_count, GROUP_RANGE)
{
    const factor f = {src + start, lines, line_stride, term_stride, depth};
    long item = item_number(group_range);
    uint patch = item / 256, fast = item % 16, slow = item / 16 % 16;
    uint terms = steps * STEP, patches = (terms + 15) / 16, per_panel = width / LANES;
    uint term = patch % patches * 16 + (term_stride == 1 ? fast : slow);
    long place = (long)(patch / patches) * 16 + (term_stride == 1 ? slow : fast), panel = place / per_panel;
    if (term >= terms || panel >= panel_count)
        return;
#define ELEMENT(i) is_inside(f, place * LANES + i, term) ? READ(f.elements, index_of(f, place * LANES + i, term)) : 0
    panels[(panel * terms + term) * per_panel + (place - panel * per_panel)] = EACH_LANE(ELEMENT);
}

// Returns a work-item's column (x) and row (y) in its group. This is warp tiling:
// the 32 work-items of a warp are arranged 8 across and 4 down, and each four of them
// as a square, so that the warp loads as few different vectors of a and b as it can.
INLINE int2 item_position(int item)
{
#if GROUP_X % 8 == 0 && GROUP_Y % 4 == 0
    int warp = item / 32;
    return (int2)(warp % (GROUP_X / 8) * 8 + (item & 1) + (item >> 1 & 6),
                  warp / (GROUP_X / 8) * 4 + (item >> 1 & 1) + (item >> 3 & 2));
#else
    return (int2)(item % GROUP_X, item / GROUP_X);
#endif
}

// What a work-item needs of one term.
typedef struct { vector a[ROW_VECTORS], b[COL_VECTORS]; } fragment;

INLINE void load_fragment(fragment *f, __local const vector *stage, int2 at, int term)
{
    UNROLLED(i, ROW_VECTORS) f->a[i] = stage[(term * ROW_VECTORS + i) * GROUP_Y + at.y];
    UNROLLED(j, COL_VECTORS) f->b[j] = stage[A_VECTORS + (term * COL_VECTORS + j) * GROUP_X + at.x];
}

INLINE void add_term(REAL sums[ITEM_ROWS][ITEM_COLS], const fragment *f)
{
    UNROLLED(i, ITEM_ROWS) UNROLLED(across, ITEM_COLS) {
        // Rows alternate in direction, so each product shares an operand with the one before.
        int j = i % 2 ? ITEM_COLS - 1 - across : across;
        sums[i][j] += LANE(f->a[i / LANES], i % LANES) * LANE(f->b[j / LANES], j % LANES);
    }
}

// A step's terms, written out: a compiler may decline to unroll so long a loop.
// Loads run a term ahead of the arithmetic, even into the next stage.
#define TERMS_1(term)                                                \
    if (term == STEP - 1)                                            \
        turn_ring(&r, &c, stages);                                   \
    load_fragment(&next, stages + r.reading, at, (term + 1) % STEP); \
    add_term(sums, &now);                                            \
    now = next;
#define TERMS_2(term) TERMS_1(term) TERMS_1(term + 1)
#define TERMS_4(term) TERMS_2(term) TERMS_2(term + 2)
#define TERMS_8(term) TERMS_4(term) TERMS_4(term + 4)
#define TERMS_16(term) TERMS_8(term) TERMS_8(term + 8)

__kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1)))
void matmul_tiles(__global REAL *restrict dst, __global const vector *restrict a, __global const vector *restrict b,
                  long m, long n, int steps, uint down, uint across, GROUP_RANGE)
{
    __local vector stages[STAGES * STAGE_VECTORS];
    int item = get_local_id(1) * GROUP_X + get_local_id(0);
    int2 at = item_position(item);
    uint2 tile = tile_position(down, across, group_range);
    ring r;
    copier c = {0};
    open_ring(&r, &c, stages, a, b, tile, steps, item);

    // The totals are touched once a run. Being volatile keeps them in cached
    // memory, and so leaves the registers to the sums. The gaps keep the compiler
    // from moving them as vectors, which would tie the sums to register banks
    // that clash with those of a and b.
    volatile struct { REAL value, gap; } totals[ITEM_ROWS * ITEM_COLS];
    UNROLLED(i, ITEM_ROWS * ITEM_COLS) totals[i].value = 0;

    fragment now, next;
    load_fragment(&now, stages + r.reading, at, 0);
    ROLLED for (int left = steps; left > 0; left -= RUN / STEP) {
        REAL sums[ITEM_ROWS][ITEM_COLS];
        UNROLLED(i, ITEM_ROWS) UNROLLED(j, ITEM_COLS) sums[i][j] = 0;

        ROLLED for (int step = min(left, RUN / STEP); step > 0; step--) {
            fetch_step(&r, &c, stages);
            JOIN(TERMS_, STEP)(0)
        }
        UNROLLED(i, ITEM_ROWS) UNROLLED(j, ITEM_COLS) sums[i][j] += totals[i * ITEM_COLS + j].value;
        UNROLLED(i, ITEM_ROWS) UNROLLED(j, ITEM_COLS) totals[i * ITEM_COLS + j].value = sums[i][j];
    }
    wait_for_all_copies(&c);

    ROLLED for (int v = 0; v < ITEM_ROWS * COL_VECTORS; v++) {
        int i = v / COL_VECTORS, j = v % COL_VECTORS;
        long row = (long)tile.y * TILE_ROWS + (i / LANES * GROUP_Y + at.y) * LANES + i % LANES;
        long col = (long)tile.x * TILE_COLS + (j * GROUP_X + at.x) * LANES;
        __global REAL *out = dst + row * n + col;
#define TOTAL(lane) totals[v * LANES + lane].value
        vector total = EACH_LANE(TOTAL);
        if (row < m && col + LANES <= n && (size_t)out % sizeof(vector) == 0)
            *(__global vector *)out = total;
        else if (row < m)
            UNROLLED(lane, LANES)
                if (col + lane < n)
                    out[lane] = LANE(total, lane);
    }
}
