// Images in device memory, and the conversion of their samples.
//
// Helpers take formats and counts as ordinary parameters. They are always
// inlined and those arguments are constants, so their loops unroll, their
// branches on the format vanish, and their arrays become registers.

#if defined(__clang__)
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#else
#define ROLLED _Pragma("unroll 1")
#endif

// A format, such as FORMAT_UINT8, says how samples are stored. target.go numbers them, and the first
// digit is their size in bytes: Oclgrind would misread a mask of the last.
// Unsigned 8- and 16-bit samples are scaled to 0..1, and all others mean what is stored.
#define SIZE_OF(format) ((format) >> 4)

// Channel c of pixel (x, y) is sample (y * width + x) * channels + c.
typedef struct {
    global uchar *bytes;
    int width, height;
    int channels;
    int format, size;
    bool unscaled;
} raster;

INLINE raster raster_of(global const uchar *bytes, int width, int height, int channels, int format) {
    const raster r = {(global uchar *)bytes, width, height, channels, format, SIZE_OF(format), false};
    return r;
}

// An image of unsigned 8- or 16-bit samples, from which the schedule's loads give values
// that are quicker to come by. Times LevelScale in target.go, they lie in 0..1.
INLINE raster unscaled(raster r) {
    r.unscaled = true;
    return r;
}

INLINE global uchar *pixel_address(raster r, int x, int y) {
    return r.bytes + ((long)y * r.width + x) * (r.channels * r.size);
}

// The bits of the k-th sample from an address on.
INLINE uint read_bits(global const uchar *at, int k, int size) {
    return size == 1 ? at[k] : size == 2 ? ((global const ushort *)at)[k] : ((global const uint *)at)[k];
}

INLINE void write_bits(global uchar *at, int k, int size, uint bits) {
    if (size == 1) at[k] = (uchar)bits;
    else if (size == 2) ((global ushort *)at)[k] = (ushort)bits;
    else ((global uint *)at)[k] = bits;
}

// The largest integer sample, which means 1.
#define TOP_LEVEL(size) ((size) == 1 ? 255.0f : 65535.0f)

// level / 255 from t = level / 256, or likewise for 16 bits. For every level
// this is the correctly rounded quotient, which a product with 1 / 255 is not.
#define SCALE_TO_TOP(t, size) ((t) + (t) * (1.0f / TOP_LEVEL(size)))

// v clamped, scaled and rounded to an integer, with NaN as 0. Floats from 2^23
// on are whole numbers, so adding 2^23 rounds and leaves the level in the low bits.
#define ROUND_TO_LEVEL(v, size, type, as_bits) \
    (as_bits(fma(fmin(fmax(v, 0.0f), 1.0f), (type)TOP_LEVEL(size), (type)0x1p23f)) - 0x4b000000)

// The same for an int16, in the low half. Adding 1.5 x 2^23 also rounds negative numbers.
#define ROUND_TO_INT16(v, type, as_bits) as_bits(fmin(fmax(v == v ? v : (type)0.0f, -32768.0f), 32767.0f) + 0x1.8p23f)

// v rounded, and brought within the floats that convert to a 32-bit integer. The caller
// saturates at the top, where the largest integer is no float.
#define WHOLE_WITHIN(v, type, low, high) fmin(fmax(v == v ? rint(v) : (type)0.0f, low), high)
#define WHOLE_INT32(v, type) WHOLE_WITHIN(v, type, -0x1p31f, 0x1.fffffep30f)
#define WHOLE_UINT32(v, type) WHOLE_WITHIN(v, type, 0.0f, 0x1.fffffep31f)

INLINE float value_of_bits(uint bits, int format) {
    if (format == FORMAT_FLOAT32) return as_float(bits);
    if (format == FORMAT_INT16) return (float)(short)bits;
    if (format == FORMAT_INT32) return (float)(int)bits;
    if (format == FORMAT_UINT32) return (float)bits;
    const float t = (float)bits * (format == FORMAT_UINT8 ? 0x1p-8f : 0x1p-16f);
    return SCALE_TO_TOP(t, SIZE_OF(format));
}

INLINE uint bits_of_value(float v, int format) {
    if (format == FORMAT_FLOAT32) return as_uint(v);
    if (format == FORMAT_INT16) return ROUND_TO_INT16(v, float, as_uint) & 0xffff;
    if (format == FORMAT_INT32) return v >= 0x1p31f ? INT_MAX : (int)WHOLE_INT32(v, float);
    if (format == FORMAT_UINT32) return v >= 0x1p32f ? UINT_MAX : (uint)WHOLE_UINT32(v, float);
    return ROUND_TO_LEVEL(v, SIZE_OF(format), float, as_uint);
}

// The channels of one pixel, anywhere in the image as the border rule extends it.
INLINE void load_pixel(float *pixel, raster r, int x, int y) {
    x = border_index(x, r.width), y = border_index(y, r.height);
    const bool is_zero = BORDER == BORDER_ZERO && (x | y) < 0;
    UNROLLED(c, r.channels) pixel[c] = is_zero ? 0.0f : value_of_bits(read_bits(pixel_address(r, x, y), c, r.size), r.format);
}

INLINE void store_pixel(const float *pixel, raster r, int x, int y) {
    UNROLLED(c, r.channels) write_bits(pixel_address(r, x, y), c, r.size, bits_of_value(pixel[c], r.format));
}
