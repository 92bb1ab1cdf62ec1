// What select needs to know of each object, for objectwalk.cl to gather, and the kernel
// that then gives the objects their new numbers.

// A row's words after the label. The first pixel's index in the piece is held as its
// complement, so that it too is a maximum.
#define FIRST_PIXEL 1
#define ON_EDGE 2
#define PIXELS 3

typedef struct { int4 last; } task; // the whole image's last column, row and slice
#define TASK_PARAMETERS int4 last
#define TASK_ARGUMENTS {last}

INLINE bool is_maximum(int word) { return word < PIXELS; }
INLINE int word_in_table(task k, int word) { return word; }

typedef struct { uint first_pixel, on_edge, pixels; } sums;

INLINE void read_samples(uint *samples, task k, piece p, int3 at) {}
INLINE uint fitting(const sums *s, task k, const uint *samples, uint mask) { return mask; }
INLINE void begin_sums(sums *s, task k, const uint *samples, uint mask) { s->first_pixel = s->on_edge = s->pixels = 0; }

INLINE void add_block(sums *s, task k, piece p, int3 at, int2 within, const uint *samples, uint mask) {
    const int bit = lowest_bit(mask), x = p.origin.x + at.x, y = p.origin.y + at.y, z = p.origin.z + at.z;
    s->first_pixel = max(s->first_pixel, ~(uint)((at.z * p.height + at.y + bit / 4) * p.width + at.x + bit % 4));
    s->pixels += popcount(mask);
    uint edge = k.last.z > 0 && (z == 0 || z == k.last.z) ? UINT_MAX : 0;
    edge |= (x == 0 ? COLUMN_BITS : 0) | (k.last.x - x < 4 ? COLUMN_BITS << (k.last.x - x) : 0);
    edge |= (y == 0 ? ROW_BITS : 0) | (k.last.y - y < 4 ? ROW_BITS << 4 * (k.last.y - y) : 0);
    s->on_edge |= mask & edge;
}

INLINE void add_sums(row r, const sums *s, task k, piece p, int3 region) {
    raise_word(r, FIRST_PIXEL, s->first_pixel), add_to(r, PIXELS, s->pixels);
    if (s->on_edge) raise_word(r, ON_EDGE, 1);
}

INLINE uint number_of(table t, global const uint *numbers, uint label) {
    ROLLED for (int probe = 0; probe < PROBES && label != 0; probe++) {
        const uint slot = probed_slot(label, probe, t.slots);
        if (*row_in(t, slot) == label) return numbers[slot];
    }
    return 0;
}

// Replaces each of `count` labels by its slot's entry in `numbers`. A work-group owns RUN
// pixels for each work-item. A GPU's items take them in turn, so that their accesses coalesce,
// and load them all before the first look-up. A CPU looks up only where the label changes.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void renumber(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes, long skipped, int count,
              global uint *words, uint slot_count, global const uint *restrict numbers, GROUP_RANGE)
{
    const table t = {words, slot_count, LOCAL_WORDS};
    const int first = GROUP_ID(0) * (ITEMS * RUN) + get_local_id(0);
    global uint *dst = (global uint *)dst_bytes + skipped;
    global const uint *src = (global const uint *)src_bytes + skipped;
#if LANES == 1
    uint labels[RUN];
    UNROLLED(i, RUN) labels[i] = first + i * ITEMS < count ? src[first + i * ITEMS] : 0;
    UNROLLED(i, RUN) if (first + i * ITEMS < count) dst[first + i * ITEMS] = number_of(t, numbers, labels[i]);
#else
    uint label = 0, number = 0;
    for (int i = first; i < min(first + RUN, count); i++) {
        if (src[i] != label) label = src[i], number = number_of(t, numbers, label);
        dst[i] = number;
    }
#endif
}
