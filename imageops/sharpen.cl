// A sample plus some of what a blur took from it.
static inline real stage_sharpen(real v, real blurred, float amount) {
    return v + amount * (v - blurred);
}
