// Places samples of any range on 0..1, in order, so that they can be counted by level.
//
// Those from low to high take the middle half, in equal steps. The others take the outer
// quarters, by the logarithm of their distance, so that no outlier squeezes the rest. The
// bits of a positive float are such a logarithm.
static inline real stage_compand(real v, real low, real high) {
    const real distance = v < low ? low - v : v - high;
    const real octaves = (as_real((as_integer(distance) >> 8) | 0x3f800000) - 1.0f) * 0.25f;
    const real within = high > low ? (v - low) / (high - low) : v > 1.0f ? (real)1.0f : v < 0.0f ? (real)0.0f : v;
    return v < low ? 0.25f - octaves : v > high ? 0.75f + octaves : 0.25f + 0.5f * within;
}
