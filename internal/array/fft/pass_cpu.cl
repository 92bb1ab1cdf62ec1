// One pass of the FFT on a CPU; butterflies.cl has the algorithm.
//
// A work-item, alone in its group, transforms eight lines at once, one in each lane of its
// vectors, so that no butterfly needs a shuffle. It gathers them into a tile that stays in the
// cache, runs the stages from one half of the tile to the other, and scatters the result.
// Lengths and radices are arguments, so this program serves all lengths.

#define LANES 8
#define AHEAD 8 // strided points that are prefetched, since a CPU does not guess past a page

INLINE cplx gather(__global const float2 *from, const ulong *at) {
    const float16 z = (float16)(from[at[0]], from[at[1]], from[at[2]], from[at[3]], from[at[4]], from[at[5]], from[at[6]], from[at[7]]);
    return cplx_of(z.even, z.odd);
}

INLINE float16 interleaved(cplx z) { return ((float16)(z.re, z.im)).s08192a3b4c5d6e7f; }

// Transposes 8 × 8 floats, which turns four adjacent points of each line into the lanes of four points, and back.
INLINE void transpose(float8 *m) {
    float8 t[8];
    UNROLLED(i, 4) {
        const float16 two = (float16)(m[2 * i], m[2 * i + 1]);
        t[2 * i] = two.s08194c5d, t[2 * i + 1] = two.s2a3b6e7f;
    }
    float8 u[8];
    UNROLLED(i, 4) {
        const float16 two = (float16)(t[i / 2 * 4 + i % 2], t[i / 2 * 4 + i % 2 + 2]);
        u[2 * i] = two.s018945cd, u[2 * i + 1] = two.s23ab67ef;
    }
    UNROLLED(i, 4) m[i] = (float8)(u[i].lo, u[i + 4].lo), m[i + 4] = (float8)(u[i].hi, u[i + 4].hi);
}

// Lanes past the last line repeat it, and so write what it writes.
INLINE void find_lines(ulong *at, ulong first, ulong lines, uint length, ulong stride) {
    for (int lane = 0; lane < LANES; lane++) at[lane] = first_point(min(first + lane, lines - 1), length, stride);
}

INLINE bool side_by_side(const ulong *at) { return at[LANES - 1] == at[0] + LANES - 1 && at[LANES - 1] == at[LANES - 2] + 1; }

OUTLINED void load_lines(__local cplx *tile, __global const float2 *src, const ulong *at, uint length, ulong stride, float2 factors) {
    uint r = 0;
    if (stride == 1) {
        for (; r + 8 <= length; r += 8) {
            float8 low[8], high[8];
            UNROLLED(lane, LANES) {
                const float16 z = LOAD16(__global, float, src + at[lane] + r);
                low[lane] = z.lo, high[lane] = z.hi;
            }
            transpose(low), transpose(high);
            UNROLLED(i, 4) {
                tile[r + i] = cplx_of(low[2 * i], low[2 * i + 1] * factors.y);
                tile[r + i + 4] = cplx_of(high[2 * i], high[2 * i + 1] * factors.y);
            }
        }
    } else if (side_by_side(at)) {
        for (; r < length; r++) {
            PREFETCH(src + at[0] + (r + AHEAD) * stride);
            const float16 z = LOAD16(__global, float, src + at[0] + r * stride);
            tile[r] = cplx_of(z.even, z.odd * factors.y);
        }
    }
    for (; r < length; r++) tile[r] = scaled(gather(src + r * stride, at), factors);
}

OUTLINED void store_lines(__global float2 *dst, __local const cplx *tile, const ulong *at, uint length, ulong stride, float2 factors) {
    uint r = 0;
    if (stride == 1) {
        for (; r + 8 <= length; r += 8) {
            float8 low[8], high[8];
            UNROLLED(i, 4) {
                low[2 * i] = tile[r + i].re * factors.x, low[2 * i + 1] = tile[r + i].im * factors.y;
                high[2 * i] = tile[r + i + 4].re * factors.x, high[2 * i + 1] = tile[r + i + 4].im * factors.y;
            }
            transpose(low), transpose(high);
            UNROLLED(lane, LANES) STORE16(__global, float, dst + at[lane] + r, (float16)(low[lane], high[lane]));
        }
    } else if (side_by_side(at)) {
        for (; r < length; r++) {
            PREFETCH(dst + at[0] + (r + AHEAD) * stride);
            STORE16(__global, float, dst + at[0] + r * stride, interleaved(scaled(tile[r], factors)));
        }
    }
    for (; r < length; r++) {
        const union { float16 all; float2 lane[LANES]; } z = {interleaved(scaled(tile[r], factors))};
        UNROLLED(lane, LANES) dst[at[lane] + r * stride] = z.lane[lane];
    }
}

#define STAGE(radix)                                                                                 \
    case radix:                                                                                      \
        for (size_t j = 0; j < step; j += done)                                                      \
            for (size_t k = 0; k < done; k++) {                                                      \
                cplx v[radix];                                                                       \
                UNROLLED(r, radix) v[r] = from[j + k + r * step];                                    \
                if (k > 0) UNROLLED(r, radix - 1) v[r + 1] = rotated(v[r + 1], twiddles[(r + 1) * done + k]); \
                dft##radix(v);                                                                       \
                UNROLLED(r, radix) to[j * radix + k + r * done] = v[r];                              \
            }                                                                                        \
        break;

OUTLINED void stage(__local cplx *restrict to, __local const cplx *restrict from, __global const float2 *restrict twiddles,
                    uint radix, size_t done, size_t step) {
    switch (radix) {
        STAGE(2) STAGE(4) STAGE(8)
#if ODD_RADICES
        STAGE(3) STAGE(5) STAGE(7) STAGE(11) STAGE(13)
#endif
    }
}

OUTLINED void twiddle_lines(__local cplx *tile, __global const float2 *table, const ulong *low, const ulong *high, uint length, uint row_width) {
    for (uint r = 0; r < length; r++, table += row_width) tile[r] = times(times(tile[r], gather(table, low)), gather(table, high));
}

// radices has four bits for each stage, the first stage's lowest. The work-item does `blocks` times eight lines.
// The tile is an argument, because PoCL gives an outlined function the wrong copy of one that is declared here.
__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void fft_pass_lanes(PASS_PARAMETERS, const uint length, const ulong radices, const uint blocks, __local float16 *memory, GROUP_RANGE) {
    __local cplx *const tile = (__local cplx *)memory;
    const ulong begin = (ulong)GROUP_ID(0) * blocks * LANES, end = min(begin + blocks * LANES, lines);
    for (ulong first = begin; first < end; first += LANES) {
        ulong at[LANES], low[LANES], high[LANES];
        __local cplx *from = tile, *to = tile + length;
        find_lines(at, first, lines, length, in_stride);
        load_lines(from, src, at, length, in_stride, in_factors);
        if (out_stride > inner) {
            for (int lane = 0; lane < LANES; lane++) {
                const uint2 columns = twiddle_columns(min(first + lane, lines - 1), out_stride, inner, low_bits);
                low[lane] = columns.x, high[lane] = columns.y;
            }
            twiddle_lines(from, pass_twiddles, low, high, length, row_width);
        }
        uint done = 1;
        for (ulong rest = radices; rest != 0; rest >>= 4) {
            const uint radix = rest & 15;
            stage(to, from, stage_twiddles, radix, done, length / radix);
            __local cplx *const result = to;
            to = from, from = result, done *= radix;
        }
        find_lines(at, first, lines, length, out_stride);
        store_lines(dst, from, at, length, out_stride, out_factors);
    }
}
