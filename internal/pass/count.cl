// Counts colour samples by one digit of their keys, which are integers in the
// order of the samples. BINS is the base. There are two histograms: each counts
// the samples whose higher digits are its prefix, so that a few launches close
// in on two percentiles at once.
//
// On a GPU, work-items stride through the image together, so that their reads
// coalesce. A group counts in local memory where the bins fit, and adds its
// totals to the global ones at the end. On a CPU, a work-item owns a stretch of
// the image and histograms of its own, and needs no atomics.

// Finds a sample's key, and reports whether the sample counts.
INLINE bool key_of(uint *key, uint bits) {
    if (SRC_SIZE < 4) *key = bits;
    else if (BY_LEVEL) *key = bits_of_value(as_float(bits), 2);
    else *key = bits ^ ((uint)((int)bits >> 31) | 0x80000000u);
    return SRC_SIZE < 4 || BY_LEVEL || isfinite(as_float(bits));
}

// The index of a sample's counter, or -1. Equal prefixes share the first histogram.
INLINE int counter_of(global const uchar *pixel, int c, int shift, uint prefix0, uint prefix1) {
    uint key;
    if (!key_of(&key, read_bits(pixel, c, SRC_SIZE))) return -1;
    const uint prefix = (key >> shift) / BINS, digit = (key >> shift) % BINS;
    return prefix == prefix0 ? (int)digit : prefix == prefix1 ? (int)(BINS + digit) : -1;
}

#define COUNTS_LOCALLY (LANES == 1 && BINS <= 256)

GRID_KERNEL void count(global uint *restrict counts, global const uchar *restrict src_bytes,
                       long first, int pixels, int shift, uint prefix0, uint prefix1)
{
    const int item = get_global_id(0), items = get_global_size(0);
#if COUNTS_LOCALLY
    local uint tally[2 * BINS];
    for (int k = get_local_id(0); k < 2 * BINS; k += GROUP_WIDTH * GROUP_HEIGHT) tally[k] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#define COUNT(k) atomic_inc(tally + (k))
#elif LANES == 1
#define COUNT(k) atomic_inc(counts + (k))
#else
#define COUNT(k) counts[item * 2 * BINS + (k)]++
#endif

    const int share = (pixels + items - 1) / items;
    const int start = LANES == 1 ? item : item * share, stride = LANES == 1 ? items : 1;
    const int end = LANES == 1 ? pixels : min(start + share, pixels);
    for (int i = start; i < end; i += stride) {
        int counter[COLOURS];
        UNROLLED(c, COLOURS) counter[c] = counter_of(src_bytes + (first + i) * (CHANNELS * SRC_SIZE), c, shift, prefix0, prefix1);
        UNROLLED(c, COLOURS) if (counter[c] >= 0) COUNT(counter[c]);
    }

#if COUNTS_LOCALLY
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = get_local_id(0); k < 2 * BINS; k += GROUP_WIDTH * GROUP_HEIGHT)
        if (tally[k] > 0) atomic_add(counts + k, tally[k]);
#endif
}
