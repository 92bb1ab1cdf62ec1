// Stretches the levels low..high to 0..1, without clamping. Where there is
// nothing to stretch, as in a flat image, samples stay as they are.
static inline real stage_normalize(real v, real low, real high) {
    return high > low ? (v - low) / (high - low) : v;
}

static inline real stage_levels(real v, float low, float high) {
    return stage_normalize(v, (real)low, (real)high);
}
