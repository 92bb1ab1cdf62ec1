// One pass of the FFT on a GPU; butterflies.cl has the algorithm.
//
// A work-group owns LINES lines of LENGTH points, and ITEMS of its work-items share a line. Each
// keeps up to 16 points in registers, and does whole butterflies on them. Between two stages
// they exchange the points through local memory, so global memory is read once and written once.
//
//     global ─▶ registers ─▶ local ─▶ registers ─▶ local ─▶ registers ─▶ global
//               radix 16              radix 8               radix 8             (1024 points)
//
// Neighbouring work-items must touch neighbouring addresses. Where a line's points are adjacent
// they take neighbouring butterflies of one line, and where the points are strided, the same
// butterfly of neighbouring lines. An exchange can change from the one to the other for free.
//
// STAGES spells the stages, as in "FIRST(16) NEXT(16, 8, 16) NEXT(8, 8, 128) LAST(8)".

// A work-item's butterflies in a stage are `item`, `item + ITEMS`, and so on. Point r of its b-th
// is in register b × radix + r. Where ITEMS does not divide them, some are spare.
#define BUTTERFLIES(radix) ((LENGTH / radix + ITEMS - 1) / ITEMS)
#define EACH_BUTTERFLY(radix) UNROLLED(b, BUTTERFLIES(radix)) if (LENGTH / radix % ITEMS == 0 || J < LENGTH / radix)
#define EACH_POINT(radix) EACH_BUTTERFLY(radix) UNROLLED(r, radix)
#define J (item + b * ITEMS)
#define POINT(radix) v[b * radix + r]

// The tile skips a float after every 32, or a stage's writes would all fall in a few banks. In a
// power of two, a butterfly's first place and a point's offset share no bit, so the offset's part is a constant.
#define PADDED(i) ((i) + (i) / 32)
#define TILE(first, offset) tile[own * PITCH + (LENGTH & (LENGTH - 1) ? PADDED((first) + (offset)) : PADDED(first) + PADDED(offset))]

#define TAKE_PLACE(strided)                                                    \
    own = strided ? id % LINES : id / ITEMS;                                   \
    item = strided ? id / LINES : id % ITEMS;

#define FIRST(radix)                                                           \
    TAKE_PLACE(STRIDED_IN)                                                     \
    {                                                                          \
        const ulong line = min(first_line + own, lines - 1), stride = STRIDED_IN ? in_stride : 1; \
        __global const float2 *from = src + first_point(line, LENGTH, stride) + item * stride; \
        EACH_POINT(radix) {                                                    \
            const float2 z = from[(b * ITEMS + r * (LENGTH / radix)) * stride]; \
            POINT(radix) = cplx_of(z.x, z.y * in_factors.y);                   \
        }                                                                      \
        if (TWIDDLED) {                                                        \
            const uint2 columns = twiddle_columns(line, out_stride, inner, low_bits); \
            EACH_POINT(radix) {                                                \
                const uint row = (J + r * (LENGTH / radix)) * row_width;       \
                POINT(radix) = rotated(rotated(POINT(radix), pass_twiddles[row + columns.x]), pass_twiddles[row + columns.y]); \
            }                                                                  \
        }                                                                      \
    }                                                                          \
    EACH_BUTTERFLY(radix) dft##radix(v + b * radix);

// The real parts cross first and then the imaginary ones, so that the tile holds lines twice as long.
#define EXCHANGE(part, before, radix, done)                                    \
    TAKE_PLACE((done == before ? STRIDED_IN : STRIDED_OUT))                    \
    EACH_POINT(before) TILE(J / (done / before) * done + J % (done / before), r * (done / before)) = POINT(before).part; \
    barrier(CLK_LOCAL_MEM_FENCE);                                              \
    TAKE_PLACE(STRIDED_OUT)                                                    \
    EACH_POINT(radix) POINT(radix).part = TILE(J, r * (LENGTH / radix));

#define NEXT(before, radix, done)                                              \
    if (done > before) barrier(CLK_LOCAL_MEM_FENCE);                           \
    EXCHANGE(re, before, radix, done)                                          \
    barrier(CLK_LOCAL_MEM_FENCE);                                              \
    EXCHANGE(im, before, radix, done)                                          \
    EACH_POINT(radix) if (r > 0) POINT(radix) = rotated(POINT(radix), (stage_twiddles + J % done)[r * done]); \
    EACH_BUTTERFLY(radix) dft##radix(v + b * radix);

#define LAST(radix)                                                            \
    if (first_line + own < lines) {                                            \
        const ulong stride = STRIDED_OUT ? out_stride : 1;                     \
        __global float2 *to = dst + first_point(first_line + own, LENGTH, stride) + item * stride; \
        EACH_POINT(radix) to[(b * ITEMS + r * (LENGTH / radix)) * stride] = (float2)(POINT(radix).re, POINT(radix).im) * out_factors; \
    }

__kernel __attribute__((reqd_work_group_size(LINES * ITEMS, 1, 1)))
void fft_pass_tiles(PASS_PARAMETERS, GROUP_RANGE) {
    __local float tile[TILE_FLOATS];
    const uint id = (uint)get_local_id(0) % (LINES * ITEMS); // tells the compiler its range
    const ulong first_line = (ulong)GROUP_ID(0) * LINES;
    uint own, item; // the work-item's line in the group, and its number in that line
    cplx v[16];
    STAGES
}
