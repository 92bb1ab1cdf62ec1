// Thin matrix products and batches on a CPU. It follows matmul_thin.cl.
//
// A work-item owns a block of one slice of the result. It reads the larger factor once, as
// a few sequential streams that the prefetcher can follow, in vectors of 16 elements.
//
//   REAL_SIZE  sizeof(REAL)

typedef JOIN(REAL, 16) wide;

#ifdef HALVES
#define READ_WIDE(at) vload_half16(0, (__global const half *)(at))
#else
#define READ_WIDE(at) LOAD_AS(REAL, at)
#endif
#define LOAD_AS(type, at) LOAD16(__global, type, at)
#define STORE_AS(type, at, v) STORE16(__global, type, at, v)

// The work-item's slice, and the corner of its block of `rows` × `cols`.
#define FIND_BLOCK(rows, cols) \
    const long across = (n + (cols) - 1) / (cols), down = (m + (rows) - 1) / (rows), band = item_number(group_range) / across; \
    const long left = item_number(group_range) % across * (cols), top = band % down * (rows); \
    if (band / down >= count * slices) \
        return; \
    slice s = SLICE(band / down); \
    s.a += top * s.in_a.line, s.b += left * s.in_b.line

INLINE REAL sum_lanes(wide v)
{
    const JOIN(REAL, 4) four = (v.lo.lo + v.lo.hi) + (v.hi.lo + v.hi.hi);
    return (four.x + four.z) + (four.y + four.w);
}

// A matrix by a vector, where the terms of both are neighbours in memory. Four rows share
// each load of the vector. They lie a quarter of the block apart, so that each stream runs on
// from one row into the next.
OUTLINED void dot_rows(const slice *s, __global REAL *dst, int rows)
{
    const int quarter = (rows + 3) / 4, terms = s->terms;
    for (int r = 0; r < quarter; r++) {
        __global const INPUT *row[4];
        wide sums[4];
        REAL rest[4];
        UNROLLED(i, 4) row[i] = s->a + min(r + i * quarter, rows - 1) * s->in_a.line, sums[i] = 0, rest[i] = 0;
        int t = 0;
        for (; t + 16 <= terms; t += 16) {
            const wide v = READ_WIDE(s->b + t);
            UNROLLED(i, 4) {
                PREFETCH(row[i] + t + 128);
                sums[i] += READ_WIDE(row[i] + t) * v;
            }
        }
        ROLLED for (; t < terms; t++)
            UNROLLED(i, 4) rest[i] += READ(row[i], t) * READ(s->b, t);
        UNROLLED(i, 4) dst[min(r + i * quarter, rows - 1)] = sum_lanes(sums[i]) + rest[i];
    }
}

__kernel void matmul_dots(PRODUCT_PARAMETERS, int rows, GROUP_RANGE)
{
    FIND_BLOCK(rows, 1);
    dot_rows(&s, s.dst + top, min(m - top, (long)rows));
}

// A matrix whose lines are neighbours in memory, by a vector. The block's sums stay in the
// cache, and take eight terms at a time.
OUTLINED void add_columns(const slice *s, __global REAL *dst, int lines)
{
    for (int i = 0; i < lines; i++)
        dst[i] = 0;
    const long stride = s->in_a.term;
    for (int t = 0; t < s->terms; t += 8) {
        const int terms = min(s->terms - t, 8);
        __global const INPUT *a = s->a + t * stride;
        REAL v[8];
        UNROLLED(j, 8) v[j] = j < terms ? READ(s->b, (t + j) * s->in_b.term) : 0;
        int i = 0;
        for (; terms == 8 && i + 16 <= lines; i += 16) {
            wide sum = 0;
            UNROLLED(j, 8) sum += READ_WIDE(a + j * stride + i) * v[j];
            STORE_AS(REAL, dst + i, LOAD_AS(REAL, dst + i) + sum);
        }
        ROLLED for (; i < lines; i++) {
            REAL sum = 0;
            UNROLLED(j, 8) sum += j < terms ? READ(a, j * stride + i) * v[j] : 0;
            dst[i] += sum;
        }
    }
}

__kernel void matmul_columns(PRODUCT_PARAMETERS, int lines, GROUP_RANGE)
{
    FIND_BLOCK(lines, 1);
    add_columns(&s, s.dst + top, min(m - top, (long)lines));
}

// Matrices of a few elements fill no vector. A work-item multiplies so many pairs of them, in plain loops.
OUTLINED void multiply_small(slice s, int products, int m, int n)
{
    for (int i = 0; i < products; i++, s.a += s.in_a.matrix, s.b += s.in_b.matrix)
        for (int row = 0; row < m; row++)
            for (int col = 0; col < n; col++) {
                REAL sum = 0;
                ROLLED for (int t = 0; t < s.terms; t++)
                    sum += READ(s.a, row * s.in_a.line + t * s.in_a.term) * READ(s.b, col * s.in_b.line + t * s.in_b.term);
                *s.dst++ = sum;
            }
}

__kernel void matmul_small(PRODUCT_PARAMETERS, int products, GROUP_RANGE)
{
    const long first = item_number(group_range) * products;
    if (first < count)
        multiply_small(SLICE(first), min(count - first, (long)products), m, n);
}

// Any other product goes in patches of PATCH_ROWS × 16, as in matmul_cpu.cl. Only a panel of b,
// `step` terms of 16 columns, is copied, to the stack. The elements of a are read one by one.
#define PATCH_ROWS (24 / REAL_SIZE)
#define MOST_STEP 128

typedef union {
    wide all;
    REAL lane[16];
} lanes;

INLINE void copy_panel(lanes *panel, __global const INPUT *b, strides in, int terms, int cols)
{
    ROLLED for (int t = 0; t < terms; t++, b += in.term) {
        if (cols == 16 && in.line == 1) {
            PREFETCH(b + 32);
            panel[t].all = READ_WIDE(b);
        } else {
            panel[t].all = 0;
            ROLLED for (int j = 0; j < cols; j++)
                panel[t].lane[j] = READ(b, j * in.line);
        }
    }
}

OUTLINED void multiply_block(const slice *s, __global REAL *dst, long row_stride, long col_stride, int rows, int cols, int step)
{
    lanes panel[MOST_STEP], patch[PATCH_ROWS];
    const strides in_a = s->in_a;
    for (int first = 0; first < s->terms; first += step) {
        const int terms = min(step, s->terms - first);
        for (int left = 0; left < cols; left += 16) {
            const int width = min(cols - left, 16);
            copy_panel(panel, s->b + first * s->in_b.term + left * s->in_b.line, s->in_b, terms, width);
            for (int top = 0; top < rows; top += PATCH_ROWS) {
                __global const INPUT *row[PATCH_ROWS];
                wide sums[PATCH_ROWS];
                UNROLLED(i, PATCH_ROWS) row[i] = s->a + min(top + i, rows - 1) * in_a.line + first * in_a.term, sums[i] = 0;
                ROLLED for (long t = 0, at = 0; t < terms; t++, at += in_a.term)
                    UNROLLED(i, PATCH_ROWS) sums[i] += READ(row[i], at) * panel[t].all;

                __global REAL *to = dst + top * row_stride + left * col_stride;
                if (width == 16 && col_stride == 1) {
                    UNROLLED(i, PATCH_ROWS) if (top + i < rows) {
                        if (first > 0)
                            sums[i] += LOAD_AS(REAL, to + i * row_stride);
                        STORE_AS(REAL, to + i * row_stride, sums[i]);
                    }
                    continue;
                }
                UNROLLED(i, PATCH_ROWS) patch[i].all = sums[i];
                ROLLED for (int i = 0; i < min(rows - top, PATCH_ROWS); i++, to += row_stride)
                    ROLLED for (int j = 0; j < width; j++)
                        to[j * col_stride] = patch[i].lane[j] + (first > 0 ? to[j * col_stride] : 0);
            }
        }
    }
}

// The launcher may exchange the factors, and the result is then stored transposed.
__kernel void matmul_direct(PRODUCT_PARAMETERS, int rows, int cols, int step, int transposed, GROUP_RANGE)
{
    FIND_BLOCK(rows, cols);
    const long row_stride = transposed ? 1 : n, col_stride = transposed ? m : 1;
    multiply_block(&s, s.dst + top * row_stride + left * col_stride, row_stride, col_stride,
                   min(m - top, (long)rows), min(n - left, (long)cols), step);
}
