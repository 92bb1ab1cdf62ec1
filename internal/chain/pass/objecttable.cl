// A hash table with a row of 32-bit words for each label, filled with 32-bit atomics.
//
// A row starts with its label, or with 0 while it is free. The other words are maxima,
// and sums of several words with the lowest first, so the order of updates does not matter.
// The number of slots is a power of two. After the last row comes a word that is set if a
// label found no room, and one that counts the work-groups that began before then. By those
// the host chooses a larger table, or a smaller piece of the image.

typedef struct {
    global uint *words;
    uint slots;
    int row_words;
} table;

#define PROBES 32

INLINE uint scrambled(uint v) {
    v *= 0x9e3779b9u;
    v = (v ^ v >> 15) * 0x85ebca6bu;
    return v ^ v >> 13;
}

// Double hashing. Labels below the number of slots are their own first choice, so the
// usual 1, 2, 3... never collide, and neighbouring objects have neighbouring rows.
INLINE uint probed_slot(uint label, int probe, uint slots) {
    return (label + scrambled(label & -slots) + probe * (scrambled(label) | 1)) & (slots - 1);
}

INLINE global uint *row_in(table t, uint slot) { return t.words + (long)slot * t.row_words; }
INLINE global uint *overflow_flag(table t) { return row_in(t, t.slots); }
INLINE global uint *groups_begun(table t) { return overflow_flag(t) + 1; }

// Returns the label's slot, which it claims if need be, or -1.
INLINE int claim_slot(table t, uint label) {
    ROLLED for (int probe = 0; probe < PROBES; probe++) {
        const uint slot = probed_slot(label, probe, t.slots), owner = atomic_cmpxchg(row_in(t, slot), 0, label);
        if (owner == 0 || owner == label) return slot;
    }
    atomic_or(overflow_flag(t), 1);
    return -1;
}

#if LANES > 1
// A CPU's work-group is one work-item, which needs neither atomics nor local memory.
#define GROUPS_OWN private
INLINE uint local_add(uint *at, uint v) { return (*at += v) - v; }
INLINE void local_max(uint *at, uint v) { *at = max(*at, v); }
INLINE uint local_claim(uint *at, uint v) { return *at = *at ? *at : v; }
#else
#define GROUPS_OWN local
INLINE uint local_add(local uint *at, uint v) { return atomic_add(at, v); }
INLINE void local_max(local uint *at, uint v) { atomic_max(at, v); }
INLINE uint local_claim(local uint *at, uint v) { return atomic_cmpxchg(at, 0, v); }
#endif

// A row of the table, or of a work-group's own small one. OpenCL C 1.2 has no pointer to either.
typedef struct {
    bool is_local;
    GROUPS_OWN uint *in_group;
    global uint *in_table;
} row;

INLINE void raise_word(row r, int word, uint v) {
    if (r.is_local) local_max(r.in_group + word, v);
    else atomic_max(r.in_table + word, v);
}

// Adds to the sum that has this word. The one addition that wraps a word carries into the next.
INLINE void add_to(row r, int word, ulong amount) {
    ROLLED for (; amount != 0; word++) {
        const uint low = (uint)amount;
        const uint before = low == 0 ? 0 : r.is_local ? local_add(r.in_group + word, low) : atomic_add(r.in_table + word, low);
        amount = (amount >> 32) + (before > ~low);
    }
}

// A block is 4 x 4 pixels. Bit k of a mask stands for the one in its column k % 4 and row k / 4.
#define BLOCK 16
#define COLUMN_BITS 0x1111u
#define ROW_BITS 0xfu

INLINE int lowest_bit(uint mask) { return 31 - clz(mask & -mask); }

// The part of an image that a launch reads: whole slices, whole rows, or a stretch of one row.
typedef struct {
    int width, height;
    int4 origin; // in the whole image
} piece;

// Reads the samples of the block at a place in the piece, with 0 for those outside. They have
// `size` bytes, and lie `stride` samples apart.
INLINE void read_block(uint *bits, global const uchar *samples, int size, int stride, piece p, int3 at) {
    const long pitch = (long)p.width * stride * size;
    samples += ((long)at.z * p.height + at.y) * pitch + (long)at.x * stride * size;
    const bool is_inside = at.x + 4 <= p.width && at.y + 4 <= p.height;
    if (is_inside && stride == 1 && ((uint)(size_t)samples | (uint)pitch) % (4 * size) == 0) {
#define READ_ROWS(type) UNROLLED(y, 4) { \
            const type v = *(global const type *)(samples + y * pitch); \
            bits[4 * y] = v.x, bits[4 * y + 1] = v.y, bits[4 * y + 2] = v.z, bits[4 * y + 3] = v.w; \
        }
        if (size == 1) READ_ROWS(uchar4) else if (size == 2) READ_ROWS(ushort4) else READ_ROWS(uint4)
    } else if (LANES > 1 && is_inside) {
        UNROLLED(k, BLOCK) bits[k] = read_bits(samples + k / 4 * pitch, k % 4 * stride, size);
    } else {
        UNROLLED(k, BLOCK)
            bits[k] = at.x + k % 4 < p.width && at.y + k / 4 < p.height ? read_bits(samples + k / 4 * pitch, k % 4 * stride, size) : 0;
    }
}
