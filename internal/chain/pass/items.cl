// What the kernels on masks and labels share.
//
// They work through a list of things, such as pixels or words. On a GPU a work-item owns
// one, so that a warp's accesses coalesce. On a CPU a work-group is one work-item, which
// owns RUN in a row.

#define ITEM_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define ITEM ((long)GROUP_ID(0) * GROUP + (long)get_local_id(0))
#define EACH_OWN(type, i, count) for (type i = ITEM * RUN, end = min((ITEM + 1) * RUN, (long)(count)); i < end; i++)

// For memory that other work-items change meanwhile, where an old value does no harm. Every
// real device moves a word whole. An emulator that looks for races is given atomics.
#if STRICT
#define PEEK(at) atomic_or(at, 0u)
#define POKE(at, value) (void)atomic_xchg(at, value)
#else
#define PEEK(at) (*(volatile global uint *)(at))
#define POKE(at, value) (void)(*(volatile global uint *)(at) = (value))
#endif

// A sample's bits, or 0 if it is background: -0 is, and so is a float that has no data.
INLINE uint foreground_bits(global const uchar *samples, long i, int format, uint gap) {
    const uint bits = read_bits(samples + i * SIZE_OF(format), 0, SIZE_OF(format));
    return format == FORMAT_FLOAT32 && (bits << 1 == 0 || bits == gap) ? 0 : bits;
}

// A mask is packed into words, a bit for each pixel, with the leftmost in bit 0. Every row
// begins a new word. An extent is the width, the height and the slices.
typedef struct {
    uint column, row; // of the word; rows count on through the slices
    long first;       // its first pixel
    uint inside;      // the bits that stand for pixels
} word_place;

INLINE uint words_across(int4 extent) { return (extent.x + 31) / 32; }
INLINE uint words_in(int4 extent) { return words_across(extent) * extent.y * extent.z; }

INLINE word_place place_of(uint word, int4 extent) {
    const uint column = word % words_across(extent), row = word / words_across(extent);
    const word_place place = {column, row, (long)row * extent.x + 32 * column, UINT_MAX >> max(32 * ((int)column + 1) - extent.x, 0)};
    return place;
}

// A bit for each of 16 lanes that are 0 or -1. Each keeps its own bit, and a product adds up eight bytes.
INLINE uint pack_lanes(uchar16 lanes) {
    const union { uchar16 bytes; ulong2 halves; } bits = {lanes & (uchar16)(1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128)};
    return (uint)(bits.halves.x * 0x0101010101010101UL >> 56 | bits.halves.y * 0x0101010101010101UL >> 56 << 8);
}

INLINE uint pack_sixteen(global const uchar *at, int format, uint gap) {
    if (format == FORMAT_UINT8) return pack_lanes(CONVERT16(uchar, LOAD16(global, uchar, at) != (uchar16)0));
    if (format == FORMAT_UINT16) return pack_lanes(CONVERT16(uchar, LOAD16(global, ushort, at) != (ushort16)0));
    const uint16 bits = LOAD16(global, uint, at);
    return pack_lanes(CONVERT16(uchar, format == FORMAT_FLOAT32 ? (bits << 1 != 0) & (bits != gap) : bits != 0));
}

INLINE uint pack_as(global const uchar *samples, word_place at, int format, uint gap) {
    uint word = 0;
    if (at.inside == UINT_MAX && RUN > 1) UNROLLED(k, 2) word |= pack_sixteen(samples + (at.first + 16 * k) * SIZE_OF(format), format, gap) << 16 * k;
    else if (at.inside == UINT_MAX) UNROLLED(k, 32) word |= foreground_bits(samples, at.first + k, format, gap) != 0 ? 1u << k : 0;
    else ROLLED for (int k = 0; at.inside >> k != 0; k++) word |= (uint)(foreground_bits(samples, at.first + k, format, gap) != 0) << k;
    return word;
}

// One word of an image's foreground. Each size of sample gets a loop of its own.
INLINE uint pack_foreground(global const uchar *samples, word_place at, int format, uint gap) {
    if (SIZE_OF(format) == 1) return pack_as(samples, at, FORMAT_UINT8, 0);
    if (SIZE_OF(format) == 2) return pack_as(samples, at, FORMAT_UINT16, 0);
    return format == FORMAT_FLOAT32 ? pack_as(samples, at, FORMAT_FLOAT32, gap) : pack_as(samples, at, FORMAT_UINT32, 0);
}

INLINE uint lowest_bit(uint word) { return word & -word; }
INLINE int first_bit(uint word) { return popcount(lowest_bit(word) - 1); }
INLINE int last_bit(uint word) { return 31 - (int)clz(word); }

// To go from words back to pixels, a thing is a piece of a word: all of it on a CPU, and
// on a GPU the four pixels that one store can write.
#define PIECE (RUN > 1 ? 32 : 4)
#define PIECES (32 / PIECE)

// Gives the pixels of a piece that have a bit in `which` a value.
INLINE void set_in_piece(uint *values, uint which, uint value) {
#if RUN > 1
    const uint16 own_bit = (uint16)1 << (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    UNROLLED(k, 2) STORE16(private, uint, values + 16 * k, (own_bit & which >> 16 * k) != 0 ? (uint16)value : LOAD16(private, uint, values + 16 * k));
#else
    UNROLLED(k, PIECE) values[k] = which & 1u << k ? value : values[k];
#endif
}

INLINE void store_piece(global uint *at, const uint *values, uint inside) {
#if RUN > 1
    if (inside == UINT_MAX) UNROLLED(k, 2) STORE16(global, uint, at + 16 * k, LOAD16(private, uint, values + 16 * k));
    else ROLLED for (int k = 0; inside >> k != 0; k++) at[k] = values[k];
#else
    if ((inside & 15) == 15 && (size_t)at % 16 == 0) *(global uint4 *)at = (uint4)(values[0], values[1], values[2], values[3]);
    else UNROLLED(k, PIECE) if (inside >> k & 1) at[k] = values[k];
#endif
}
