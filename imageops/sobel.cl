// Sobel's slopes over the window  0 1 2
//                                 3 4 5
//                                 6 7 8
// The corners count for both slopes. Written as the differences along the two
// diagonals, they are shared, and both slopes take eight operations.

static inline real stage_sobel_x(const real *w) { return (w[8] - w[0]) + (w[2] - w[6]) + 2.0f * (w[5] - w[3]); }

static inline real stage_sobel_y(const real *w) { return (w[8] - w[0]) - (w[2] - w[6]) + 2.0f * (w[7] - w[1]); }

static inline real stage_sobel_mag(const real *w) {
    const real x = stage_sobel_x(w), y = stage_sobel_y(w);
    return quick_sqrt(x * x + y * y);
}

// The sum of the window's centre row and its row k, which is zeros if k is -1.
static inline real pair_of_rows(int k, real upper, real centre, real lower) {
    const real with_other = k == 0 ? upper : lower;
    return k % 2 == 0 ? with_other : centre * (k < 0 ? 1.0f : 2.0f);
}

// The magnitude again, for a work-item that walks down count neighbouring columns, at most 8.
// [1 2 1] and [-1 0 1] share the factor [1 1], so Sobel's operator is Roberts' cross on the sums of
// 2 x 2 samples, turned by 45 degrees. Neighbours share those sums, and the slopes take four
// operations. The state is the last row's sums of pairs, and then its sums of squares.
INLINE void stage_sobel_running(real *results, real *state, const real *row, int count, int2 around) {
    real *pairs = state, *squares = state + count + 1, centre[9], upper[9], lower[9];
    UNROLLED(i, count + 1) {
        centre[i] = pairs[i], pairs[i] = row[i] + row[i + 1];
        upper[i] = squares[i], lower[i] = squares[i] = centre[i] + pairs[i];
    }
    if (around.x != 0 || around.y != 2) UNROLLED(i, count + 1) {
        const real up = upper[i], down = lower[i];
        upper[i] = pair_of_rows(around.x, up, centre[i], down), lower[i] = pair_of_rows(around.y, up, centre[i], down);
    }
    UNROLLED(i, count) {
        const real falling = lower[i + 1] - upper[i], rising = upper[i + 1] - lower[i];
        const real sum = falling * falling + rising * rising;
        results[i] = quick_sqrt(sum + sum);
    }
}

static inline real stage_length(real a, real b) { return quick_sqrt(a * a + b * b); }
