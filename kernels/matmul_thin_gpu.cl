// Thin matrix products and batches on a GPU. It follows matmul_thin.cl. The launcher
// defines one of these:
//
//   VECTORS  A matrix by a vector (GEMV), which is as fast as the matrix can be read, and
//            results of a few elements. Here a is the matrix, and n is 1 but for the last kernel.
//   TILES    All others, by register blocking on tiles that have the shape of the result.

// Memory is read in quads: four neighbouring elements, which in float32 are one 16-byte load.
typedef JOIN(REAL, 4) real4;

#ifdef HALVES
#define READ_QUAD(at) vloada_half4(0, (__global const half *)(at))
#else
#define READ_QUAD(at) (*(__global const real4 *)(at))
#endif

// Whether four elements, one `step` apart, are one aligned vector here and every `stride` from here.
INLINE bool in_quads(__global const INPUT *at, long step, long stride)
{
    return step == 1 && stride % 4 == 0 && (size_t)at % (4 * sizeof(INPUT)) == 0;
}

// Reads four elements, of which so many are present. The others are zeros.
INLINE real4 read_quad(__global const INPUT *at, long step, long present, bool is_vector)
{
    if (is_vector && present >= 4)
        return READ_QUAD(at);
    return (real4)(present > 0 ? READ(at, 0) : 0, present > 1 ? READ(at, step) : 0,
                  present > 2 ? READ(at, 2 * step) : 0, present > 3 ? READ(at, 3 * step) : 0);
}

INLINE void write_quad(__global REAL *at, long present, real4 v)
{
    if (present >= 4 && (size_t)at % sizeof(real4) == 0) {
        *(__global real4 *)at = v;
        return;
    }
    if (present > 0) at[0] = v.x;
    if (present > 1) at[1] = v.y;
    if (present > 2) at[2] = v.z;
    if (present > 3) at[3] = v.w;
}

#ifdef VECTORS
INLINE REAL dot_quads(real4 u, real4 v) { return u.x * v.x + u.y * v.y + u.z * v.z + u.w * v.w; }

// For a matrix whose terms are neighbours in memory. A team of `width` work-items, a power
// of two, owns four rows and walks along them side by side. A work-item thus has four
// loads of the matrix in flight for each load of the vector, which comes from the cache.
__kernel void matmul_dots(PRODUCT_PARAMETERS, int width, GROUP_RANGE)
{
    __local real4 sums[GROUP_SIZE];
    const int item = get_local_id(0), lane = item & (width - 1);
    const long down = (m + 3) / 4, team = (long)GROUP_ID(0) * (GROUP_SIZE / width) + item / width;
    const long number = team / down, top = (team - number * down) * 4;
    const bool present = number < count * slices;
    const slice s = SLICE(present ? number : 0);
    __global const INPUT *rows[4];
    UNROLLED(i, 4) rows[i] = s.a + min(top + i, m - 1) * s.in_a.line;

    real4 sum = 0;
    const int terms = present ? s.terms : 0;
    int t = 4 * lane;
    if (in_quads(s.a, s.in_a.term, m > 1 ? s.in_a.line : 0) && in_quads(s.b, s.in_b.term, 0)) {
        _Pragma("unroll 2") for (; t + 4 <= terms; t += 4 * width) {
            const real4 v = READ_QUAD(s.b + t), r0 = READ_QUAD(rows[0] + t), r1 = READ_QUAD(rows[1] + t),
                       r2 = READ_QUAD(rows[2] + t), r3 = READ_QUAD(rows[3] + t);
            sum += (real4)(dot_quads(r0, v), dot_quads(r1, v), dot_quads(r2, v), dot_quads(r3, v));
        }
#define DOT(i) dot_quads(read_quad(rows[i] + t, 1, terms - t, false), read_quad(s.b + t, 1, terms - t, false))
        if (t < terms)
            sum += (real4)(DOT(0), DOT(1), DOT(2), DOT(3));
    } else {
        _Pragma("unroll 4") for (t = lane; t < terms; t += width) {
            const long at = t * s.in_a.term;
            sum += (real4)(READ(rows[0], at), READ(rows[1], at), READ(rows[2], at), READ(rows[3], at)) * READ(s.b, t * s.in_b.term);
        }
    }

    sums[item] = sum;
    for (int distance = width / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < distance)
            sums[item] = sum += sums[item + distance];
    }
    if (present && lane == 0)
        write_quad(s.dst + top, m - top, sum);
}

// For a matrix whose lines are neighbours in memory, as in a vector by a matrix. A work-item
// owns four lines, and a work-group `width` such work-items side by side. Its other
// work-items lie beneath those, and take the terms in turn.
__kernel void matmul_columns(PRODUCT_PARAMETERS, int width, GROUP_RANGE)
{
    __local real4 sums[GROUP_SIZE];
    const int item = get_local_id(0), height = GROUP_SIZE / width;
    const uint across = (m + 4 * width - 1) / (4 * width);
    const long line = ((long)(GROUP_ID(0) % across) * width + item % width) * 4;
    const slice s = SLICE(GROUP_ID(0) / across);
    __global const INPUT *column = s.a + line * s.in_a.line;

    real4 sum = 0;
    if (line + 4 <= m && in_quads(column, s.in_a.line, s.in_a.term)) {
        _Pragma("unroll 8") for (int t = item / width; t < s.terms; t += height)
            sum += READ_QUAD(column + t * s.in_a.term) * READ(s.b, t * s.in_b.term);
    } else if (line < m) {
        _Pragma("unroll 4") for (int t = item / width; t < s.terms; t += height)
            sum += read_quad(column + t * s.in_a.term, s.in_a.line, m - line, false) * READ(s.b, t * s.in_b.term);
    }

    sums[item] = sum;
    for (int distance = GROUP_SIZE / 2; distance >= width; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < distance)
            sums[item] = sum += sums[item + distance];
    }
    if (item < width)
        write_quad(s.dst + line, m - line, sum);
}

// For results of a few elements, which would leave a tile all but empty. A work-item owns
// one element of one slice. Here the terms go to the slices in turn, so that neighbouring
// work-items read neighbouring addresses.
__kernel void matmul_elements(PRODUCT_PARAMETERS, GROUP_RANGE)
{
    const long i = item_number(group_range), line = i / n, number = line / m, first = number / count;
    if (first >= slices)
        return;
    const slice s = SLICE(number - first * count);
    __global const INPUT *row = s.a + (line - number * m) * s.in_a.line, *col = s.b + (i - line * n) * s.in_b.line;
    REAL total = 0;
    for (long run = first; run < k; run += RUN * slices) {
        REAL sum = 0;
        const long end = min(run + RUN * slices, k);
        _Pragma("unroll 4") for (long t = run; t < end; t += slices)
            sum += READ(row, t * s.in_a.term) * READ(col, t * s.in_b.term);
        total += sum;
    }
    parts[i] = total;
}
#endif

#ifdef TILES
// A work-group of GROUP_X × GROUP_Y owns a tile of one slice, and a work-item ROW_QUADS
// squares of 4 × 4 elements, as matmul_gpu.cl draws them. STEP terms of both factors pass
// through local memory at a time, and the next ones wait in registers meanwhile.
// ONE_RUN promises that k is at most RUN, which frees the registers of the totals.
#define ROWS (4 * ROW_QUADS * GROUP_Y)
#define COLS (4 * GROUP_X)
#define SHARE(lines) (((lines) / 4 * STEP + GROUP_SIZE - 1) / GROUP_SIZE) // quads that a work-item fetches

// Fetches a work-item's i-th quad of `lines` × STEP elements. Quads lie along the terms or
// along the lines, whichever are neighbours in memory.
INLINE real4 fetch(__global const INPUT *corner, strides in, int lines, long lines_left, int terms_left, int i)
{
    const bool by_terms = in.term == 1;
    const int q = i * GROUP_SIZE + get_local_id(0);
    const int line = by_terms ? q / (STEP / 4) : q % (lines / 4) * 4, term = by_terms ? q % (STEP / 4) * 4 : q / (lines / 4);
    const long step = by_terms ? 1 : in.line;
    const bool inside = q < lines / 4 * STEP && line < lines_left && term < terms_left;
    return read_quad(corner + line * in.line + term * in.term, step, !inside ? 0 : by_terms ? terms_left - term : lines_left - line,
                     in_quads(corner, step, by_terms ? in.line : in.term));
}

// Puts that quad into tile[term][line]. A spare quad after each term spreads a line over the banks.
INLINE void stage(__local real4 *tile, strides in, int lines, int i, real4 v)
{
    const int q = i * GROUP_SIZE + get_local_id(0), pitch = lines + 4;
    if (q >= lines / 4 * STEP)
        return;
    if (in.term == 1) {
        __local REAL *at = (__local REAL *)tile + q % (STEP / 4) * 4 * pitch + q / (STEP / 4);
        at[0] = v.x, at[pitch] = v.y, at[2 * pitch] = v.z, at[3 * pitch] = v.w;
    } else {
        tile[q / (lines / 4) * (pitch / 4) + q % (lines / 4)] = v;
    }
}

__kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void matmul_direct(PRODUCT_PARAMETERS, GROUP_RANGE)
{
    __local real4 a_tile[STEP * (ROWS / 4 + 1)], b_tile[STEP * (COLS / 4 + 1)];
    const int x = get_local_id(0) % GROUP_X, y = get_local_id(0) / GROUP_X;
    const uint across = (n + COLS - 1) / COLS, down = (m + ROWS - 1) / ROWS, band = GROUP_ID(0) / across;
    const long left = (long)(GROUP_ID(0) % across) * COLS, top = (long)(band % down) * ROWS;
    const slice s = SLICE(band / down);

    real4 next_a[SHARE(ROWS)], next_b[SHARE(COLS)], sums[4 * ROW_QUADS], totals[4 * ROW_QUADS];
#define FETCH(t) \
    UNROLLED(i, SHARE(ROWS)) next_a[i] = fetch(s.a + top * s.in_a.line + (t) * s.in_a.term, s.in_a, ROWS, m - top, s.terms - (t), i); \
    UNROLLED(i, SHARE(COLS)) next_b[i] = fetch(s.b + left * s.in_b.line + (t) * s.in_b.term, s.in_b, COLS, n - left, s.terms - (t), i)
    FETCH(0);
    UNROLLED(i, 4 * ROW_QUADS) sums[i] = totals[i] = 0;
    for (int done = STEP; done - STEP < s.terms; done += STEP) {
        UNROLLED(i, SHARE(ROWS)) stage(a_tile, s.in_a, ROWS, i, next_a[i]);
        UNROLLED(i, SHARE(COLS)) stage(b_tile, s.in_b, COLS, i, next_b[i]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (done < s.terms) {
            FETCH(done);
        }
        _Pragma("unroll 4") for (int t = 0; t < STEP; t++) {
            const real4 v = b_tile[t * (COLS / 4 + 1) + x];
            UNROLLED(i, ROW_QUADS) {
                const real4 u = a_tile[t * (ROWS / 4 + 1) + i * GROUP_Y + y];
                sums[4 * i] += u.x * v, sums[4 * i + 1] += u.y * v, sums[4 * i + 2] += u.z * v, sums[4 * i + 3] += u.w * v;
            }
        }
        if (!ONE_RUN && done % RUN == 0)
            UNROLLED(i, 4 * ROW_QUADS) totals[i] += sums[i], sums[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    UNROLLED(i, 4 * ROW_QUADS) {
        const long row = top + (i / 4 * GROUP_Y + y) * 4 + i % 4, col = left + 4 * x;
        if (row < m)
            write_quad(s.dst + row * n + col, n - col, totals[i] + sums[i]);
    }
}
#endif
