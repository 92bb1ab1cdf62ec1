// The last step of a top-hat: a sample less that of the opening.

static inline real stage_top_hat(real v, real opened) { return v - opened; }

// The same for samples that are whole 8- or 16-bit levels, of which top is the highest. Their
// difference as floats is a hair off a level, and a threshold at that level would show it. So
// this rounds it, by adding 2^23, and scales the level to the very float that a load would give.
static inline real stage_top_hat_of_levels(real v, real opened, float top, float per_top, float per_count) {
    const real t = (fma(v - opened, (real)top, (real)0x1p23f) - 0x1p23f) * per_count;
    return t + t * per_top;
}
