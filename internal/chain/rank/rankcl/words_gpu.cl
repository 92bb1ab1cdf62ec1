// Minima and maxima on a GPU, a word at a time: one 32-bit key, or two 16-bit halves.
//
// Parameter: PAIRED_PTX, to use the instructions that compare both halves at once, which
// NVIDIA's GPUs have from Hopper on.

typedef uint lanes;
#if BITS == 32 && defined(__INTEL_LLVM_COMPILER) // Intel's compiler for CPUs crashes on long chains of min and max
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#elif BITS == 32
#define MIN min
#define MAX max
#elif PAIRED_PTX
INLINE lanes MIN(const lanes a, const lanes b) {
    lanes low;
    __asm__("min.u16x2 %0, %1, %2;" : "=r"(low) : "r"(a), "r"(b));
    return low;
}
INLINE lanes MAX(const lanes a, const lanes b) {
    lanes high;
    __asm__("max.u16x2 %0, %1, %2;" : "=r"(high) : "r"(a), "r"(b));
    return high;
}
#elif defined(cl_intel_subgroups) && !defined(__INTEL_LLVM_COMPILER) // Intel's compiler for GPUs crashes on the ushort2 below
#define EACH_HALF(pick, a, b) (pick(a & 0xffffu, b & 0xffffu) | pick(a & 0xffff0000u, b & 0xffff0000u))
INLINE lanes MIN(const lanes a, const lanes b) { return EACH_HALF(min, a, b); }
INLINE lanes MAX(const lanes a, const lanes b) { return EACH_HALF(max, a, b); }
#else
#define MIN(a, b) as_uint(min(as_ushort2(a), as_ushort2(b)))
#define MAX(a, b) as_uint(max(as_ushort2(a), as_ushort2(b)))
#endif

// A word's halves need not be neighbours. If they are sample i of a row and sample i + GROUP,
// the word for any other i is as easy to make, and nothing has to be aligned. Each of the
// two accesses still coalesces across the group. 8-bit samples take a half each too.
#define HALVES (BITS == 32 ? 1 : 2)

INLINE lanes read_halves(__global const sample *src, const long start, const int i, const int width) {
    lanes keys = 0;
    UNROLLED(n, HALVES) {
        const sample bits = read_flat(src, start, i + n * GROUP, width);
        keys |= (uint)(sample)TO_KEY(bits) << (16 * n);
    }
    return keys;
}

// The same without the border rule, so that it touches no other work-item's samples.
INLINE lanes read_own_halves(__global const sample *src, const long start, const int i, const int width) {
    lanes keys = 0;
    UNROLLED(n, HALVES) {
        const sample bits = i + n * GROUP < width * CHANNELS ? src[start + i + n * GROUP] : 0;
        keys |= (uint)(sample)TO_KEY(bits) << (16 * n);
    }
    return keys;
}

// Writes those of the halves that lie within the row.
INLINE void write_halves(__global sample *dst, const long start, const int i, const int width, const lanes keys) {
    UNROLLED(n, HALVES) {
        const sample key = (sample)(keys >> (16 * n));
        if (i + n * GROUP < width * CHANNELS) dst[start + i + n * GROUP] = FROM_KEY(key);
    }
}
