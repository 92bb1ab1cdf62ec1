// A sample limited to 0..1. Unlike clamp(), this says what becomes of NaN: 0.
static inline real stage_clamp(real v) { return fmin(fmax(v, 0.0f), 1.0f); }
