// What both schedules of a pass of the FFT share: where its points lie, and the butterflies,
// which are transforms of 2 to 16 points in registers.
//
// Stockham's algorithm combines transforms of the length `done`, `radix` at a time. Of n
// points, butterfly j reads those at j + r n/radix, and multiplies each by the twiddle factor
// exp(-2πi r k / (done radix)), where k = j mod done. It writes their transform to
// (j - k) radix + k + r done. The result is in order, so no bits need reversing.
//
// The algorithm is used at two levels. A pass over global memory is one such step, with a radix
// of up to some thousands: LENGTH. Each of its butterflies, a line, is itself transformed in
// stages of a small radix, in local memory. An axis that fits there takes one pass.
//
// The launcher defines REAL: float, or a vector that has a line in each lane.

typedef struct { REAL re, im; } cplx;

INLINE cplx cplx_of(REAL re, REAL im) { cplx z = {re, im}; return z; }
INLINE cplx plus(cplx a, cplx b) { return cplx_of(a.re + b.re, a.im + b.im); }
INLINE cplx minus(cplx a, cplx b) { return cplx_of(a.re - b.re, a.im - b.im); }
INLINE cplx times(cplx a, cplx b) { return cplx_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re); }
INLINE cplx times_minus_i(cplx a) { return cplx_of(a.im, -a.re); }
INLINE cplx rotated(cplx a, float2 by) { return times(a, cplx_of(by.x, by.y)); }
INLINE cplx scaled(cplx a, float2 by) { return cplx_of(a.re * by.x, a.im * by.y); }

// Lines whose points are `stride` apart are interleaved, `stride` at a time.
INLINE ulong first_point(ulong line, uint length, ulong stride) { return line + line / stride * stride * (length - 1); }

// The twiddle factor of a line's point r is the product of two entries in row r of a
// table, since a table of them all would be as large as the data. These are their columns.
INLINE uint2 twiddle_columns(ulong line, ulong out_stride, ulong inner, uint low_bits) {
    const ulong k = line % out_stride / inner;
    return (uint2)((uint)k & ((1u << low_bits) - 1), (1u << low_bits) + (uint)(k >> low_bits));
}

#define PASS_PARAMETERS                                                                              \
    __global float2 *restrict dst, __global const float2 *restrict src,                              \
    __global const float2 *restrict stage_twiddles, __global const float2 *restrict pass_twiddles,   \
    const ulong lines, const ulong in_stride, const ulong out_stride, const ulong inner,             \
    const uint low_bits, const uint row_width, const float2 in_factors, const float2 out_factors

INLINE void dft2(cplx *v) {
    const cplx a = v[0], b = v[1];
    v[0] = plus(a, b), v[1] = minus(a, b);
}

INLINE void dft4_apart(cplx *v, int step) {
    const cplx a = plus(v[0], v[2 * step]), b = plus(v[step], v[3 * step]);
    const cplx c = minus(v[0], v[2 * step]), d = times_minus_i(minus(v[step], v[3 * step]));
    v[0] = plus(a, b), v[step] = plus(c, d), v[2 * step] = minus(a, b), v[3 * step] = minus(c, d);
}

INLINE void dft4(cplx *v) { dft4_apart(v, 1); }

// a × exp(-2πi k/16), for a constant k from 0 to 9.
INLINE cplx sixteenths(cplx a, int k) {
    const float c = 0.92387953251f, s = 0.38268343237f, h = 0.70710678119f;
    if (k & 8) a = cplx_of(-a.re, -a.im);
    if (k & 4) a = times_minus_i(a);
    if (k % 4 == 2) return cplx_of((a.re + a.im) * h, (a.im - a.re) * h);
    return k % 4 == 0 ? a : rotated(a, k % 4 == 1 ? (float2)(c, -s) : (float2)(s, -c));
}

// 8 and 16 points are a matrix of four rows: transform its columns, twiddle, transform its rows, transpose.
INLINE void dft8(cplx *v) {
    cplx m[8];
    UNROLLED(c, 2) dft4_apart(v + c, 2);
    UNROLLED(i, 8) m[i] = sixteenths(v[i], 2 * (i / 2) * (i % 2));
    UNROLLED(r, 4) dft2(m + 2 * r);
    UNROLLED(i, 8) v[i] = m[i % 4 * 2 + i / 4];
}

INLINE void dft16(cplx *v) {
    cplx m[16];
    UNROLLED(c, 4) dft4_apart(v + c, 4);
    UNROLLED(i, 16) m[i] = sixteenths(v[i], (i / 4) * (i % 4));
    UNROLLED(r, 4) dft4(m + 4 * r);
    UNROLLED(i, 16) v[i] = m[i % 4 * 4 + i / 4];
}

// An odd radix follows the definition, but pairs the points r and radix - r, whose cosines
// are equal and whose sines are opposite. CIRCLE is the cosine and sine of 2πk/radix, from k = 1.
#define DFT_ODD(radix, CIRCLE)                                                                       \
    INLINE void dft##radix(cplx *v) {                                                                \
        const float circle[] = {CIRCLE};                                                             \
        const cplx first = v[0];                                                                     \
        cplx sums[radix / 2], differences[radix / 2];                                                \
        UNROLLED(r, radix / 2) {                                                                     \
            sums[r] = plus(v[r + 1], v[radix - 1 - r]);                                              \
            differences[r] = times_minus_i(minus(v[r + 1], v[radix - 1 - r]));                       \
            v[0] = plus(v[0], sums[r]);                                                              \
        }                                                                                            \
        UNROLLED(k, radix / 2) {                                                                     \
            cplx even = first, odd = cplx_of(0.0f, 0.0f);                                            \
            UNROLLED(r, radix / 2) {                                                                 \
                const int turn = (k + 1) * (r + 1) % radix, past_half = 2 * turn > radix;            \
                const int at = 2 * (past_half ? radix - turn : turn) - 2;                            \
                const float c = circle[at], s = past_half ? -circle[at + 1] : circle[at + 1];        \
                even = cplx_of(sums[r].re * c + even.re, sums[r].im * c + even.im);                  \
                odd = cplx_of(differences[r].re * s + odd.re, differences[r].im * s + odd.im);       \
            }                                                                                        \
            v[k + 1] = plus(even, odd), v[radix - 1 - k] = minus(even, odd);                         \
        }                                                                                            \
    }

#define CIRCLE3 -0.5000000000f, 0.8660254038f
#define CIRCLE5 0.3090169944f, 0.9510565163f, -0.8090169944f, 0.5877852523f
#define CIRCLE7 0.6234898019f, 0.7818314825f, -0.2225209340f, 0.9749279122f, -0.9009688679f, 0.4338837391f
#define CIRCLE11 0.8412535328f, 0.5406408175f, 0.4154150130f, 0.9096319954f, -0.1423148383f, 0.9898214419f, \
                 -0.6548607339f, 0.7557495744f, -0.9594929736f, 0.2817325568f
#define CIRCLE13 0.8854560257f, 0.4647231720f, 0.5680647467f, 0.8229838659f, 0.1205366803f, 0.9927088741f, \
                 -0.3546048870f, 0.9350162427f, -0.7485107482f, 0.6631226582f, -0.9709418174f, 0.2393156643f

DFT_ODD(3, CIRCLE3)
DFT_ODD(5, CIRCLE5)
DFT_ODD(7, CIRCLE7)
DFT_ODD(11, CIRCLE11)
DFT_ODD(13, CIRCLE13)
