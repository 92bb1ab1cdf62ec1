// What the element-wise and stencil kernels share: the numbering of work-items,
// and accesses to many elements at once. The launcher defines ELEMENT.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define INLINE static inline __attribute__((always_inline))
// PoCL copies a kernel's body three times, but not a function that it calls.
#define OUTLINED static __attribute__((noinline))

#if defined(__clang__)
// Given a plain "unroll", Clang may unroll a loop only in part.
#define UNROLLED(i, count) _Pragma("clang loop unroll(full)") for (int i = 0; i < (count); i++)
#else
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#endif

// Work-groups are numbered along dimension 0, and may have any shape.
#define ITEM_IN_GROUP ((int)(get_local_id(1) * get_local_size(0) + get_local_id(0)))
#define ITEMS_IN_GROUP ((int)(get_local_size(0) * get_local_size(1)))
#define ITEM_IN_LAUNCH ((long)get_group_id(0) * ITEMS_IN_GROUP + ITEM_IN_GROUP)

// A packet is 16 bytes, the most that a GPU's work-item moves at once. Its
// address must be a multiple of 16; only memory borrowed from the host can start
// anywhere else.
#define LANES (16 / (int)sizeof(ELEMENT))
typedef union {
    uint4 bits;
    ELEMENT lane[LANES];
} packet;

// A wide is 16 elements, for a CPU's vector registers. It may lie at any
// element's address. PoCL's vload16 and vstore16 work in small pieces, so where
// the compiler has accesses of its own, those are used.
typedef JOIN(ELEMENT, 16) wide;
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
typedef wide unaligned_wide __attribute__((aligned(sizeof(ELEMENT))));
#define LOAD_WIDE(space, at) (*(space const unaligned_wide *)(at))
#define STORE_WIDE(space, at, v) (*(space unaligned_wide *)(at) = (v))
#define PREFETCH(at) __builtin_prefetch((const void *)(size_t)(at))
#else
#define LOAD_WIDE(space, at) vload16(0, at)
#define STORE_WIDE(space, at, v) vstore16(v, 0, at)
#define PREFETCH(at) (void)0
#endif

// An ordinary store first reads its line into the cache. A streaming one does
// not, which saves a pass over an array that the cache could not hold anyway.
// Its address must be a multiple of sizeof(wide).
#if defined(__clang__) && defined(__x86_64__)
#define STREAM_WIDE(at, v) __builtin_nontemporal_store(v, (__global wide *)(at))
#define END_STREAM() __builtin_ia32_sfence()
#else
#define STREAM_WIDE(at, v) STORE_WIDE(__global, at, v)
#define END_STREAM() (void)0
#endif
