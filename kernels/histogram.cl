// A histogram by privatization: each part of the array is counted in 32-bit counters of
// its own, which are added to the result at the end. On a GPU a work-group owns such
// counters in local memory, so that few atomics reach global memory. On a CPU a
// work-item owns them. reduce_common.cl shows how the array is read. Bytes are counted
// by value, and only the 256 totals are put into bins.
//
// Bins must be exactly NumPy's, whose edges are computed in float64. So the host lists
// the first value of each bin in the element type, and uploads that list without
// waiting. The kernel estimates a value's bin with one multiplication, and searches the
// list only where the estimate is within its error bound of an edge, which is rare. A
// GPU that is fast at float64 gets no list, and computes the few edges that it needs.
//
// A launch counts the n elements of src that follow those `skipped`.
//
//   REAL       the type of the estimate's scale
//   DISTANCE   a type that holds the difference of any two elements in order
//   EDGE       if defined, there is no list: edges are computed in float64, and
//              rounded to this type

typedef REAL real;

#ifdef EDGE
// Edge i is x + i × y. The fma keeps the product's rounding, which a compiler might spare.
typedef double2 edges;
INLINE bool reaches_bin(edges e, int bin, element x) { return (EDGE)(e.x + fma((double)bin, e.y, 0.0)) <= x; }
#define EDGES_PARAMETER double2 first
#else
typedef global const element *edges;
INLINE bool reaches_bin(edges first, int bin, element x) { return first[bin] <= x; }
#define EDGES_PARAMETER global const element *restrict first
#endif

// See Binning in internal/array/arrays.
typedef struct {
    edges first;
    int count;
    element lowest, highest;
    real scale;
    float offset, margin;
} binning;

#define BINNING_PARAMETERS \
    EDGES_PARAMETER, int bin_count, element lowest, element highest, real scale, float offset, float margin
#define BINNING_ARGUMENTS {first, bin_count, lowest, highest, scale, offset, margin}

INLINE bool is_counted(binning bins, element x) { return x >= bins.lowest && x <= bins.highest; }

INLINE float scaled(binning bins, element x) { return (real)((DISTANCE)x - (DISTANCE)bins.lowest) * bins.scale; }

// Returns a number whose whole part is a bound on the bin of x: the upper one if
// side is 1, and the lower one if it is -1. It can be NaN, which is no bound.
INLINE float bound(binning bins, element x, int side) { return scaled(bins, x) + (bins.offset + side * bins.margin); }

// The last bin that x can be in.
INLINE int guess_bin(binning bins, element x) {
    const float most = bound(bins, x, 1), last = bins.count - 1;
    return most < last ? most : last;
}

INLINE bool is_certain(binning bins, element x, int guess) { return (float)guess <= bound(bins, x, -1); }

INLINE int bin_of(binning bins, element x) {
    int high = guess_bin(bins, x);
    if (is_certain(bins, x, high)) return high;
    int low = fmax(bound(bins, x, -1), 0.0f);
    while (low < high) {
        const int middle = (low + high + 1) / 2;
        if (reaches_bin(bins.first, middle, x)) low = middle;
        else high = middle - 1;
    }
    return high;
}

// Adds to a 64-bit count with 32-bit atomics, the only ones that every device
// has. The one addition that wraps the low word carries into the high word.
INLINE void add_to_bin(global uint *counts, int bin, uint amount) {
    global uint *low = counts + 2 * bin + !LOW_BYTE_FIRST, *high = counts + 2 * bin + LOW_BYTE_FIRST;
    if (atomic_add(low, amount) > UINT_MAX - amount) atomic_inc(high);
}

// A slot is what has a counter: a value for bytes, and otherwise a bin.
#if ELEMENT_BYTES == 1
INLINE int slot_count(binning bins) { return 256; }
INLINE bool has_slot(binning bins, element x) { return true; }
INLINE int slot_of(binning bins, element x) { return x; }
INLINE void add_slot(global uint *counts, binning bins, int slot, uint amount) {
    if (amount > 0 && is_counted(bins, slot)) add_to_bin(counts, bin_of(bins, slot), amount);
}
#else
INLINE int slot_count(binning bins) { return bins.count; }
INLINE bool has_slot(binning bins, element x) { return is_counted(bins, x); }
INLINE int slot_of(binning bins, element x) { return bin_of(bins, x); }
INLINE void add_slot(global uint *counts, binning bins, int slot, uint amount) {
    if (amount > 0) add_to_bin(counts, slot, amount);
}
#endif

#ifdef GROUP_SIZE
// The GPU schedule. Work-groups take tiles in turn, and tally in local memory.

#ifndef CLAIMS
// Each slot has `width` counters side by side, and a work-item keeps to one of
// them. With 32, no two work-items of a warp ever meet in a bank of local
// memory, so the speed does not depend on the data. A spare slot at the end takes
// the elements that are not counted, which costs less than a branch.
INLINE int tally_size(binning bins, int width) { return (slot_count(bins) + 1) * width; }

INLINE local uint *counter(local uint *tally, int width, int item, int slot) { return tally + (item & (width - 1)) + slot * width; }

INLINE void count_slot(global uint *counts, binning bins, local uint *tally, int width, int item, int slot) {
    atomic_add(counter(tally, width, item, slot), 1);
}

INLINE void add_tally(global uint *counts, binning bins, local const uint *tally, int width, int item) {
    for (int slot = item; slot < slot_count(bins); slot += GROUP_SIZE) {
        uint sum = 0;
        for (int k = 0; k < width; k++) sum += tally[slot * width + ((item + k) & (width - 1))];
        add_slot(counts, bins, slot, sum);
    }
}
#else
// There are too many slots for local memory. Each of `width` counters belongs to
// the first slot that claims it, and the other slots are counted globally. A slot
// so common that its atomics would queue up is nearly always the first. The
// second half of the tally holds each counter's slot plus one, or 0.
INLINE int tally_size(binning bins, int width) { return 2 * width; }

INLINE void count_slot(global uint *counts, binning bins, local uint *tally, int width, int item, int slot) {
    const int place = mul_hi(slot * 0x9e3779b9u, (uint)width); // spreads out multiples of a power of two
    const uint owner = atomic_cmpxchg(tally + width + place, 0, slot + 1);
    if (owner == 0 || owner == slot + 1) atomic_add(tally + place, 1);
    else add_slot(counts, bins, slot, 1);
}

INLINE void add_tally(global uint *counts, binning bins, local const uint *tally, int width, int item) {
    for (int place = item; place < width; place += GROUP_SIZE) add_slot(counts, bins, tally[width + place] - 1, tally[place]);
}
#endif

#if ELEMENT_BYTES == 1 || defined(CLAIMS)
INLINE void count_column(global uint *counts, binning bins, local uint *tally, int width, int item, const element *x) {
    UNROLLED(k, COLUMN) if (has_slot(bins, x[k])) count_slot(counts, bins, tally, width, item, slot_of(bins, x[k]));
}
#else
// Returns the slot whose middle is nearest to the estimate, and how near, in bins.
// It is right unless that is within the margin of a half. GPUs add much faster than
// they compare or convert, and adding 1.5 × 2²³ leaves a rounded number in the low bits.
INLINE uint nearest_slot(binning bins, element x, float *distance) {
    const float estimate = scaled(bins, x) + (bins.offset - 0.5f), shift = 0x1.8p23f, shifted = estimate + shift;
    *distance = fabs(estimate - (shifted - shift));
    // NaN and floats outside the range end up past the last bin. An integer's difference could wrap into it.
    const bool is_integer = (element)0.5f == 0;
    return is_integer && !is_counted(bins, x) ? bins.count : min(as_uint(shifted) - as_uint(shift), (uint)bins.count);
}

// Takes one branch for each vector, to search if any of its elements is too near an edge.
INLINE void count_column(global uint *counts, binning bins, local uint *tally, int width, int item, const element *column) {
    UNROLLED(row, VECTORS) {
        const element *x = column + row * LANES;
        int slots[LANES];
        float distance, furthest = 0;
        UNROLLED(k, LANES) {
            slots[k] = nearest_slot(bins, x[k], &distance);
            furthest = fmax(furthest, distance);
        }
        if (furthest >= 0.5f - bins.margin)
            UNROLLED(k, LANES) slots[k] = is_counted(bins, x[k]) ? bin_of(bins, x[k]) : bins.count;
        UNROLLED(k, LANES) count_slot(counts, bins, tally, width, item, slots[k]);
    }
}
#endif

GROUP_KERNEL void histogram(global uint *counts, global const element *restrict src, long skipped, long n, BINNING_PARAMETERS,
                            local uint *tally, int width)
{
    const binning bins = BINNING_ARGUMENTS;
    src += skipped;
    const int item = item_in_group();
    for (int k = item; k < tally_size(bins, width); k += GROUP_SIZE) tally[k] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (long start = (long)get_group_id(0) * TILE; start < n; start += (long)get_num_groups(0) * TILE) {
        global const element *tile = src + start;
        if (is_whole(tile, n - start)) {
            element x[COLUMN];
            read_vectors(x, tile, item);
            count_column(counts, bins, tally, width, item, x);
        } else {
            const int length = min(n - start, (long)TILE);
            for (int i = item; i < length; i += GROUP_SIZE)
                if (has_slot(bins, tile[i])) count_slot(counts, bins, tally, width, item, slot_of(bins, tile[i]));
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    add_tally(counts, bins, tally, width, item);
}

#else
// The CPU schedule. A work-item owns a stretch and a tally, and needs no atomics
// until the end. Each slot has `width` counters, which neighbouring elements use
// in turn: an increment need not wait for that of an equal element just before.
kernel void histogram(global uint *counts, global const element *restrict src, long skipped, long n, BINNING_PARAMETERS,
                      global uint *restrict tallies, int width, long stretch)
{
    const binning bins = BINNING_ARGUMENTS;
    src += skipped;
    const long item = item_number(get_group_id(0)), start = item * stretch, end = min(start + stretch, n);
    if (start >= n) return;
    global uint *tally = tallies + item * slot_count(bins) * width;
    for (int k = 0; k < slot_count(bins) * width; k++) tally[k] = 0;
    long i = start;
    for (; i + 4 <= end; i += 4) {
        UNROLLED(k, 4) {
            const element x = src[i + k];
            if (has_slot(bins, x)) tally[slot_of(bins, x) * width + (k & (width - 1))]++;
        }
    }
    for (; i < end; i++)
        if (has_slot(bins, src[i])) tally[slot_of(bins, src[i]) * width]++;
    for (int slot = 0; slot < slot_count(bins); slot++) {
        uint sum = 0;
        for (int k = 0; k < width; k++) sum += tally[slot * width + k];
        add_slot(counts, bins, slot, sum);
    }
}
#endif
