// What the linear filters share: weighted sums, and weighting colour by alpha.

// The sum of count samples, each times its weight. count is a constant where
// this is called, so the loop unrolls and the window stays in registers.
INLINE real stage_weighted_sum(const real *window, int count, const float *weights) {
    real sum = weights[0] * window[0];
    UNROLLED(k, count - 1) sum += weights[k + 1] * window[k + 1];
    return sum;
}

// The same for weights that mirror about the centre, and samples whose sums cannot overflow. A CPU
// has few registers for weights, and may add beside multiplying. A GPU would gain nothing.
INLINE real stage_mirrored_sum(const real *window, int count, const float *weights) {
    if (LANES == 1 || count == 1) return stage_weighted_sum(window, count, weights);
    real sum = weights[0] * (window[0] + window[count - 1]);
    UNROLLED(k, count / 2 - 1) sum += weights[k + 1] * (window[k + 1] + window[count - 2 - k]);
    return sum + weights[count / 2] * window[count / 2];
}

// A filter sees colour times alpha, so that what a transparent pixel hides
// does not bleed into its neighbours.
static inline real stage_weight(real colour, real alpha) { return colour * alpha; }

// The colour that a filtered colour-times-alpha stands for. An alpha so small
// that some devices flush its products to zero counts as 0 on all. The three
// colours of a pixel share one division.
static inline real stage_unweight(real weighted, real alpha) {
    const real colour = weighted * (1.0f / fmax(alpha, 1e-30f));
    return alpha > 1e-30f ? colour : (real)0.0f;
}
