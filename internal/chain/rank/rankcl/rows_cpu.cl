// Rows of keys on a CPU. A kernel copies its part of a row into the cache, borders and all,
// and works on that a vector at a time: 32 bytes where Clang compiles for AVX2, else 16.
//
// Parameter: WIDE, to use Clang's vectors where there are any.

// OpenCL C has no vector of 32 bytes, and PoCL splits a vload16 into several
// loads. Clang's own vectors have neither fault.
#if WIDE && CLANG_FOR_CPU
#if __has_builtin(__builtin_elementwise_min)
#ifdef __AVX2__
#define LANES (256 / BITS)
#else
#define LANES (128 / BITS)
#endif
typedef sample lanes __attribute__((ext_vector_type(LANES)));
typedef lanes unaligned_lanes __attribute__((aligned(1)));
#define LOAD(space, at) (*(space const unaligned_lanes *)(at))
#define STORE(space, at, value) (*(space unaligned_lanes *)(at) = (value))
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#endif
#endif

#ifndef LANES
#if BITS == 8
#define WITH_LANES(name) name##16
typedef uchar16 lanes;
#elif BITS == 16
#define WITH_LANES(name) name##8
typedef ushort8 lanes;
#else
#define WITH_LANES(name) name##4
typedef uint4 lanes;
#endif
#define LANES (128 / BITS)
#define LOAD(space, at) WITH_LANES(vload)(0, at)
#define STORE(space, at, value) WITH_LANES(vstore)(value, 0, at)
#define MIN min
#define MAX max
#endif

INLINE void copy_vector(__local sample *to, __global const sample *from) {
    const lanes bits = LOAD(__global, from);
    STORE(__local, to, TO_KEY(bits));
}

INLINE void copy_samples(__local sample *keys, __global const sample *src, const long start, const int from, const int to, const int width) {
    PLAIN_LOOP
    for (int i = from; i < to; i++) {
        const sample bits = read_flat(src, start, i, width);
        keys[i - from] = TO_KEY(bits);
    }
}

// Copies the keys of the samples from..to-1 of the row at start.
INLINE void copy_row(__local sample *keys, __global const sample *src, const long start, const int from, const int to, const int width) {
    const int first = clamp(0, from, to); // first..last-1 go by vectors
    int last = min(to, width * CHANNELS);
    if (is_blank(start) || last - first < LANES) {
        last = first;
    } else {
        for (long i = first; i < last - LANES; i += LANES) copy_vector(keys + (i - from), src + start + i);
        copy_vector(keys + (last - LANES - from), src + start + (last - LANES)); // overlaps the one before
    }
    copy_samples(keys, src, start, from, first, width);
    copy_samples(keys + (last - from), src, start, last, to, width);
}

// The reverse, for count samples within a row.
INLINE void write_row(__global sample *dst, __local const sample *keys, const int count) {
    long i = 0;
    for (; i + LANES <= count; i += LANES) {
        const lanes key = LOAD(__local, keys + i);
        STORE(__global, dst + i, FROM_KEY(key));
    }
    PLAIN_LOOP
    for (; i < count; i++) dst[i] = FROM_KEY(keys[i]);
}

#ifdef PICK
// Keeps the extreme of each key and the other row's. Both rows have room for whole vectors.
INLINE void merge_rows(__local sample *keys, __local const sample *others, const int count) {
    for (long i = 0; i < count; i += LANES) STORE(__local, keys + i, PICK(LOAD(__local, keys + i), LOAD(__local, others + i)));
}
#endif
