// Decodes the blocks of one component, whose places locate.cl has found, into a plane of samples.
//
// A work-item owns a block, and a work-group BLOCKS of them along the plane's rows, so that
// neighbours store side by side. Coefficients never reach global memory. Tokens name them in no
// fixed order, which registers cannot follow, so they are gathered in local memory first.
//
// The inverse DCT is a product with a matrix down the columns, and with another along the rows.
// Smaller matrices give a reduced picture. The integers are those of the Go decoder.

#define FRACTION_BITS 13
#define KEPT_BITS 2 // of the fraction, between the two products
// While the magnitudes of a block's coefficients sum to no more than this, nothing overflows
// 32 bits. Those of any real block stay under 17,000.
#define MOST_MAGNITUDE 30000

// What upload.go lays out for each component.
typedef struct {
    int8 columns[16], rows[16]; // the weights of the frequencies, for each sample
    ushort2 coefficients[64]; // in zigzag order: the quantiser's step, and the place in the block
} recipe;

INLINE int weigh(const int *values, int stride, int8 w) {
    return values[0] * w.s0 + values[stride] * w.s1 + values[2 * stride] * w.s2 + values[3 * stride] * w.s3 +
           values[4 * stride] * w.s4 + values[5 * stride] * w.s5 + values[6 * stride] * w.s6 + values[7 * stride] * w.s7;
}

INLINE int rounded(int value, int bits) { return (value + (1 << (bits - 1))) >> bits; }

// in_unit: the component's blocks across and down a unit, the first of them, and the units across.
// plane: its offset, its blocks in all, and a block's samples across and down.
// Coefficients from needed on have no weight.
kernel void transform(SCAN, global uchar *restrict planes, global uint *faults, global const uint2 *restrict blocks,
                      const uint component, const uint recipe_at, const uint needed, const uint4 in_unit, const uint4 plane,
                      GROUP_RANGE) {
    local short gathered[64][BLOCKS];
    const uint item = get_local_id(0), i = GROUP_ID(0) * BLOCKS + item;
    if (i >= plane.y || faults[0]) return;
    global const recipe *how = (global const recipe *)(file + recipe_at);
    const uint across = in_unit.w * in_unit.x, column = i % across, row = i / across;
    const uint unit = row / in_unit.y * in_unit.w + column / in_unit.x;
    const uint2 block = blocks[unit * UNIT_BLOCKS + in_unit.z + row % in_unit.y * in_unit.x + column % in_unit.x];

    UNROLLED(place, 64) gathered[place][item] = 0;
    const int mean = (short)block.y * how->coefficients[0].x;
    uint magnitude = abs(mean);
    gathered[0][item] = mean;
    reader in = reader_at(SCAN_ARGUMENTS, block.x);
    for (uint k = 1; k < needed;) {
        const uint bits = peek(in), token = token_at(SCAN_ARGUMENTS, component, k, bits);
        in = skip(SCAN_ARGUMENTS, in, LENGTH(token));
        k += ADVANCE(token);
        if (k > 64) break;
        const ushort2 about = how->coefficients[k - 1];
        const int coefficient = value_of(token, bits) * about.x;
        magnitude += min(abs(coefficient), 1u << 16);
        gathered[about.y][item] = coefficient;
    }
    if (magnitude > MOST_MAGNITUDE) {
        atomic_or(&faults[1], 1);
        return;
    }

    int frequencies[64];
    UNROLLED(place, 64) frequencies[place] = gathered[place][item];
    const uint width = plane.z, height = plane.w, stride = across * width;
    global uchar *line = planes + plane.x + row * height * stride + column * width;
    for (uint y = 0; y < height; y++, line += stride) {
        const int8 down = how->rows[y];
        int partial[8];
        UNROLLED(u, 8) partial[u] = rounded(weigh(frequencies + u, 8, down), FRACTION_BITS - KEPT_BITS);
        uchar4 four = 0;
        for (uint x = 0; x < width; x++) {
            const uchar level = clamp(rounded(weigh(partial, 1, how->columns[x]), FRACTION_BITS + KEPT_BITS + 3) + 128, 0, 255);
            four = (uchar4)(four.yzw, level);
            if (width % 4) line[x] = level;
            else if (x % 4 == 3) *(global uchar4 *)(line + x - 3) = four;
        }
    }
}
