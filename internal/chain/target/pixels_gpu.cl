// Reading and writing pixels on a GPU.
//
// A work-item moves a run of neighbouring pixels as whole words, up to 16 bytes
// an instruction, and takes samples out of the words only when it needs them.
// Until then the load is in flight and the work-item gets on with other rows.

#define LANES 1
typedef float real;
typedef int integer;
#define as_real as_float
#define as_integer as_int

// sqrt(v), or 0 where v is denormal. Caring for denormals takes three more instructions.
INLINE real quick_sqrt(real v) {
#if HAS_PTX
    __asm__("sqrt.approx.ftz.f32 %0, %1;" : "=f"(v) : "f"(v));
    return v;
#else
    return sqrt(v);
#endif
}

#define WORDS(count, channels, size) (((count) * (channels) * (size) + 3) / 4)

// Fetches count pixels, each from a place of its own, by the border rule.
INLINE void fetch_from(uint *words, raster r, const int2 *places, int count) {
    // Pixels that are whole words move as such, and others by the sample.
    const int unit = r.channels * r.size % 4 == 0 ? 4 : r.size;
    const int units = r.channels * r.size / unit;
    UNROLLED(w, WORDS(count, r.channels, r.size)) words[w] = 0;
    UNROLLED(i, count) {
        const int x = border_index(places[i].x, r.width), y = border_index(places[i].y, r.height);
        if (BORDER == BORDER_ZERO && (x | y) < 0) continue;
        UNROLLED(k, units) {
            const int byte = (i * units + k) * unit;
            words[byte / 4] |= read_bits(pixel_address(r, x, y), k, unit) << byte % 4 * 8;
        }
    }
}

// The widest access, of 16, 8 or 4 bytes, that a run of count pixels is made of; else 1.
INLINE int access_size(raster r, int count) {
    const int bytes = count * r.channels * r.size;
    return bytes % 16 == 0 ? 16 : bytes % 8 == 0 ? 8 : bytes % 4 == 0 ? 4 : 1;
}

// Whether, in every row, each run that starts at a multiple of count is aligned for that access.
INLINE bool runs_are_aligned(raster r, int count) {
    return ((uint)(size_t)r.bytes | (uint)r.width * (r.channels * r.size)) % access_size(r, count) == 0;
}

// Fetches count pixels, at most 16, from (x, y) rightwards, by the border rule.
// A caller who knows them to be in the image, and aligned, can do without checks.
INLINE void fetch(uint *words, raster r, int x, int y, int count, bool checks) {
    const int bytes = count * r.channels * r.size, access = access_size(r, count);
    const int row = checks ? border_index(y, r.height) : y;
    global const uchar *at = pixel_address(r, x, row);
    const bool direct = !checks || (x >= 0 && x + count <= r.width && row >= 0 && (size_t)at % access == 0);
    if (direct && access == 16) {
        UNROLLED(k, bytes / 16) {
            const uint4 v = ((global const uint4 *)at)[k];
            words[4 * k] = v.x, words[4 * k + 1] = v.y, words[4 * k + 2] = v.z, words[4 * k + 3] = v.w;
        }
    } else if (direct && access == 8) {
        UNROLLED(k, bytes / 8) {
            const uint2 v = ((global const uint2 *)at)[k];
            words[2 * k] = v.x, words[2 * k + 1] = v.y;
        }
    } else if (direct && access == 4) {
        UNROLLED(k, bytes / 4) words[k] = ((global const uint *)at)[k];
    } else {
        int2 places[16];
        UNROLLED(i, count) places[i] = (int2)(x + i, y);
        fetch_from(words, r, places, count);
    }
}

// base with its lowest size bytes, which are zero, taken from word at the given byte.
INLINE uint low_bytes_from(uint base, uint word, int byte, int size) {
#if HAS_PTX
    uint bits; // one instruction: each digit of the last operand picks one of eight bytes
    __asm__("prmt.b32 %0, %1, %2, %3;" : "=r"(bits) : "r"(word), "r"(base), "r"(0x7600 + (size == 1 ? 5 : byte + 1) * 16 + byte));
    return bits;
#else
    return base | (word >> byte * 8 & (size == 1 ? 0xff : 0xffff));
#endif
}

// The word that starts up to 3 bytes into low, and goes on in high.
INLINE uint bytes_from(uint low, uint high, uint skipped) {
#if HAS_PTX
    uint word;
    __asm__("prmt.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(0x3210 + 0x1111 * skipped));
    return word;
#else
    return (uint)(((ulong)high << 32 | low) >> 8 * skipped);
#endif
}

// The word that is made of four bytes of some words, given their places.
INLINE uint picked_bytes(const uint *words, int4 at) {
#define BYTE(k) (uchar)(words[(k) / 4] >> (k) % 4 * 8)
    const union { uchar4 bytes; uint word; } both = {(uchar4)(BYTE(at.x), BYTE(at.y), BYTE(at.z), BYTE(at.w))};
    return both.word;
#undef BYTE
}

// The level at a byte of word. Placed so that its top bit is the exponent's lowest, a level
// already is a float: a denormal or one of the least normal ones, which have the same spacing.
INLINE float unscaled_level(uint word, int byte, int size) {
    uint bits = word >> byte * 8 & (size == 1 ? 0xff : 0xffff);
    if (!DENORMAL_LEVELS) return (float)bits;
#if HAS_PTX
    __asm__("prmt.b32 %0, %1, 0, %2;" : "=r"(bits) : "r"(word), "r"(0x4004 + (byte + size - 1) * 256 + (size == 1 ? 4 : byte) * 16));
#else
    bits <<= 24 - 8 * size;
#endif
    return as_float(bits);
}

// The value of channel c of the i-th fetched pixel.
INLINE float unpack(const uint *words, raster r, int i, int c) {
    const int byte = (i * r.channels + c) * r.size;
    if (r.size == 4) return value_of_bits(words[byte / 4], r.format);
    if (r.unscaled) return unscaled_level(words[byte / 4], byte % 4, r.size);
    // Converting an integer to a float is slow on GPUs. Placing its bits in the
    // fraction of a large float, and subtracting that float, is not.
    if (r.format == FORMAT_INT16) // with its sign flipped, it counts up from -32768
        return as_float(low_bytes_from(as_uint(0x1p23f), words[byte / 4] ^ 0x80008000u, byte % 4, 2)) - (0x1p23f + 32768.0f);
    const float large = r.size == 1 ? 32768.0f : 128.0f;
    const float t = as_float(low_bytes_from(as_uint(large), words[byte / 4], byte % 4, r.size)) - large;
    return SCALE_TO_TOP(t, r.size);
}

// Rounds v into channel c of the i-th pixel of words, which start as zeros.
INLINE void pack(uint *words, raster r, int i, int c, float v) {
    const int byte = (i * r.channels + c) * r.size;
    words[byte / 4] += bits_of_value(v, r.format) << byte % 4 * 8;
}

// Writes those of count packed pixels from (x, y) rightwards that are in the image.
INLINE void put(const uint *words, raster r, int x, int y, int count, bool checks) {
    const int bytes = count * r.channels * r.size;
    const bool inside = !checks || x + count <= r.width;
    global uchar *at = pixel_address(r, x, y);
    const size_t address = checks ? (size_t)at : 0;
    if (inside && bytes % 16 == 0 && address % 16 == 0) {
        UNROLLED(k, bytes / 16)
            ((global uint4 *)at)[k] = (uint4)(words[4 * k], words[4 * k + 1], words[4 * k + 2], words[4 * k + 3]);
    } else if (inside && bytes % 16 == 8 && address % 8 == 0) {
        UNROLLED(k, bytes / 8) ((global uint2 *)at)[k] = (uint2)(words[2 * k], words[2 * k + 1]);
    } else if (inside && bytes % 4 == 0 && address % 4 == 0) {
        UNROLLED(k, bytes / 4) ((global uint *)at)[k] = words[k];
    } else {
        UNROLLED(k, count * r.channels) {
            const int byte = k * r.size;
            if (!checks || x + k / r.channels < r.width) write_bits(at, k, r.size, words[byte / 4] >> byte % 4 * 8);
        }
    }
}

// The rest is for kernels that are written once for both schedules.

// The channels of the LANES pixels from (x, y) rightwards, by the border rule.
INLINE void load_pixels(real *pixels, raster r, int x, int y) {
    uint words[4];
    fetch(words, r, x, y, 1, true);
    UNROLLED(c, r.channels) pixels[c] = unpack(words, r, 0, c);
}

// The channels of LANES pixels, each from a place of its own, by the border rule.
INLINE void gather_pixels(real *pixels, raster r, const int2 *places) {
    uint words[4];
    fetch_from(words, r, places, 1);
    UNROLLED(c, r.channels) pixels[c] = unpack(words, r, 0, c);
}

// Writes those of the LANES pixels from (x, y) rightwards that are in the image.
INLINE void store_pixels(const real *pixels, raster r, int x, int y) {
    uint words[4] = {0};
    UNROLLED(c, r.channels) pack(words, r, 0, c, pixels[c]);
    put(words, r, x, y, 1, true);
}
