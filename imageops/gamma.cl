// max(v, 0) to a positive power.
//
// pow() spends most of its time on negative bases and on the last bit. The
// error of this form is a few units in the last place times the result's
// binary exponent, far inside the 1e-5 that stages promise.

#if LANES == 1
#define gamma_log2 log2
#define gamma_exp2 exp2
#else
// A CPU driver's own functions take several times as long as these series.

// log2(v) for v > 0. With v = m * 2^e and m near 1, the rest is 2 artanh(s) / ln 2
// for s = (m - 1) / (m + 1).
INLINE real gamma_log2(real v) {
    const integer denormal = v < 0x1p-126f, bits = as_integer(denormal ? v * 0x1p24f : v);
    const integer e = (bits - 0x3f3504f3) >> 23; // the bits of the root of 1/2
    const real m = as_real(bits - e * 0x800000), s = (m - 1.0f) / (m + 1.0f), z = s * s;
    const real series = 2.88539008f + z * (0.961796694f + z * (0.577078016f + z * (0.412198583f + z * 0.320598898f)));
    return v < INFINITY ? (as_real(e - (denormal & 24) + 0x4b400000) - 0x1.8p23f) + s * series : v;
}

// 2^t, as 2^n for the nearest whole n times Taylor's series for the rest. Two
// factors of 2^(n/2) let the result overflow and underflow as it should.
INLINE real gamma_exp2(real t) {
    t = t < -250.0f ? (real)-250.0f : t > 250.0f ? (real)250.0f : t;
    const real shifted = t + 0x1.8p23f, f = t - (shifted - 0x1.8p23f); // adding 1.5 * 2^23 rounds
    const integer n = as_integer(shifted) - 0x4b400000, part = n >> 1;
    const real series = 1.0f + f * (0.693147181f + f * (0.240226507f + f * (0.0555041087f +
                        f * (0.00961812911f + f * (0.00133335581f + f * (0.000154035304f + f * 0.0000152527338f))))));
    return series * as_real((part + 127) << 23) * as_real((n - part + 127) << 23);
}
#endif

static inline real stage_gamma(real v, float exponent) {
    return v > 0.0f ? gamma_exp2(gamma_log2(v) * exponent) : (real)0.0f;
}
