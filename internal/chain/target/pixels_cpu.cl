// Reading and writing pixels on a CPU.
//
// A real is one channel of 16 neighbouring pixels. Memory has the channels
// interleaved, so a load reads one vector of samples for each channel and then
// sorts the samples into their channels with shuffles.

#define LANES 16
typedef float16 real;
typedef int16 integer;
#define as_real as_float16
#define as_integer as_int16
#define quick_sqrt sqrt

INLINE real load_real(const float *at) { return LOAD16(private, float, at); }
INLINE void store_real(float *at, real v) { STORE16(private, float, at, v); }

// The k-th 16 samples from an address on, as levels of 8 or 16 bits and as values.
INLINE real read_levels(global const uchar *at, int k, int size) {
    at += k * LANES * size;
    return size == 1 ? CONVERT16(float, LOAD16(global, uchar, at)) : CONVERT16(float, LOAD16(global, ushort, at));
}

INLINE real read_vector(global const uchar *at, int k, int format) {
    at += k * LANES * SIZE_OF(format);
    if (format == FORMAT_FLOAT32) return LOAD16(global, float, at);
    if (format == FORMAT_INT16) return CONVERT16(float, LOAD16(global, short, at));
    if (format == FORMAT_INT32) return CONVERT16(float, LOAD16(global, int, at));
    if (format == FORMAT_UINT32) return CONVERT16(float, LOAD16(global, uint, at));
    const real t = read_levels(at, 0, SIZE_OF(format)) * (format == FORMAT_UINT8 ? 0x1p-8f : 0x1p-16f);
    return SCALE_TO_TOP(t, SIZE_OF(format));
}

INLINE void write_vector(global uchar *at, int k, int format, real v) {
    at += k * LANES * SIZE_OF(format);
    if (format == FORMAT_UINT8) STORE16(global, uchar, at, CONVERT16(uchar, ROUND_TO_LEVEL(v, 1, real, as_int16)));
    else if (format == FORMAT_UINT16) STORE16(global, ushort, at, CONVERT16(ushort, ROUND_TO_LEVEL(v, 2, real, as_int16)));
    else if (format == FORMAT_INT16) STORE16(global, ushort, at, CONVERT16(ushort, ROUND_TO_INT16(v, real, as_int16)));
    else if (format == FORMAT_INT32) STORE16(global, int, at, v >= 0x1p31f ? (int16)INT_MAX : CONVERT16(int, WHOLE_INT32(v, real)));
    else if (format == FORMAT_UINT32) STORE16(global, uint, at, v >= 0x1p32f ? (uint16)UINT_MAX : CONVERT16(uint, WHOLE_UINT32(v, real)));
    else STORE16(global, float, at, v);
}

// From samples as memory has them to one vector a channel.
INLINE void deinterleave(real *out, const real *v, int channels) {
    if (channels == 1) {
        out[0] = v[0];
    } else if (channels == 2) {
        out[0] = (real)(v[0].even, v[1].even);
        out[1] = (real)(v[0].odd, v[1].odd);
    } else if (channels == 3) {
        out[0] = (real)(v[0].s0369, v[0].scf, v[1].s258b, v[1].se, v[2].s147a, v[2].sd);
        out[1] = (real)(v[0].s147a, v[0].sd, v[1].s0369, v[1].scf, v[2].s258b, v[2].se);
        out[2] = (real)(v[0].s258b, v[0].se, v[1].s147a, v[1].sd, v[2].s0369, v[2].scf);
    } else {
        out[0] = (real)(v[0].s048c, v[1].s048c, v[2].s048c, v[3].s048c);
        out[1] = (real)(v[0].s159d, v[1].s159d, v[2].s159d, v[3].s159d);
        out[2] = (real)(v[0].s26ae, v[1].s26ae, v[2].s26ae, v[3].s26ae);
        out[3] = (real)(v[0].s37bf, v[1].s37bf, v[2].s37bf, v[3].s37bf);
    }
}

// The inverse of deinterleave.
INLINE void interleave(real *v, const real *in, int channels) {
    UNROLLED(k, channels) v[k] = in[0];
    if (channels == 2) {
        v[0].even = in[0].lo, v[1].even = in[0].hi;
        v[0].odd = in[1].lo, v[1].odd = in[1].hi;
    } else if (channels == 3) {
        const real r = in[0], g = in[1], b = in[2];
        v[0] = (real)(r.s0, g.s0, b.s0, r.s1, g.s1, b.s1, r.s2, g.s2, b.s2, r.s3, g.s3, b.s3, r.s4, g.s4, b.s4, r.s5);
        v[1] = (real)(g.s5, b.s5, r.s6, g.s6, b.s6, r.s7, g.s7, b.s7, r.s8, g.s8, b.s8, r.s9, g.s9, b.s9, r.sa, g.sa);
        v[2] = (real)(b.sa, r.sb, g.sb, b.sb, r.sc, g.sc, b.sc, r.sd, g.sd, b.sd, r.se, g.se, b.se, r.sf, g.sf, b.sf);
    } else if (channels == 4) {
        v[0].s048c = in[0].s0123, v[1].s048c = in[0].s4567, v[2].s048c = in[0].s89ab, v[3].s048c = in[0].scdef;
        v[0].s159d = in[1].s0123, v[1].s159d = in[1].s4567, v[2].s159d = in[1].s89ab, v[3].s159d = in[1].scdef;
        v[0].s26ae = in[2].s0123, v[1].s26ae = in[2].s4567, v[2].s26ae = in[2].s89ab, v[3].s26ae = in[2].scdef;
        v[0].s37bf = in[3].s0123, v[1].s37bf = in[3].s4567, v[2].s37bf = in[3].s89ab, v[3].s37bf = in[3].scdef;
    }
}

// One sample from each of 16 words, at the given byte. Placing its bits in the
// fraction of a large float, and subtracting that float, converts and scales it.
INLINE real unpack(uint16 words, int byte, raster r) {
    const int format = r.format, size = r.size;
    if (format == FORMAT_FLOAT32) return as_real(words);
    if (format == FORMAT_INT16) return CONVERT16(float, as_int16(words << (16 - 8 * byte)) >> 16);
    if (format == FORMAT_INT32) return CONVERT16(float, as_int16(words));
    if (format == FORMAT_UINT32) return CONVERT16(float, words);
    const uint16 level = words >> 8 * byte & (size == 1 ? 0xff : 0xffff);
    if (r.unscaled) return CONVERT16(float, as_int16(level));
    const float large = size == 1 ? 32768.0f : 128.0f;
    const real t = as_real(level | as_uint(large)) - large;
    return SCALE_TO_TOP(t, size);
}

// A union, since OpenCL leaves as_uint4 of 16 lanes for each driver to define.
INLINE uint4 words_of(uchar16 bytes) {
    const union { uchar16 bytes; uint4 words; } both = {bytes};
    return both.words;
}

// 16 pixels of 8-bit colour, one a word. That takes no shuffles across a
// register, which are slow.
INLINE uint16 read_colours(global const uchar *at, int channels) {
#define FOUR(offset, bytes) words_of(LOAD16(global, uchar, at + offset).bytes)
    if (channels == 4) return (uint16)(FOUR(0, s0123456789abcdef), FOUR(16, s0123456789abcdef),
                                       FOUR(32, s0123456789abcdef), FOUR(48, s0123456789abcdef));
    return (uint16)(FOUR(0, s0122345567889abb), FOUR(12, s0122345567889abb),
                    FOUR(24, s0122345567889abb), FOUR(32, s45667899abccdeff));
#undef FOUR
}

// The channels of LANES pixels, each from a place of its own, by the border
// rule. Only the copying is done lane by lane.
INLINE void gather_pixels(real *pixels, raster r, const int2 *places) {
    union { uint16 all; uint lane[LANES]; } words[4];
    ROLLED for (int i = 0; i < LANES; i++) {
        const int x = border_index(places[i].x, r.width), y = border_index(places[i].y, r.height);
        uint pixel[4] = {0};
        if (BORDER != BORDER_ZERO || (x | y) >= 0)
            UNROLLED(c, r.channels) pixel[c * r.size / 4] |= read_bits(pixel_address(r, x, y), c, r.size) << c * r.size % 4 * 8;
        UNROLLED(w, (r.channels * r.size + 3) / 4) words[w].lane[i] = pixel[w];
    }
    UNROLLED(c, r.channels) pixels[c] = unpack(words[c * r.size / 4].all, c * r.size % 4, r);
}

// The channels of the LANES pixels from (x, y) rightwards, by the border rule.
INLINE void load_pixels(real *pixels, raster r, int x, int y) {
    const int row = border_index(y, r.height);
    if (x >= 0 && x + LANES <= r.width && row >= 0) {
        global const uchar *at = pixel_address(r, x, row);
        // The next row is far away in memory, where the CPU would not look ahead by itself.
        UNROLLED(line, (r.channels * r.size + 3) / 4) PREFETCH(at + (long)r.width * r.channels * r.size + 64 * line);
        if (r.size == 1 && r.channels >= 3) {
            const uint16 words = read_colours(at, r.channels);
            UNROLLED(c, r.channels) pixels[c] = unpack(words, c, r);
        } else {
            real samples[4];
            UNROLLED(k, r.channels) samples[k] = r.unscaled ? read_levels(at, k, r.size) : read_vector(at, k, r.format);
            deinterleave(pixels, samples, r.channels);
        }
    } else {
        int2 places[LANES];
        for (int i = 0; i < LANES; i++) places[i] = (int2)(x + i, y);
        gather_pixels(pixels, r, places);
    }
}

// Writes those of the LANES pixels from (x, y) rightwards that are in the image.
INLINE void store_pixels(const real *pixels, raster r, int x, int y) {
    if (x + LANES <= r.width) {
        UNROLLED(line, (r.channels * r.size + 3) / 4) PREFETCH(pixel_address(r, x, y + 1) + 64 * line);
        real samples[4];
        interleave(samples, pixels, r.channels);
        UNROLLED(k, r.channels) write_vector(pixel_address(r, x, y), k, r.format, samples[k]);
    } else {
        float channels[4][LANES];
        UNROLLED(c, r.channels) store_real(channels[c], pixels[c]);
        ROLLED for (int i = 0; x + i < r.width; i++) {
            float pixel[4];
            UNROLLED(c, r.channels) pixel[c] = channels[c][i];
            store_pixel(pixel, r, x + i, y);
        }
    }
}
