// Reads each output pixel at a place that is a linear function of its own, or the ratio of
// two: the nearest pixel there, or a blend of four.
//
// A square of the output is a square of the input at any angle, so its reads share cache
// lines. On a CPU a work-item owns such a square, of BLOCK x BLOCK pixels. On a GPU a warp
// reads for one at a time: a work-item owns RUN pixels of a row, a group's width apart.
// Pixels that are not whole words then change hands in local memory, to leave side by side.
//
// Places are integers with 32 bits of fraction. A float would be off by a
// thousandth of a pixel in a large image, and differently on each device.

// The three linear functions of a graph.Warp, and the corner of the input's part.
typedef struct {
    long3 origin, per_x, per_y;
    int2 corner;
} mapping;

INLINE long3 linear_at(mapping m, long x, long y) { return m.origin + x * m.per_x + y * m.per_y; }

#define FAR 0x1p24f

// The whole part of n / d, for d > 0, and its fraction. The quotient of floats is only a
// guess, but its remainder is exact, and small enough for another float to divide well.
INLINE int divided(float *fraction, long n, long d, float reciprocal) {
    const float guess = (float)n * reciprocal;
    *fraction = 0.0f;
    if (!(fabs(guess) < FAR)) return n < 0 ? -FAR : FAR;
    int whole = (int)guess;
    long rest = n - whole * d;
    const float more = (float)rest * reciprocal;
    int down = (int)more;
    down -= (float)down > more;
    whole += down, *fraction = more - (float)down;
    if (!NEAREST) return whole;
    rest -= down * d;
    return whole + (rest >= d - rest); // even if `more` fell on the wrong side of a whole number
}

// The pixel at or before a place, or else the nearest, and the way on to the next.
INLINE int2 place_of(float *fx, float *fy, long u, long v, long w) {
    if (PERSPECTIVE) {
        if (w < 0) u = -u, v = -v, w = -w;
        const float reciprocal = 1.0f / (float)w;
        return (int2)(divided(fx, u, w, reciprocal), divided(fy, v, w, reciprocal));
    }
    const long rounding = NEAREST ? 0x80000000L : 0;
    *fx = (float)(int)((uint)u >> 8) * 0x1p-24f, *fy = (float)(int)((uint)v >> 8) * 0x1p-24f;
    return (int2)((int)((u + rounding) >> 32), (int)((v + rounding) >> 32));
}

// gather_pixels, with the fill in place of the border rule if there is one.
INLINE void gather_or_fill(real *pixels, raster src, const int2 *places, uint4 fill) {
    gather_pixels(pixels, src, places);
#if FILLS
    union { integer all; int lane[LANES]; } inside;
    for (int i = 0; i < LANES; i++) inside.lane[i] = -((uint)places[i].x < (uint)src.width && (uint)places[i].y < (uint)src.height);
    const uint bits[4] = {fill.x, fill.y, fill.z, fill.w};
    UNROLLED(c, CHANNELS) pixels[c] = inside.all ? pixels[c] : (real)as_float(bits[c]);
#endif
}

// Blends the four pixels around a place.
INLINE void blend(real *pixels, real around[4][CHANNELS], real fx, real fy) {
    if (HAS_ALPHA) UNROLLED(k, 4) weight_by_alpha(around[k]);
    const real upper = (1.0f - fy) * LEVEL_SCALE, lower = fy * LEVEL_SCALE;
    const real weights[4] = {(1.0f - fx) * upper, fx * upper, (1.0f - fx) * lower, fx * lower};
    UNROLLED(c, CHANNELS) {
        pixels[c] = weights[0] * around[0][c];
        UNROLLED(k, 3) pixels[c] = fma(weights[k + 1], around[k + 1][c], pixels[c]);
    }
    if (HAS_ALPHA) unweight(pixels);
}

// Computes LANES pixels from their places, wherever those lie.
INLINE void read_at(real *pixels, raster src, const int2 *places, real fx, real fy, uint4 fill) {
#if NEAREST
    gather_or_fill(pixels, src, places, fill);
#else
    const uint bits[4] = {fill.x, fill.y, fill.z, fill.w};
    const int2 at = places[0];
    real around[4][CHANNELS];
    if (LANES == 1 && FILLS && (at.x < -1 || at.y < -1 || at.x >= src.width || at.y >= src.height)) {
        UNROLLED(k, 4) UNROLLED(c, CHANNELS) around[k][c] = as_float(bits[c]);
    } else UNROLLED(k, 4) {
        int2 corners[LANES];
        for (int i = 0; i < LANES; i++) corners[i] = places[i] + (int2)(k % 2, k / 2);
        gather_or_fill(around[k], src, corners, fill);
    }
    blend(pixels, around, fx, fy);
#endif
}

#if LANES > 1
OUTLINED void warp_block(global uchar *dst_bytes, global const uchar *src_bytes, int width, int height, int src_width, int src_height,
                         int left, int top, const mapping *m, uint4 fill)
{
    const raster src = raster_of(src_bytes, src_width, src_height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes, width, height, CHANNELS, DST_FORMAT);
    ROLLED for (int y = top; y < min(top + BLOCK, height); y++) {
        ROLLED for (int x = left; x < min(left + BLOCK, width); x += LANES) {
            real pixels[CHANNELS];
            int2 places[LANES];
            union { real all; float lane[LANES]; } fx, fy;
            const long3 at = linear_at(*m, x, y);
            for (int i = 0; i < LANES; i++)
                places[i] = place_of(fx.lane + i, fy.lane + i, at.x + i * m->per_x.x, at.y + i * m->per_x.y, at.z + i * m->per_x.z) - m->corner;
            read_at(pixels, src, places, fx.all, fy.all, fill);
            store_pixels(pixels, dst, x, y);
        }
    }
}
#else
// Two neighbours are read as the aligned words around them, which must lie within the row.
#define PIXEL (CHANNELS * SRC_SIZE)
#define MARGIN (PIXEL % 4 == 0 ? 0 : 6)
#define PAIR WORDS(2, CHANNELS, SRC_SIZE)

INLINE bool is_well_inside(raster src, int2 at) {
    return (uint)(at.x - MARGIN) < (uint)max(src.width - 1 - 2 * MARGIN, 0) && (uint)at.y < (uint)(src.height - 1);
}

// read_at for a run whose places are all well inside. It has no branch, so all its loads are
// under way before the first is waited for.
INLINE void read_run(float pixels[RUN][CHANNELS], raster src, const int2 *places, const float *fx, const float *fy) {
    uint words[RUN][2][PAIR + 1], skipped[RUN][2];
    UNROLLED(k, RUN) UNROLLED(j, 2) {
        global const uchar *first = pixel_address(src, places[k].x, places[k].y) + j * (long)src.width * PIXEL;
        skipped[k][j] = MARGIN ? (size_t)first % 4 : 0;
        UNROLLED(w, PAIR + (MARGIN > 0)) words[k][j][w] = ((global const uint *)(first - skipped[k][j]))[w];
    }
    UNROLLED(k, RUN) {
        float around[4][CHANNELS];
        UNROLLED(j, 2) {
            if (MARGIN) UNROLLED(w, PAIR) words[k][j][w] = bytes_from(words[k][j][w], words[k][j][w + 1], skipped[k][j]);
            UNROLLED(i, 2) UNROLLED(c, CHANNELS) around[2 * j + i][c] = unpack(words[k][j], src, i, c);
        }
        blend(pixels[k], around, fx[k], fy[k]);
    }
}
#endif

#define OUT_PIXEL (CHANNELS * DST_SIZE)
#define OUT_WORDS WORDS(1, CHANNELS, DST_SIZE)
#define APART(byte) ((byte) / OUT_PIXEL % RUN * 4 * OUT_WORDS + (byte) % OUT_PIXEL)
// The rows of a warp start in different banks, both for the writes and for the reads.
#define PITCH (RUN * GROUP_WIDTH + GROUP_WIDTH + 1)

GRID_KERNEL void warp(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                      int width, int height, int src_width, int src_height, int src_left, int src_top,
                      long4 origin, long4 per_x, long4 per_y, uint4 fill, GROUP_RANGE)
{
    const int3 place = grid_place((width + RUN - 1) / RUN, (height + BLOCK - 1) / BLOCK, group_range);
    const mapping m = {origin.xyz, per_x.xyz, per_y.xyz, (int2)(src_left, src_top)};
    src_bytes += SLICE(place.z, src_width, src_height) * SRC_SIZE, dst_bytes += SLICE(place.z, width, height) * DST_SIZE;
#if LANES > 1
    warp_block(dst_bytes, src_bytes, width, height, src_width, src_height, place.x * BLOCK, place.y * BLOCK, &m, fill);
#else
    raster src = raster_of(src_bytes, src_width, src_height, CHANNELS, SRC_FORMAT);
    if (UNSCALED) src = unscaled(src);
    const raster dst = raster_of(dst_bytes, width, height, CHANNELS, DST_FORMAT);
    const int column = get_local_id(0) % GROUP_WIDTH, left = (place.x - column) * RUN, y = place.y;
    const long3 first = linear_at(m, left + column, y);
#if OUT_PIXEL % 4 != 0
    local uint lines[OUT_WORDS][GROUP_HEIGHT * PITCH];
    const int line = get_local_id(0) / GROUP_WIDTH * PITCH;
#endif
    int2 places[RUN];
    float fx[RUN], fy[RUN], pixels[RUN][CHANNELS];
    bool inside = !NEAREST;
    UNROLLED(k, RUN) {
        const long3 at = first + (long)(k * GROUP_WIDTH) * m.per_x;
        places[k] = place_of(fx + k, fy + k, at.x, at.y, at.z) - m.corner;
        inside &= is_well_inside(src, places[k]);
    }
    if (inside) read_run(pixels, src, places, fx, fy);
    else UNROLLED(k, RUN) read_at(pixels[k], src, places + k, fx[k], fy[k], fill);
    UNROLLED(k, RUN) {
        const int offset = column + k * GROUP_WIDTH;
        uint words[OUT_WORDS] = {0};
        UNROLLED(c, CHANNELS) pack(words, dst, 0, c, pixels[k][c]);
#if OUT_PIXEL % 4 == 0
        if (left + offset < width && y < height) put(words, dst, left + offset, y, 1, true);
    }
#else
        UNROLLED(w, OUT_WORDS) lines[w][line + offset] = words[w];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint apart[RUN * OUT_WORDS], run[WORDS(RUN, CHANNELS, DST_SIZE)];
    UNROLLED(i, RUN) UNROLLED(w, OUT_WORDS) apart[i * OUT_WORDS + w] = lines[w][line + column * RUN + i];
    UNROLLED(k, WORDS(RUN, CHANNELS, DST_SIZE)) run[k] = picked_bytes(apart, (int4)(APART(4 * k), APART(4 * k + 1), APART(4 * k + 2), APART(4 * k + 3)));
    if (place.x * RUN < width && y < height) put(run, dst, place.x * RUN, y, RUN, true);
#endif
#endif
}
