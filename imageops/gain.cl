// v * by + offset. With one rounding, a large gain and an offset that nearly
// cancels it give the same result on every device.
static inline real stage_gain(real v, float by, float offset) {
    return fma(v, (real)by, (real)offset);
}
