// Reads the tokens of a JPEG scan: a Huffman code, and the bits of the value after it.
// All kernels read one buffer, which upload.go lays out. The look-up tables stay in the
// cache, and a work-item keeps the next three words of the scan in registers, so that a
// token waits for one load only.

// The parameters that describe a scan, and the parts of the second.
#define SCAN global const uint *restrict file, const uint8 layout
#define SCAN_ARGUMENTS file, layout
#define CODES ((global const ushort *)(file + layout.s0))
#define PIECES ((global const uint2 *)(file + layout.s1))
#define NUM_PIECES layout.s2
#define MEMBERS layout.s3 // two bits for each block of a unit: its component
#define UNIT_BLOCKS (layout.s4 & 255)
#define INTERVAL_BLOCKS layout.s5 // from one restart marker to the next
#define ALL_BLOCKS layout.s6
#define FLAT_UNITS layout.s7 // the first 32 bits of a run of units that have one colour
#define FLAT_BITS (layout.s4 >> 8) // those of them that make whole units

// A token has its length in bits, the size of its value, and the coefficients that it passes.
#define LENGTH(token) ((token) & 31)
#define SIZE(token) ((token) >> 5 & 15)
#define ADVANCE(token) ((token) >> 9)
#define END_OF_BLOCK 64 // an advance; a code that the table lacks has a larger one

typedef struct {
    uint position; // in bits
    uint first, second; // the word that it lies in and the next, with the first bit on top
    uint third; // as it was loaded
} reader;

INLINE uint big_endian(uint word) { return as_uint(as_uchar4(word).wzyx); }

INLINE reader reader_at(SCAN, uint position) {
    global const uint *words = file + position / 32;
    const reader r = {position, big_endian(words[0]), big_endian(words[1]), words[2]};
    return r;
}

// The next 32 bits, which hold a whole token.
INLINE uint peek(reader r) { return (uint)(((ulong)r.first << 32 | r.second) << (r.position & 31) >> 32); }

INLINE reader skip(SCAN, reader r, uint bits) {
    const uint before = r.position;
    r.position += bits;
    if ((before ^ r.position) & 32) {
        r.first = r.second;
        r.second = big_endian(r.third);
        r.third = file[r.position / 32 + 2];
    }
    return r;
}

// Looks up the token for coefficient k of a component's block. Where ten bits do not tell the
// code, the entry has no length, and names a table for the next six.
INLINE uint token_at(SCAN, uint component, uint k, uint bits) {
    const uint token = CODES[(2 * component + (k > 0)) * 1024 + (bits >> 22)];
    return LENGTH(token) ? token : CODES[(token >> 5) * 64 + (bits >> 16 & 63)];
}

// A value that begins with 0 is negative, and is stored with its bits inverted.
INLINE int value_of(uint token, uint bits) {
    const int all = (1 << SIZE(token)) - 1, value = bits >> (32 - LENGTH(token)) & all;
    return value > all >> 1 ? value : value - all;
}
