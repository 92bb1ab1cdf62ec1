// What all the rank kernels share. A rank filter replaces each sample with the median,
// the minimum (erode) or the maximum (dilate) of the window around it, each channel
// on its own. A result is always one of the inputs, so every device gives the same bits.
//
// Sorting each window would cost more than its area. So every method here either shares
// work between neighbouring windows, or handles many samples in one instruction. By
// default the launcher chooses like this:
//
//   filter           GPU schedule                               CPU schedule
//   median to 9      network_gpu.cl                             network_cpu.cl
//   median 11 to 15  8-bit: histograms.cl; 16-bit, and float    network_cpu.cl
//                    at 11: planes.cl; other floats: buckets.cl
//   median 17 to 51  8-bit: histograms.cl; else buckets.cl      ordinal.cl
//   cubic median     network_gpu.cl to 5, then bisection.cl     network_cpu.cl, likewise
//   erode, dilate    network_gpu.cl; past 51, then spread.cl    network_cpu.cl, likewise
//   discs and balls  chords_gpu.cl                              chords_cpu.cl
//
// Past size 15, erode and dilate are separated into one pass along the rows and one down
// the columns. A volume's slices lie along the second dimension of a launch.
// "clkit filter --explain --source" prints the kernel for a chain.
//
// A sample has BITS bits, and is compared as a key: an unsigned integer of the same
// width, in the same order. A signed integer has its top bit flipped. Floats map one to one
// onto keys, in the order
//
//   -Inf < ... < -0 < +0 < ... < +Inf < NaN of either sign
//
// The map uses no floating-point instruction, so denormals survive on any device.

// PLAIN_LOOP marks a loop that runs too seldom to repay the time that a compiler
// would spend on vectorising it. ONE_COPY marks a kernel's body, which PoCL would
// otherwise copy into three entry points and optimise in each. Never pass such a
// function a kernel's __local array: PoCL then shares it between its threads.
#if CLANG_FOR_CPU
#define PLAIN_LOOP _Pragma("clang loop vectorize(disable) unroll(disable)")
#define ONE_COPY OUTLINED
#else
#define PLAIN_LOOP
#define ONE_COPY INLINE
#endif

// ALREADY_VECTORS marks a kernel that is written in vectors. Intel's compiler for CPUs
// would otherwise spend minutes on vectorising it again, across work-items.
#define ALREADY_VECTORS __attribute__((vec_type_hint(int16)))

#if BITS == 8
typedef uchar sample;
#elif BITS == 16
typedef ushort sample;
#else
typedef uint sample; // for floats too: no arithmetic sees them, so denormals survive
#endif

// These take scalars and vectors. Setting a positive float's sign, and flipping
// all of a negative one's bits, sorts the floats with negative NaNs first and
// positive NaNs last. Subtracting the number of negative NaNs wraps them round
// to the end too.
#if IS_FLOAT
#define NEGATIVE_NANS 0x7fffffu
#define FLIP(bits, negative) ((bits) ^ ((0u - (negative)) | 0x80000000u))
#define TO_KEY(bits) (FLIP(bits, (bits) >> 31) - NEGATIVE_NANS)
#define FROM_KEY(key) FLIP((key) + NEGATIVE_NANS, ~((key) + NEGATIVE_NANS) >> 31)
#elif IS_SIGNED
#define TO_KEY(bits) ((bits) ^ (sample)(1u << (BITS - 1)))
#define FROM_KEY TO_KEY
#else
#define TO_KEY(bits) (bits)
#define FROM_KEY(key) (key)
#endif

// Whether a result of border_index or row_start stands for zeros.
INLINE bool is_blank(const long index) { return BORDER == BORDER_ZERO && index < 0; }

// The index of the first sample of row y, which may lie outside the image.
INLINE long row_start(const int y, const int width, const int height) {
    return (long)border_index(y, height) * (width * CHANNELS);
}

// The same for row y of slice z.
INLINE long volume_row_start(const int y, const int z, const int width, const int height, const int slices) {
    const int row = border_index(y, height), slice = border_index(z, slices);
    return is_blank(row | slice) ? -1 : ((long)slice * height + row) * (width * CHANNELS);
}

// One channel of pixel x, which may lie outside the row at start.
INLINE sample read_sample(__global const sample *src, const long start, const int x, const int channel, const int width) {
    const int column = border_index(x, width);
    const bool blank = is_blank(start) || is_blank(column);
    const sample value = src[blank ? 0 : start + (column * CHANNELS + channel)]; // a load with no branch
    return blank ? 0 : value;
}

// The same, counting the row's samples rather than its pixels.
INLINE sample read_flat(__global const sample *src, const long start, const int i, const int width) {
    const int x = (i < 0 ? i - (CHANNELS - 1) : i) / CHANNELS; // rounded down
    return read_sample(src, start, x, i - x * CHANNELS, width);
}
