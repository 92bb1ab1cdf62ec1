// The matrix product on a CPU, by cache blocking with packed panels and a register
// micro-kernel, as BLAS libraries do it. It follows matmul.cl.
//
// A work-item owns a block of dst, and shares nothing with its work-group. It works
// through the block in patches of 6 × 16 floats (6 × 64 with AVX-512), whose sums fill
// the vector registers. For each term, a patch reads a few vectors of b and 6 elements
// of a, and adds their outer product.
//
// Terms are taken a run at a time. One panel of b (a patch's columns) then stays in
// the L1 cache while the block's panels of a (a patch's rows) pass by from the L2
// cache. Both are packed in the order of their use, and padded with zeros:
//
//   a:  [run][panel][terms / 4][6 rows][4 terms]
//   b:  [run][panel][terms][PATCH_COLS]
//
// The last run may be shorter. The launcher cannot know PATCH_COLS, and makes
// `padded_n` and `block_cols` multiples of 64.
//
//   REAL_SIZE  sizeof(REAL)

#define PATCH_ROWS 6
#ifdef __AVX512F__ // 24 of 32 registers hold sums
#define PATCH_VECTORS 4
#define FLOAT_LANES 16
#define DOUBLE_LANES 8
#else // 12 of 16
#define PATCH_VECTORS 2
#define FLOAT_LANES 8
#define DOUBLE_LANES 4
#endif
#if REAL_SIZE == 4
#define LANES FLOAT_LANES
#else
#define LANES DOUBLE_LANES
#endif
#define PATCH_COLS (PATCH_VECTORS * LANES)
#define LINE (64 / REAL_SIZE) // elements in a cache line

typedef JOIN(REAL, LANES) vector;

// As LOAD16 and its kin, but as wide as one register, and asking for the second cache.
#if CLANG_FOR_CPU
typedef vector unaligned_vector __attribute__((aligned(REAL_SIZE)));
#define LOAD(at) (*(__global const unaligned_vector *)(at))
#define STORE(at, v) (*(__global unaligned_vector *)(at) = (v))
#define PREFETCH_L2(at) __builtin_prefetch((const void *)(size_t)(at), 0, 2)
#define SEPARATE static __attribute__((noinline, min_vector_width(512)))
#else
#define LOAD(at) JOIN(vload, LANES)(0, at)
#define STORE(at, v) JOIN(vstore, LANES)(v, 0, at)
#define PREFETCH_L2(at) (void)0
#define SEPARATE static
#endif

// A work-item packs one panel, all its runs. The slab's first element is a[start].
__kernel void matmul_pack_rows(__global REAL *restrict panels, __global const INPUT *restrict a,
                               long start, long line_stride, long term_stride, long m, long padded_m, int depth, GROUP_RANGE)
{
    long top = item_number(group_range) * PATCH_ROWS;
    if (top >= m)
        return;
    for (int run = 0; run < depth; run += RUN) {
        int count = min(RUN, depth - run), terms = (count + 3) & ~3;
        for (int i = 0; i < PATCH_ROWS; i++) {
            __global REAL *to = panels + run * padded_m + top * terms + i * 4;
            long from = start + (top + i) * line_stride + run * term_stride;
            int t = 0, present = top + i < m ? count : 0;
            ROLLED for (; term_stride == 1 && t + 4 <= present; t += 4)
                UNROLLED(j, 4) to[t * PATCH_ROWS + j] = READ(a, from + t + j);
            ROLLED for (; t < terms; t++)
                to[t / 4 * 4 * PATCH_ROWS + t % 4] = t < present ? READ(a, from + t * term_stride) : 0;
        }
    }
}

// A work-item packs 16 terms of `span` columns: few enough rows of b to be read side by side.
__kernel void matmul_pack_cols(__global REAL *restrict panels, __global const INPUT *restrict b,
                               long start, long line_stride, long term_stride, long n, long padded_n, int depth, long span,
                               GROUP_RANGE)
{
    long item = item_number(group_range), down = (depth + 15) / 16, from_col = item / down * span;
    int first = item % down * 16, run = first / RUN * RUN, terms = (min(RUN, depth - run) + 3) & ~3;
    for (long left = from_col; left < min(from_col + span, n); left += PATCH_COLS) {
        ROLLED for (int t = first; t < min(first + 16, run + terms); t++) {
            __global REAL *to = panels + run * padded_n + left * terms + (t - run) * PATCH_COLS;
            long from = start + t * term_stride + left * line_stride;
            if (line_stride == 1 && t < depth && left + PATCH_COLS <= n)
                UNROLLED(j, PATCH_COLS) to[j] = READ(b, from + j);
            else
                ROLLED for (int j = 0; j < PATCH_COLS; j++)
                    to[j] = t < depth && left + j < n ? READ(b, from + j * line_stride) : 0;
        }
    }
}

// Sets a patch, of which rows × cols lie inside dst, to the product of two panels, or adds that to it.
SEPARATE void multiply_patch(__global REAL *dst, long n, int rows, int cols, bool add,
                             __global const REAL *a, __global const REAL *b, int terms)
{
    vector sums[PATCH_ROWS][PATCH_VECTORS];
    UNROLLED(i, PATCH_ROWS) {
        UNROLLED(j, PATCH_VECTORS) sums[i][j] = 0;
        UNROLLED(j, PATCH_COLS / LINE) PREFETCH_L2(dst + i * n + j * LINE);
        PREFETCH_L2(dst + i * n + PATCH_COLS - 1);
    }
    ROLLED for (int t = 0; t < terms; t += 4, a += 4 * PATCH_ROWS, b += 4 * PATCH_COLS) {
        UNROLLED(term, 4) {
            vector row[PATCH_VECTORS];
            UNROLLED(j, PATCH_VECTORS) row[j] = LOAD(b + term * PATCH_COLS + j * LANES);
            UNROLLED(i, PATCH_ROWS) UNROLLED(j, PATCH_VECTORS) sums[i][j] += a[i * 4 + term] * row[j];
        }
    }

    if (rows == PATCH_ROWS && cols == PATCH_COLS) {
        if (add)
            UNROLLED(i, PATCH_ROWS) UNROLLED(j, PATCH_VECTORS) sums[i][j] += LOAD(dst + i * n + j * LANES);
        UNROLLED(i, PATCH_ROWS) UNROLLED(j, PATCH_VECTORS) STORE(dst + i * n + j * LANES, sums[i][j]);
        return;
    }
    union { vector vectors[PATCH_VECTORS]; REAL elements[PATCH_COLS]; } edge[PATCH_ROWS];
    UNROLLED(i, PATCH_ROWS) UNROLLED(j, PATCH_VECTORS) edge[i].vectors[j] = sums[i][j];
    ROLLED for (int i = 0; i < rows; i++)
        ROLLED for (int j = 0; j < cols; j++)
            dst[i * n + j] = edge[i].elements[j] + (add ? dst[i * n + j] : 0);
}

// Blocks are numbered down the columns, so that those that run together share their part of b.
__kernel void matmul_blocks(__global REAL *restrict dst, __global const REAL *restrict a, __global const REAL *restrict b,
                            long m, long n, long padded_m, long padded_n, int depth, int block_rows, int block_cols, GROUP_RANGE)
{
    long down = (m + block_rows - 1) / block_rows;
    long top = item_number(group_range) % down * block_rows, bottom = min(top + block_rows, m);
    long left = item_number(group_range) / down * block_cols, right = min(left + block_cols, n);
    for (int run = 0; run < depth; run += RUN) {
        int terms = (min(RUN, depth - run) + 3) & ~3;
        int share = min(terms * PATCH_COLS / LINE / (block_rows / PATCH_ROWS) + 1, 64);
        for (long col = left; col < right; col += PATCH_COLS) {
            __global const REAL *panel = b + run * padded_n + col * terms, *ahead = panel + terms * PATCH_COLS;
            for (long row = top; row < bottom; row += PATCH_ROWS) {
                // Each patch asks for its share of the next panel of b.
                ROLLED for (int i = 0; i < share; i++, ahead += LINE)
                    PREFETCH_L2(ahead);
                multiply_patch(dst + row * n + col, n, min(m - row, (long)PATCH_ROWS), min(n - col, (long)PATCH_COLS),
                               run > 0, a + run * padded_m + row * terms, panel, terms);
            }
        }
    }
}
