// exp, sin and cos of 16 floats, for the CPU schedule. A CPU driver's own are calls, which may
// take the lanes one at a time. These are straight vector code, within 3 units in the last place.

// Adding ROUNDER to a small float leaves the nearest integer in the sum's low bits.
#define ROUNDER 0x1.8p23f

// eˣ = 2ⁿ × eʳ with r within ±½ ln 2. ln 2 comes in two parts, so that n times the first is exact.
// 2ⁿ comes in two factors, so that results fade through the subnormal numbers.
INLINE float16 series_exp(float16 x) {
    x = x < -105.0f ? -105.0f : x;
    x = x > 89.0f ? 89.0f : x;
    const float16 rounded = x * 1.44269504f + ROUNDER, n = rounded - ROUNDER;
    const float16 r = x - n * 0.693359375f + n * 2.12194440e-4f, rr = r * r;
    const float16 tail = (1.0f / 2 + r * (1.0f / 6)) + rr * ((1.0f / 24 + r * (1.0f / 120)) + rr * (1.0f / 720 + r * (1.0f / 5040)));
    const int16 whole = as_int16(rounded) - as_int(ROUNDER), some = whole >> 1;
    return (1.0f + (r + rr * tail)) * as_float16((some + 127) << 23) * as_float16((whole - some + 127) << 23);
}

// sin(x + turn × π) = ± sin r with r within ±π/2. π comes in four parts, which suffice below SERIES_LIMIT.
#define SERIES_LIMIT 8192.0f
INLINE float16 series_sine(float16 x, float turn) {
    const float16 rounded = x * 0.318309886f + turn + ROUNDER, n = rounded - ROUNDER - turn;
    const float16 r = x - n * 0x1.92p1f - n * 0x1.fbp-11f - n * 0x1.51p-21f - n * 0x1.0b4612p-33f, s = r * r;
    const float16 high = 1.0f / 362880 + s * (-1.0f / 39916800 + s * (1.0f / 6227020800.0f));
    float16 sine = r * (1.0f + s * (-1.0f / 6 + s * (1.0f / 120 + s * (-1.0f / 5040 + s * high))));
    sine = sine > 1.0f ? 1.0f : sine;
    sine = sine < -1.0f ? -1.0f : sine;
    return as_float16(as_int16(sine) ^ as_int16(rounded) << 31);
}

#define SERIES_OR_LIBRARY(name, function, turn)                                          \
    OUTLINED void name##_of_large(float *y, const float *x) {                            \
        for (int k = 0; k < LANES; k++)                                                  \
            if (x[k] > SERIES_LIMIT || x[k] < -SERIES_LIMIT) y[k] = function(x[k]);      \
    }                                                                                    \
    INLINE float16 name(float16 x) {                                                     \
        const float16 near = series_sine(x, turn);                                       \
        if (!in_any_lane(abs_float(x) > SERIES_LIMIT)) return near;                      \
        lanes_float in = {x}, out = {near};                                              \
        name##_of_large(out.lane, in.lane);                                              \
        return out.all;                                                                  \
    }

SERIES_OR_LIBRARY(series_sin, sin, 0.0f)
SERIES_OR_LIBRARY(series_cos, cos, 0.5f)
