// 1 above a level, and 0 up to it and for NaN. Floats are compared by their bits, so
// that a device that flushes denormals makes the same mask.
static inline integer ordinal_of(real v) { return as_integer(v) < 0 ? -(as_integer(v) & INT_MAX) : as_integer(v); }

static inline real stage_above(real v, real level) {
    return (ordinal_of(v) > ordinal_of(level)) & (v == v) ? (real)1.0f : (real)0.0f;
}
