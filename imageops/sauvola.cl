// Sauvola and Pietikäinen's threshold (2000), from the means of a window's samples and of their squares.

static inline real stage_square(real v) { return v * v; }

static inline real stage_sauvola(real mean, real mean_square, float k) {
    const real deviation = quick_sqrt(fmax(mean_square - mean * mean, 0.0f));
    return mean * (1.0f + k * (2.0f * deviation - 1.0f));
}
