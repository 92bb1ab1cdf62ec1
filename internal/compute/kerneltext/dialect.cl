// What compilers spell differently. The library's programs open with this file.
// Clang's extensions stand behind a test, with standard OpenCL C beside them.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#define INLINE static inline __attribute__((always_inline))
// For the work of a CPU kernel. PoCL compiles a kernel's own body three times, and
// may put its private arrays on the stack once for each work-item of a group. It
// does neither to a function that stays out of line.
#define OUTLINED static __attribute__((noinline))

// Long work is launched a range of work-groups at a time. Such a kernel's last parameter
// is GROUP_RANGE: the range's first group along x and y, and the groups in all along each.
// GROUP_ID and NUM_GROUPS are get_group_id and get_num_groups as if it were one launch.
#define GROUP_RANGE const uint4 group_range
#define GROUP_ID(d) (((d) ? group_range.y : group_range.x) + (uint)get_group_id(d))
#define NUM_GROUPS(d) ((d) ? group_range.w : group_range.z)

#if defined(__clang__)
// Given a plain "unroll", Clang may unroll a helper's loop by some factor before
// it is inlined and the count is known, and then never in full.
#define UNROLLED(i, count) _Pragma("clang loop unroll(full)") for (int i = 0; i < (count); i++)
#else
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#endif

#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define CLANG_FOR_CPU 1
#else
#define CLANG_FOR_CPU 0
#endif

// Loads and stores of 16 lanes at any element's address, and conversions between
// such vectors. PoCL's library does these in pieces, at a third of the speed of
// Clang's own. PREFETCH is only a hint, and may be given an address outside a buffer.
#if CLANG_FOR_CPU
#define UNALIGNED(type) unaligned_##type##16
#define DECLARE_UNALIGNED(type) typedef type##16 UNALIGNED(type) __attribute__((aligned(sizeof(type))));
DECLARE_UNALIGNED(uchar) DECLARE_UNALIGNED(short) DECLARE_UNALIGNED(ushort) DECLARE_UNALIGNED(int)
DECLARE_UNALIGNED(uint) DECLARE_UNALIGNED(long) DECLARE_UNALIGNED(ulong) DECLARE_UNALIGNED(float)
#ifdef cl_khr_fp64
DECLARE_UNALIGNED(double)
#endif
#define LOAD16(space, type, at) (*(space const UNALIGNED(type) *)(at))
#define STORE16(space, type, at, v) (*(space UNALIGNED(type) *)(at) = (v))
#define CONVERT16(type, v) __builtin_convertvector(v, JOIN(type, 16))
#define PREFETCH(at) __builtin_prefetch((const void *)(size_t)(at))
#else
#define LOAD16(space, type, at) vload16(0, (space const type *)(at))
#define STORE16(space, type, at, v) vstore16(v, 0, (space type *)(at))
#define CONVERT16(type, v) JOIN(convert_, JOIN(type, 16))(v)
#define PREFETCH(at) (void)0
#endif

// An ordinary store first reads its line into the cache. A streaming one does
// not, which saves a pass over an array that the cache could not hold anyway.
// Its address must be a multiple of the vector's size.
#if CLANG_FOR_CPU && defined(__x86_64__)
#define STREAM16(type, at, v) __builtin_nontemporal_store(v, (__global JOIN(type, 16) *)(at))
#define END_STREAM() __builtin_ia32_sfence()
#else
#define STREAM16(type, at, v) STORE16(__global, type, at, v)
#define END_STREAM() (void)0
#endif
