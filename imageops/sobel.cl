// Sobel's slopes over the window  0 1 2
//                                 3 4 5
//                                 6 7 8
// Both are written column by column. Where one work-item computes neighbouring
// pixels, the compiler then finds that they share those columns' sums.

// Rightwards: the right column minus the left, each smoothed by [1 2 1].
static inline real stage_sobel_x(const real *w) {
    return (w[2] + w[8] + 2.0f * w[5]) - (w[0] + w[6] + 2.0f * w[3]);
}

// Downwards: each column's bottom minus its top, smoothed by [1 2 1].
static inline real stage_sobel_y(const real *w) {
    return (w[6] - w[0]) + (w[8] - w[2]) + 2.0f * (w[7] - w[1]);
}

static inline real stage_sobel_mag(const real *w) {
    const real x = stage_sobel_x(w), y = stage_sobel_y(w);
    return quick_sqrt(x * x + y * y);
}
