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

#define PIXEL (CHANNELS * SRC_SIZE)

// Reads the four pixels from each place on, unless that needs more care than this takes.
INLINE bool read_quickly(real around[4][CHANNELS], raster src, const int2 *places, uint4 fill) {
#if LANES == 1
    const int2 at = places[0];
    if (FILLS && (at.x < -1 || at.y < -1 || at.x >= src.width || at.y >= src.height)) {
        const uint bits[4] = {fill.x, fill.y, fill.z, fill.w};
        UNROLLED(k, 4) UNROLLED(c, CHANNELS) around[k][c] = as_float(bits[c]);
        return true;
    }
    // Two neighbours are read as the aligned words around them, which must lie within the row.
    const int margin = PIXEL % 4 == 0 ? 0 : 3, count = WORDS(2, CHANNELS, SRC_SIZE);
    if (at.x < margin || at.y < 0 || at.x + 1 + margin >= src.width || at.y + 1 >= src.height) return false;
    UNROLLED(j, 2) {
        global const uchar *first = pixel_address(src, at.x, at.y + j);
        const uint skipped = PIXEL % 4 == 0 ? 0 : (size_t)first % 4;
        global const uint *aligned = (global const uint *)(first - skipped);
        uint words[WORDS(2, CHANNELS, SRC_SIZE) + 1];
        UNROLLED(k, count + 1) words[k] = k < count || skipped + 2 * PIXEL > 4 * count ? aligned[k] : 0;
        if (PIXEL % 4 != 0) UNROLLED(k, count) words[k] = bytes_from(words[k], words[k + 1], skipped);
        UNROLLED(i, 2) UNROLLED(c, CHANNELS) around[2 * j + i][c] = unpack(words, src, i, c);
    }
    return true;
#else
    return false;
#endif
}

// Computes LANES pixels of a row, given the linear functions at the first.
INLINE void read_at(real *pixels, raster src, mapping m, long3 at, uint4 fill) {
    int2 places[LANES];
    union { real all; float lane[LANES]; } fx, fy;
    for (int i = 0; i < LANES; i++)
        places[i] = place_of(fx.lane + i, fy.lane + i, at.x + i * m.per_x.x, at.y + i * m.per_x.y, at.z + i * m.per_x.z) - m.corner;
#if NEAREST
    gather_or_fill(pixels, src, places, fill);
#else
    real around[4][CHANNELS];
    if (!read_quickly(around, src, places, fill)) UNROLLED(k, 4) {
        int2 corners[LANES];
        for (int i = 0; i < LANES; i++) corners[i] = places[i] + (int2)(k % 2, k / 2);
        gather_or_fill(around[k], src, corners, fill);
    }
    if (HAS_ALPHA) UNROLLED(k, 4) weight_by_alpha(around[k]);
    UNROLLED(c, CHANNELS)
        pixels[c] = (1.0f - fy.all) * ((1.0f - fx.all) * around[0][c] + fx.all * around[1][c]) +
                    fy.all * ((1.0f - fx.all) * around[2][c] + fx.all * around[3][c]);
    if (HAS_ALPHA) unweight(pixels);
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
            read_at(pixels, src, *m, linear_at(*m, x, y), fill);
            store_pixels(pixels, dst, x, y);
        }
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
    const raster src = raster_of(src_bytes, src_width, src_height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes, width, height, CHANNELS, DST_FORMAT);
    const int column = get_local_id(0) % GROUP_WIDTH, left = (place.x - column) * RUN, y = place.y;
    const long3 first = linear_at(m, left + column, y);
#if OUT_PIXEL % 4 != 0
    local uint lines[OUT_WORDS][GROUP_HEIGHT * PITCH];
    const int line = get_local_id(0) / GROUP_WIDTH * PITCH;
#endif
    UNROLLED(k, RUN) {
        const int offset = column + k * GROUP_WIDTH;
        float pixel[CHANNELS];
        uint words[OUT_WORDS] = {0};
        read_at(pixel, src, m, first + (long)(k * GROUP_WIDTH) * m.per_x, fill);
        UNROLLED(c, CHANNELS) pack(words, dst, 0, c, pixel[c]);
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
