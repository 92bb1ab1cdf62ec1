// The point operations of the stages that find objects. A mask is 0 or 1. Where the
// components of a mask are to be sorted out, its samples are MEMBER, or 1 for those
// that mark their component.

#define MEMBER (128.0f / 255.0f)

static inline real stage_is_set(real v) { return v != 0.0f ? (real)1.0f : (real)0.0f; }

// Alpha is tested by its bits, since a plane may hold those of integers.
static inline real stage_where_seen(real v, real alpha) { return as_integer(alpha) == 0 ? (real)0.0f : v; }

static inline real stage_both(real a, real b) { return fmin(a, b); }

static inline real stage_marked(real mask, real marks) { return mask == 0.0f ? (real)0.0f : marks == 0.0f ? (real)MEMBER : (real)1.0f; }

// Seeds are the marked samples, and all of the components that have none.
static inline real stage_seeds(real marked, real unmarked) { return marked == 1.0f ? (real)1.0f : unmarked; }

// For split: see imageops/split.go.
static inline real stage_summit(real mask, real v, real top, real wider_top, float gentle) {
    return mask == 0.0f || v < top - gentle ? (real)0.0f : v < wider_top ? (real)MEMBER : (real)1.0f;
}

// For maxima: see imageops/maxima.go.
static inline real stage_comparable(real v) { return v == v ? v : (real)as_float(0xff800000); }

static inline real stage_below_top(real v, real top) { return v < top ? v : (real)as_float(0xff800000); }

static inline real stage_plateau(real v, real top, real spoiler) {
    return v < top ? (real)0.0f : spoiler < v ? (real)MEMBER : (real)1.0f;
}

// A weighted sum whose every rounding is laid down, so that all devices agree to the bit.
INLINE real stage_exact_sum(const real *window, int count, const float *weights) {
    real sum = 0.0f;
    UNROLLED(k, count) sum = fma((real)weights[k], window[k], sum);
    return sum;
}
