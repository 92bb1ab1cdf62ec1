// What every fused kernel of package nd opens with. All its values are vectors of LANES
// elements: 4 under the GPU schedule, which is one 16-byte access, and 16 under the CPU's.
// A bool is a uchar that is 0 or 1.
//
// The lanes lie along LANE_AXIS, one of the kernel's RANK axes. The first KEPT axes remain in the
// results, and the others are reduced. A unit is an index of the kept axes, and a turn is one of
// the reduced axes. Both count whole vectors along LANE_AXIS.
//
//     BY_ROWS: lanes along a reduced axis         otherwise: along a kept one
//               turn 0   turn 1                             unit 0   unit 1
//     unit 0    a b c d  e f g h                  turn 0    a b c d  e f g h
//     unit 1    i j k l  m n o p                  turn 1    i j k l  m n o p
//
// A work-item takes a batch of STEPS turns at a time. Lanes and turns past the end repeat the
// last element, so every load is in range, and only sums need to mask them.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define BY_ROWS (LANE_AXIS >= KEPT)
#define VECTOR(type) JOIN(type, LANES)
#define AS(type, v) JOIN(as_, VECTOR(type))(v)
#if CLANG_FOR_CPU
#define CONVERT(type, v) __builtin_convertvector(v, VECTOR(type))
#else
#define CONVERT(type, v) JOIN(convert_, VECTOR(type))(v)
#endif

// SWAP_n exchanges the lanes whose numbers differ by n, and FOLD(DO) does DO with each of them.
#define SWAP_1(v) JOIN(SWAP_1_OF_, LANES)(v)
#define SWAP_2(v) JOIN(SWAP_2_OF_, LANES)(v)
#define SWAP_1_OF_4(v) (v).s1032
#define SWAP_2_OF_4(v) (v).s2301
#define SWAP_1_OF_16(v) (v).s1032547698badcfe
#define SWAP_2_OF_16(v) (v).s23016745ab89efcd
#define SWAP_4(v) (v).s45670123cdef89ab
#define SWAP_8(v) (v).s89abcdef01234567

#define ON_CPU (LANES == 16)
#if ON_CPU
#define FOLD(DO) DO(SWAP_8) DO(SWAP_4) DO(SWAP_2) DO(SWAP_1)
#define LANE_NUMBERS (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define EACH_STEP(s, b) _Pragma("unroll 1") for (int s = 0; s < (STEPS == 1 ? 1 : (b).steps); s++)
#else
#define FOLD(DO) DO(SWAP_2) DO(SWAP_1)
#define LANE_NUMBERS (int4)(0, 1, 2, 3)
#define EACH_STEP(s, b) UNROLLED(s, STEPS)
#endif

// These need no call into a driver's library.
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

// INDEX is int wherever that will do, since a GPU divides 64-bit numbers slowly.
typedef INDEX index;
typedef JOIN(u, INDEX) unsigned_index;

// A spot is where one vector lies.
typedef struct {
    index i[RANK];
    index order; // of its first lane among the elements that are reduced together
    int left;    // the lanes that are within the array
    bool live;   // it is no repeat of another turn
} spot;

typedef struct {
    index side[RANK];
    spot unit;
    index first, gap, end; // the turns are first, first + gap, …, below end
    int steps;
} batch;

// Splits a number into its indices along the axes from…to − 1.
INLINE void split(spot *at, const index *side, unsigned_index number, int from, int to) {
    UNROLLED(k, RANK) {
        const int axis = RANK - 1 - k, width = axis == LANE_AXIS ? LANES : 1;
        if (axis < from || axis >= to) continue;
        const unsigned_index count = (unsigned_index)(side[axis] + width - 1) / width;
        at->i[axis] = (axis == from ? number : number % count) * width;
        if (axis > from) number /= count;
        if (axis == LANE_AXIS) at->left = LESSER(side[axis] - at->i[axis], LANES);
    }
}

INLINE spot spot_at(const batch *b, int step) {
    const index turn = b->first + step * b->gap;
    spot at = b->unit;
    at.live = ON_CPU || turn < b->end;
    split(&at, b->side, at.live ? turn : b->end - 1, KEPT, RANK);
    at.order = 0;
    UNROLLED(k, RANK - KEPT) at.order = at.order * b->side[KEPT + k] + at.i[KEPT + k];
    return at;
}

// Which lanes of a step a sum must count.
INLINE VECTOR(int) counted(const batch *b, int step) {
    const spot at = spot_at(b, step);
    return LANE_NUMBERS < (!at.live ? 0 : BY_ROWS ? at.left : LANES);
}

INLINE VECTOR(long) places(long first, long stride, spot at) {
    return first + CONVERT(long, LESSER(LANE_NUMBERS, (VECTOR(int))(at.left - 1))) * stride;
}

// Whether a comparison holds in any lane. NVIDIA's compiler loses lane 0 from a fold of such
// lanes, so a GPU names each.
INLINE bool in_any_lane(VECTOR(int) v) {
#if ON_CPU
#define JOIN_LANES(SWAP) v |= SWAP(v);
    FOLD(JOIN_LANES)
    return v.s0;
#else
    return v.s0 | v.s1 | v.s2 | v.s3;
#endif
}

// Declares a vector of a generator's values.
#define GENERATE(type, name, generator, first, stride, a, b)                          \
    JOIN(lanes_, type) name##_lanes;                                                  \
    generator(name##_lanes.lane, first, stride, a, b);                                \
    if (at.left < LANES) UNROLLED(k, LANES - 1) {                                     \
        if (k + 1 >= at.left) name##_lanes.lane[k + 1] = name##_lanes.lane[k];        \
    }                                                                                 \
    const VECTOR(type) name = name##_lanes.all

// A comparison gives -1 or 0 in integers of its operands' size.
#define TRUTH(comparison) (CONVERT(uchar, comparison) & (VECTOR(uchar))(1))

// From a float to an integer of least…most. `beyond` is most + 1, which a float holds exactly.
#define SATURATE(type, bits, v, zero, least, most, beyond)                      \
    (CONVERT(bits, (v) >= beyond) ? (VECTOR(type))((type)(most))                \
     : CONVERT(bits, (v) <= least) ? (VECTOR(type))((type)(least))              \
                                   : CONVERT(type, (v) > least && (v) < beyond ? (v) : zero))

// The files that follow are repeated for each type T in use, with BITS as the signed integer
// of its size. NAMED(add) is then add_float, for example.
#define V VECTOR(T)
#define NAMED(name) JOIN(name##_, T)
