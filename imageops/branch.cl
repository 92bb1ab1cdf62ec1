// How a branch joins a sample of the image so far, a, with one of the bracketed image, b.

static inline real stage_mul(real a, real b) { return a * b; }
static inline real stage_div(real a, real b) { return b == 0.0f ? (real)0.0f : a / b; }
static inline real stage_add(real a, real b) { return a + b; }
static inline real stage_sub(real a, real b) { return a - b; }
static inline real stage_min(real a, real b) { return fmin(a, b); }
static inline real stage_max(real a, real b) { return fmax(a, b); }

// In this form, t = 0 gives a and t = 1 gives b to the bit.
static inline real stage_mix(real a, real b, float t) { return (1.0f - t) * a + t * b; }
