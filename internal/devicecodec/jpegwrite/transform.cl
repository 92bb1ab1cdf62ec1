// From pixels to quantised coefficients, in the same integers as package jpeg's separate.go and fdct.go.
// The blocks lie in local memory, and are changed in place.

// The Go type jpeg.EncoderTables describes these.
typedef struct {
    int reciprocals[2][64];
    uint places[64], orders[64];
    uint dc[2][16], ac[2][256];
} Tables;

// A block's 64 shorts and a word more, so that work-items with a block each use different banks.
#define PITCH 66

typedef struct {
    global const uchar *pixels;
    uint width, height, channels;
} Picture;

// Returns a pixel's colours, laid over white. Grey is in all three.
INLINE uint3 pixel_at(Picture p, uint x, uint y, uint *transparent) {
    global const uchar *at = p.pixels + ((size_t)y * p.width + x) * p.channels;
    uint3 rgb = (uint3)(at[0]);
    if (p.channels >= 3) rgb.yz = (uint2)(at[1], at[2]);
    if (p.channels % 2 == 0) {
        uint alpha = at[p.channels - 1];
        *transparent |= alpha != 255;
        rgb = (rgb * alpha + 255 * (255 - alpha) + 127) / 255;
    }
    return rgb;
}

// With 16 bits of fraction. The weights add up to 1, so grey stays as it is.
INLINE uint weigh(uint3 rgb) { return rgb.x * 19595 + rgb.y * 38470 + rgb.z * 7471; }

INLINE short luma(uint3 rgb) { return (weigh(rgb) + (1 << 15)) >> 16; }

// Stores how far blue and red lie from luma, for the sum of four pixels, at cb and a block after it.
INLINE void store_chroma(local short *cb, uint3 sum) {
    const long middle = (128L << 34) + (1L << 33) - (1L << 22);
    uint weighed = weigh(sum);
    cb[0] = ((long)(int)((sum.z << 16) - weighed) * 36984 + middle) >> 34;
    cb[PITCH] = ((long)(int)((sum.x << 16) - weighed) * 46744 + middle) >> 34;
}

// Fills in the samples of the 2 × 2 pixels at (x, y) within a unit that starts at (left, top).
// Past the picture's edges, each component repeats its last samples.
INLINE void separate(local short *unit, uint unit_blocks, Picture p, uint left, uint top, uint x, uint y, uint *transparent) {
    uint x0 = min(left + x, (p.width - 1) & ~1u), x1 = min(x0 + 1, p.width - 1);
    uint y0 = min(top + y, p.height - 1), y1 = min(y0 + 1, p.height - 1);
    uint3 a = pixel_at(p, x0, y0, transparent), b = pixel_at(p, x1, y0, transparent);
    uint3 c = pixel_at(p, x0, y1, transparent), d = pixel_at(p, x1, y1, transparent);
    if (unit_blocks == 6) store_chroma(unit + 4 * PITCH + y / 2 * 8 + x / 2, a + b + c + d);
    if (left + x >= p.width) a = b, c = d;

    local short *at = unit + (y / 8 * 2 + x / 8) * PITCH + y % 8 * 8 + x % 8;
    at[0] = luma(a), at[1] = luma(b), at[8] = luma(c), at[9] = luma(d);
    if (unit_blocks == 3) {
        store_chroma(at + PITCH, 4 * a), store_chroma(at + PITCH + 1, 4 * b);
        store_chroma(at + PITCH + 8, 4 * c), store_chroma(at + PITCH + 9, 4 * d);
    }
}

// Turns eight samples into frequencies with 13 bits of fraction (Loeffler, Ligtenberg and Moschytz, 1989).
INLINE void forward8(int *f, local const short *s, int step) {
    int a = s[0] + s[7 * step], b = s[step] + s[6 * step], c = s[2 * step] + s[5 * step], d = s[3 * step] + s[4 * step];
    int shared = (a - d + b - c) * 4433;
    f[0] = (a + d + b + c) * 8192, f[4] = (a + d - b - c) * 8192;
    f[2] = shared + (a - d) * 6270, f[6] = shared - (b - c) * 15137;

    a = s[0] - s[7 * step], b = s[step] - s[6 * step], c = s[2 * step] - s[5 * step], d = s[3 * step] - s[4 * step];
    shared = (a + b + c + d) * 9633;
    int ac = shared - (a + c) * 3196, bd = shared - (b + d) * 16069, ad = (a + d) * -7373, bc = (b + c) * -20995;
    f[1] = a * 12299 + ad + ac, f[3] = b * 25172 + bc + bd, f[5] = c * 16819 + bc + ac, f[7] = d * 2446 + ad + bd;
}

// Transforms and quantises a block. The result has bit 63 − k set if coefficient k, in zigzag order, is not 0.
INLINE ulong transform(local short *block, local const Tables *tables, uint is_chroma) {
    for (int row = 0; row < 8; row++) {
        int f[8];
        forward8(f, block + 8 * row, 1);
        f[0] -= 8 * 128 * 8192; // levels count from 128
        UNROLLED(i, 8) block[8 * row + i] = (f[i] + 1024) >> 11;
    }
    ulong nonzero = 0;
    uint negative = 0; // a bit for each row of the column before
    for (int column = 0; column < 8; column++) {
        int f[8];
        forward8(f, block + column, 8);
        // The Go form has two columns in a word, where a negative even one borrows 1 from the odd one.
        uint borrowed = column % 2 ? negative : 0;
        negative = 0;
        UNROLLED(row, 8) {
            int place = 8 * row + column;
            negative |= (uint)(f[row] < 0) << row;
            int value = (mul_hi(f[row] - (int)(borrowed >> row & 1), tables->reciprocals[is_chroma][place]) + (1 << 15)) >> 16;
            block[place] = value;
            nonzero |= (ulong)(value != 0) << (63 - tables->orders[place]);
        }
    }
    return nonzero;
}
