// max(v, 0) to a positive power.
//
// pow() spends most of its time on negative bases and on the last bit. The
// error of this form is a few units in the last place times the result's
// binary exponent, far inside the 1e-5 that stages promise.
static inline real stage_gamma(real v, float exponent) {
    return v > 0.0f ? exp2(log2(v) * exponent) : (real)0.0f;
}
