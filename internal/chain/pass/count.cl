// Counts colour samples by one digit of their keys, which are integers in the
// order of the samples. BINS is the base. There are two histograms: each counts
// the samples whose higher digits are its prefix, so that a few launches close
// in on two percentiles at once. If BINS is 1, the two counters hold the least
// key, inverted, and the greatest.
//
// On a GPU, groups stride through the image a chunk at a time (stream.cl). A group
// counts in local memory, and adds its totals to the global ones at the end. On a CPU,
// a work-item owns a stretch of the image and histograms of its own, and needs no atomics.

// Finds a sample's key, and reports whether the sample counts. The key is a short
// sample as it is stored, a 16-bit level, or a float's bits in order.
INLINE bool key_of(uint *key, uint bits) {
    const float v = value_of_bits(bits, SRC_FORMAT);
    if (AS_STORED) *key = SRC_FORMAT == FORMAT_INT16 ? bits ^ 0x8000 : bits;
    else if (BY_LEVEL) *key = level_of(v, SIGNED_LEVELS);
    else *key = as_uint(v) ^ ((uint)(as_int(v) >> 31) | 0x80000000u);
    return AS_STORED || (BY_LEVEL ? v == v : isfinite(v));
}

#define ONE_DIGIT (AS_STORED && SRC_SIZE == 1)
#define COUNTERS (ONE_DIGIT ? BINS : 2 * BINS)

typedef struct {
    int shift;
    uint prefix0, prefix1;
} digit;

// The index of a sample's counter, or -1. Equal prefixes share the first histogram.
INLINE int counter_of(uint bits, digit d) {
    uint key;
    if (!key_of(&key, bits)) return -1;
    if (ONE_DIGIT) return key;
    const uint prefix = (key >> d.shift) / BINS, value = (key >> d.shift) % BINS;
    return prefix == d.prefix0 ? (int)value : prefix == d.prefix1 ? (int)(BINS + value) : -1;
}

INLINE void widen(uint *extremes, uint bits) {
    uint key;
    if (key_of(&key, bits)) extremes[0] = ~key > extremes[0] ? ~key : extremes[0], extremes[1] = key > extremes[1] ? key : extremes[1];
}

#if LANES == 1
// A short histogram has COPIES of each counter side by side, so that neighbours seldom wait for a bank.
// 65536 bins do not fit in local memory. There, each of PLACES counters belongs to the first bin that asks
// for it, and the other bins are counted globally. A bin so common that its atomics would queue up is
// nearly always the first.
#define IS_SHORT (BINS <= 256)
#define PLACES (BINS == 1 ? 2 : IS_SHORT ? SHORT_PLACES : 1024)
#define COPIES (PLACES / COUNTERS)
#define UNCLAIMED (-1)

INLINE void count_in_group(global uint *counts, local uint *tally, local int *owners, uint *extremes, uint bits, digit d) {
    const int counter = counter_of(bits, d);
    if (BINS == 1) {
        widen(extremes, bits);
    } else if (ONE_DIGIT || (IS_SHORT && counter >= 0)) {
        atomic_inc(tally + counter * COPIES + (uint)get_local_id(0) % COPIES);
    } else if (counter >= 0) {
        const int place = counter % (PLACES - 1); // an odd modulus spreads out multiples of 256
        const int owner = atomic_cmpxchg(owners + place, UNCLAIMED, counter);
        if (owner == counter || owner == UNCLAIMED) atomic_inc(tally + place);
        else atomic_inc(counts + counter);
    }
}
#endif

GRID_KERNEL void count(global uint *restrict counts, global const uchar *restrict src_bytes,
                       long first, int pixels, int shift, uint prefix0, uint prefix1)
{
    const digit d = {shift, prefix0, prefix1};
    uint extremes[2] = {0};
    src_bytes += first * (CHANNELS * SRC_SIZE);
#if LANES == 1
    const int item = get_local_id(0);
    const long samples = (long)pixels * CHANNELS;
    local uint tally[PLACES];
    local int owners[IS_SHORT ? 1 : PLACES];
    for (int k = item; k < PLACES; k += ITEMS) {
        tally[k] = 0;
        if (!IS_SHORT) owners[k] = UNCLAIMED;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (long start = (long)get_group_id(0) * CHUNK; start < samples; start += get_global_size(0) * (RUNS * RUN)) {
        const raster src = chunk_of(src_bytes, start, samples, SRC_FORMAT);
        if (is_whole(src)) {
            uint words[RUNS][RUN_WORDS];
            UNROLLED(k, RUNS) fetch(words[k], src, RUN_START(k), 0, RUN, false);
            UNROLLED(k, RUNS) UNROLLED(i, RUN) if (!IS_ALPHA(i)) count_in_group(counts, tally, owners, extremes, bits_in_run(words[k], i), d);
        } else {
            for (int i = item; i < src.width; i += ITEMS) if (!IS_ALPHA(i)) count_in_group(counts, tally, owners, extremes, read_bits(src.bytes, i, SRC_SIZE), d);
        }
    }
    if (BINS == 1) UNROLLED(k, 2) atomic_max(tally + k, extremes[k]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = item; k < (IS_SHORT ? COUNTERS : PLACES); k += ITEMS) {
        uint total = IS_SHORT ? 0 : tally[k];
        if (IS_SHORT) for (uint copy = 0; copy < COPIES; copy++) total += tally[k * COPIES + (copy + k) % COPIES];
        if (BINS == 1) atomic_max(counts + k, total);
        else if (total > 0) atomic_add(counts + (IS_SHORT ? k : owners[k]), total);
    }
#else
    const int item = get_global_id(0), items = get_global_size(0), share = (pixels + items - 1) / items;
    counts += item * 2 * BINS;
    if (BINS == 1) UNROLLED(k, 2) extremes[k] = counts[k];
    for (long i = item * share; i < min((item + 1) * share, pixels); i++) {
        UNROLLED(c, COLOURS) {
            const uint bits = read_bits(src_bytes + i * (CHANNELS * SRC_SIZE), c, SRC_SIZE);
            const int counter = counter_of(bits, d);
            if (BINS == 1) widen(extremes, bits);
            else if (counter >= 0) counts[counter]++;
        }
    }
    if (BINS == 1) UNROLLED(k, 2) counts[k] = extremes[k];
#endif
}
