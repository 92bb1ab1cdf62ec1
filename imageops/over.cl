// Porter and Duff's "over", for colours that are not multiplied by their alpha.

// How much of a pixel the picture on top covers. Outside that picture its samples may be anything.
static inline real stage_over_cover(real alpha, real inside, float opacity) {
    return inside != 0.0f ? fmin(fmax(alpha * opacity, 0.0f), 1.0f) : (real)0.0f;
}

// The alpha of both together, where `opaque` is the highest.
static inline real stage_over_alpha(real below, real cover, float opaque) { return below + cover * (opaque - below); }

// The share of the top's colour in the result's, given that alpha.
static inline real stage_over_share(real cover, real alpha, float opaque) {
    return cover > 0.0f ? fmin(cover * opaque / alpha, 1.0f) : (real)0.0f;
}

// What is not seen takes no part, even if it is NaN.
static inline real stage_over(real below, real above, real share) {
    return share <= 0.0f ? below : share >= 1.0f ? above : below + share * (above - below);
}
