// The nearest of the levels 0..top, as a fraction. Adding 2^23 rounds.
static inline real stage_nearest_level(real v, float top, float step) {
    return (fma(fmin(fmax(v, 0.0f), 1.0f), (real)top, (real)0x1p23f) - 0x1p23f) * step;
}
