// The steps of an FFT between its passes: Bluestein's products, and what a real signal needs.
// Each reads an array of outer × from × inner elements, and writes one of outer × to × inner.
//
// A work-item owns RUN adjacent elements of the output: two on a GPU, so that neighbours touch
// neighbouring addresses, and thousands on a CPU. It divides once, and then counts. Along rows,
// a CPU takes eight elements at a time wherever none of them is a special case.

enum { RESIZE, WIDEN, NARROW, MIRROR, UNPACK, PACK }; // as in plan.go

INLINE float2 conjugate(float2 z) { return (float2)(z.x, -z.y); }
INLINE float2 product(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

#if RUN >= 8
#define EIGHT(at) LOAD16(__global, float, at)
INLINE float16 times8(float16 z, float2 by) { return z * (float16)(by, by, by, by, by, by, by, by); }
INLINE float16 product8(float16 a, float16 b) {
    return a * b.s0022446688aaccee + times8(a.s1032547698badcfe, (float2)(-1.0f, 1.0f)) * b.s1133557799bbddff;
}

// Elements k to k + 7 of the output's row, for RESIZE, UNPACK and PACK.
INLINE float16 eight_elements(__global const float2 *row, __global const float2 *table, int action, int has_table,
                              ulong k, ulong from, ulong to, float2 in_factors) {
    if (action == RESIZE) {
        if (k >= from) return 0.0f;
        const float16 z = times8(EIGHT(row + k), in_factors);
        return has_table ? product8(z, EIGHT(table + k)) : z;
    }
    const float16 b = times8(EIGHT(row + min(from, to) - k - 7).sefcdab8967452301, (float2)(1.0f, -1.0f));
    return b + product8(times8(EIGHT(table + k), (float2)(1.0f, action == PACK ? -1.0f : 1.0f)), EIGHT(row + k) - b);
}
#endif

__kernel void fft_elements(__global float2 *restrict dst, __global const float2 *restrict src, __global const float2 *restrict table,
                           const int action, const int has_table, const ulong count, const ulong from, const ulong to, const ulong inner,
                           const float2 in_factors, const float2 out_factors, GROUP_RANGE) {
    const ulong begin = ((ulong)GROUP_ID(0) * get_local_size(0) + get_local_id(0)) * RUN, end = min(begin + RUN, count);
    const ulong row = begin / inner, plane = row / to;
    ulong i = begin - row * inner, k = row - plane * to, first = plane * from * inner;
#define TERM(k) src[first + (k) * inner + i]
    for (ulong e = begin; e < end; e++) {
#if RUN >= 8
        if (inner == 1 && k > 0 && (action == RESIZE || action >= UNPACK))
            for (const ulong limit = k < from ? min(from, to) : to; k + 8 < limit && e + 8 < end; k += 8, e += 8)
                STORE16(__global, float, dst + e, times8(eight_elements(src + first, table, action, has_table, k, from, to, in_factors), out_factors));
#endif
        float2 z = 0.0f;
        if (action == RESIZE) {
            if (k < from) z = has_table ? product(TERM(k) * in_factors, table[k]) : TERM(k) * in_factors;
        } else if (action == WIDEN) {
            z.x = ((__global const float *)src)[e];
        } else if (action == MIRROR) {
            z = TERM(min(k, to - k));
            z.y = k == 0 || 2 * k == to ? 0.0f : 2 * k > to ? -z.y : z.y;
        } else if (action == UNPACK) {
            // The even samples went in as real parts, and the odd ones as imaginary parts. Their
            // spectra are (a + b)/2 and (a - b)/2i, and one last butterfly combines them.
            const float2 a = TERM(k == from ? 0 : k), b = conjugate(TERM(k == 0 ? 0 : from - k));
            z = b + product(table[k], a - b);
        } else if (action == PACK) {
            float2 a = TERM(k), b = conjugate(TERM(to - k));
            if (k == 0) a.y = b.y = 0.0f;
            z = b + product(conjugate(table[k]), a - b);
        }
        if (action == NARROW) ((__global float *)dst)[e] = src[e].x;
        else dst[e] = z * out_factors;
        if (++i == inner) {
            i = 0;
            if (++k >= to) k -= to, first += from * inner; // with "k = 0", Intel's GPU compiler crashes
        }
    }
}
