// 1 from a level upwards, and 0 below it and for NaN.
static inline real stage_threshold(real v, float at) {
    return v >= at ? (real)1.0f : (real)0.0f;
}
