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

static inline real stage_length(real a, real b) { return quick_sqrt(a * a + b * b); }
