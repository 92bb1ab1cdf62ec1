// The nearest of the levels 0..top, as a fraction. Adding 2^23 rounds.
static inline real stage_nearest_level(real v, float top, float step) {
    return (fma(fmin(fmax(v, 0.0f), 1.0f), (real)top, (real)0x1p23f) - 0x1p23f) * step;
}

// A sample laid on white by its alpha, whose highest value is white's too.
static inline real stage_on_white(real v, real alpha, float white) {
    return alpha <= 0.0f ? (real)white : v + (1.0f - fmin(alpha / white, 1.0f)) * (white - v);
}
