// Counts colour samples by one digit of their keys, which are integers in the
// order of the samples. BINS is the base. There are two histograms: each counts
// the samples whose higher digits are its prefix, so that a few launches close
// in on two percentiles at once.
//
// On a GPU, work-items stride through the image together, so that their reads
// coalesce. A group counts in local memory, and adds its totals to the global
// ones at the end. On a CPU, a work-item owns a stretch of the image and
// histograms of its own, and needs no atomics.

// Finds a sample's key, and reports whether the sample counts. The key is a short
// sample as it is stored, a 16-bit level, or a float's bits in order.
INLINE bool key_of(uint *key, uint bits) {
    const float v = value_of_bits(bits, SRC_FORMAT);
    if (AS_STORED) *key = SRC_FORMAT == FORMAT_INT16 ? bits ^ 0x8000 : bits;
    else if (BY_LEVEL) *key = level_of(v, SIGNED_LEVELS);
    else *key = as_uint(v) ^ ((uint)(as_int(v) >> 31) | 0x80000000u);
    return AS_STORED || (BY_LEVEL ? v == v : isfinite(v));
}

// The index of a sample's counter, or -1. Equal prefixes share the first histogram.
INLINE int counter_of(global const uchar *pixel, int c, int shift, uint prefix0, uint prefix1) {
    uint key;
    if (!key_of(&key, read_bits(pixel, c, SRC_SIZE))) return -1;
    const uint prefix = (key >> shift) / BINS, digit = (key >> shift) % BINS;
    return prefix == prefix0 ? (int)digit : prefix == prefix1 ? (int)(BINS + digit) : -1;
}

// 65536 bins do not fit in local memory. There, each of PLACES counters belongs
// to the first bin that asks for it, and the other bins are counted globally. A
// bin so common that its atomics would queue up is nearly always the first.
#define PLACES 1024
#define UNCLAIMED (-1)

INLINE void count_in_group(global uint *counts, local uint *tally, local int *owners, int counter) {
    const int place = counter % (PLACES - 1); // an odd modulus spreads out multiples of 256
    const int owner = 2 * BINS < PLACES ? counter : atomic_cmpxchg(owners + place, UNCLAIMED, counter);
    if (owner == counter || owner == UNCLAIMED) atomic_inc(tally + place);
    else atomic_inc(counts + counter);
}

GRID_KERNEL void count(global uint *restrict counts, global const uchar *restrict src_bytes,
                       long first, int pixels, int shift, uint prefix0, uint prefix1)
{
    const int item = get_global_id(0), items = get_global_size(0);
    src_bytes += first * (CHANNELS * SRC_SIZE);
#if LANES == 1
    local uint tally[PLACES];
    local int owners[PLACES];
    for (int k = get_local_id(0); k < PLACES; k += GROUP_WIDTH * GROUP_HEIGHT) tally[k] = 0, owners[k] = UNCLAIMED;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (long i = item; i < pixels; i += items) {
        int counter[COLOURS];
        UNROLLED(c, COLOURS) counter[c] = counter_of(src_bytes + i * (CHANNELS * SRC_SIZE), c, shift, prefix0, prefix1);
        UNROLLED(c, COLOURS) if (counter[c] >= 0) count_in_group(counts, tally, owners, counter[c]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = get_local_id(0); k < PLACES; k += GROUP_WIDTH * GROUP_HEIGHT)
        if (tally[k] > 0) atomic_add(counts + (2 * BINS < PLACES ? k : owners[k]), tally[k]);
#else
    const int share = (pixels + items - 1) / items;
    for (long i = item * share; i < min((item + 1) * share, pixels); i++) {
        UNROLLED(c, COLOURS) {
            const int counter = counter_of(src_bytes + i * (CHANNELS * SRC_SIZE), c, shift, prefix0, prefix1);
            if (counter >= 0) counts[item * 2 * BINS + counter]++;
        }
    }
#endif
}
