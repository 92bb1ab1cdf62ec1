// The two sweeps that find a threshold among floats or 32-bit integers: one for the range of
// the finite samples, and one that counts them in bins.
//
// On a GPU, work-items stride through the image together, each with LOADS reads in flight,
// and a group gathers its results in local memory. On a CPU, a work-item owns a stretch of the
// image, which it reads in vectors, and counters of its own.
//
// Every device must find the same bins, whether or not it flushes denormals. So a float's bin
// is estimated with one multiplication, and where that is within its error of an edge, the
// host's list of edges is searched, by the floats' bits.
//
//   WHOLE   each integer has a bin, and there are no edges

#define ITEMS (GROUP_WIDTH * GROUP_HEIGHT)
#define LOADS 8

// An integer in the floats' order, with -0 equal to 0. Finite ones lie within +-LARGEST.
#define ORDINAL(bits) ((bits) < 0 ? -((bits) & INT_MAX) : (bits))
#define LARGEST 0x7f7fffff
#define IS_FINITE(bits) (((bits) & INT_MAX) <= LARGEST)

// The bits of sample i as a float, or of NaN past the end.
INLINE int sample_bits(global const uchar *src, int i, int count) {
    return i < count ? as_int(value_of_bits(read_bits(src, i, SRC_SIZE), SRC_FORMAT)) : INT_MAX;
}

#if LANES > 1
typedef union { int16 all; int lane[LANES]; } lanes;

INLINE int16 vector_bits(global const uchar *src, int i, int count) {
    if (i + LANES <= count) return as_int16(read_vector(src + (long)i * SRC_SIZE, 0, SRC_FORMAT));
    lanes v;
    ROLLED for (int k = 0; k < LANES; k++) v.lane[k] = sample_bits(src, i + k, count);
    return v.all;
}

// The first sample of an item's stretch, which is whole vectors.
INLINE int stretch_start(int item, int count) { return (count / LANES + 1) * (long)item / (int)get_global_size(0) * LANES; }
#endif

// Raises range[0] to the least ordinal's negative, and range[1] to the greatest.
GRID_KERNEL void find_range(global int *range, global const uchar *restrict src, long first, int count) {
    const int item = get_global_id(0);
    src += first * SRC_SIZE;
    integer low = INT_MAX, high = -INT_MAX;
#define INCLUDE(bits) low = min(low, IS_FINITE(bits) ? ORDINAL(bits) : low), high = max(high, IS_FINITE(bits) ? ORDINAL(bits) : high)
#if LANES == 1
    local int of_group[2];
    if (get_local_id(0) == 0) of_group[0] = of_group[1] = -INT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item, items = get_global_size(0); i < count; i += LOADS * items) {
        int bits[LOADS];
        UNROLLED(k, LOADS) bits[k] = sample_bits(src, i + k * items, count);
        UNROLLED(k, LOADS) INCLUDE(bits[k]);
    }
    atomic_max(of_group, -low), atomic_max(of_group + 1, high);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < 2) atomic_max(range + get_local_id(0), of_group[get_local_id(0)]);
#else
    for (int i = stretch_start(item, count), end = stretch_start(item + 1, count); i < end; i += LANES) {
        const int16 bits = vector_bits(src, i, count);
        INCLUDE(bits);
    }
    const lanes lows = {low}, highs = {high};
    ROLLED for (int k = 0; k < LANES; k++) atomic_max(range, -lows.lane[k]), atomic_max(range + 1, highs.lane[k]);
#endif
}

// See Binning in internal/chain/levels. A spare bin after the last takes what is not finite.
typedef struct {
    global const int *edges;
    int count;
    float low, scale, margin;
} binning;

// Returns a sample's bin, or -1 if it is too near an edge to tell.
INLINE integer estimated_bin(binning b, integer bits) {
    const real v = as_real(bits);
#if WHOLE && LANES > 1
    const integer bin = clamp(CONVERT16(int, IS_FINITE(bits) ? v : (real)b.low) - (int)b.low, 0, b.count - 1);
#elif WHOLE
    const integer bin = clamp((int)(IS_FINITE(bits) ? v : b.low) - (int)b.low, 0, b.count - 1);
#else
    // Whole places are the bins' middles. Adding 1.5 x 2^23 leaves the nearest in the low bits.
    const real estimate = (v - b.low) * b.scale - 0.5f, top = FLOAT_BINS - 1;
    const real place = estimate > 0.0f ? (estimate < top ? estimate : top) : (real)0.0f, shifted = place + 0x1.8p23f;
    const integer bin = fabs(place - (shifted - 0x1.8p23f)) < 0.5f - b.margin ? as_integer(shifted) - as_int(0x1.8p23f) : (integer)-1;
#endif
    return IS_FINITE(bits) ? bin : (integer)b.count;
}

INLINE int searched_bin(binning b, int bits) {
    int bin = 0;
    ROLLED for (int leap = FLOAT_BINS / 2; leap > 0; leap /= 2) bin += ORDINAL(b.edges[bin + leap]) <= ORDINAL(bits) ? leap : 0;
    return bin;
}

// Each bin has COPIES counters side by side. On a GPU they spare a warp's atomics from
// queueing for a common bin. On a CPU, an increment need not wait for the one before.
GRID_KERNEL void count_bins(global uint *counts, global const uchar *restrict src, long first, int count,
                            global const int *restrict edges, int bin_count, float low, float scale, float margin)
{
    const binning b = {edges, bin_count, low, scale, margin};
    const int item = get_global_id(0);
    src += first * SRC_SIZE;
#if LANES == 1
    // The first FLOAT_BINS bins are counted locally. Of any others, runs are summed first.
    local uint tally[FLOAT_BINS * COPIES];
    for (int k = get_local_id(0); k < FLOAT_BINS * COPIES; k += ITEMS) tally[k] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int run_bin = 0, run = 0;
    for (int i = item, items = get_global_size(0); i < count; i += LOADS * items) {
        int bits[LOADS];
        UNROLLED(k, LOADS) bits[k] = sample_bits(src, i + k * items, count);
        UNROLLED(k, LOADS) {
            int bin = estimated_bin(b, bits[k]);
            if (!WHOLE && bin < 0) bin = searched_bin(b, bits[k]);
            if (bin < FLOAT_BINS) {
                atomic_inc(tally + bin * COPIES + item % COPIES);
            } else if (WHOLE) {
                if (bin != run_bin && run > 0) atomic_add(counts + run_bin, run), run = 0;
                run_bin = bin, run++;
            }
        }
    }
    if (run > 0) atomic_add(counts + run_bin, run);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = get_local_id(0); bin < FLOAT_BINS; bin += ITEMS) {
        uint sum = 0;
        for (int k = 0; k < COPIES; k++) sum += tally[bin * COPIES + (bin + k) % COPIES];
        if (sum > 0) atomic_add(counts + bin, sum);
    }
#else
    counts += (long)item * (bin_count + 1) * COPIES;
    for (int i = stretch_start(item, count), end = stretch_start(item + 1, count); i < end; i += LANES) {
        const lanes bits = {vector_bits(src, i, count)};
        lanes bins = {estimated_bin(b, bits.all)};
        const int8 eight = bins.all.lo | bins.all.hi;
        const int4 four = eight.lo | eight.hi;
        if (!WHOLE && (four.x | four.y | four.z | four.w) < 0)
            ROLLED for (int k = 0; k < LANES; k++) if (bins.lane[k] < 0) bins.lane[k] = searched_bin(b, bits.lane[k]);
        UNROLLED(k, LANES) counts[bins.lane[k] * COPIES + k % COPIES]++;
    }
#endif
}
