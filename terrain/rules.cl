// The arithmetic of a new point: the mean of its neighbours, plus a displacement that
// is a hash of its position (a counter-based random number). rules.go has the same,
// and explains it. Neither may ever change, since a seed's heights are a stored format.
//
// The type real holds a height, and the type word a coordinate or a hash, for each of
// LANES squares that lie side by side. They are scalars on a GPU, and vectors on a CPU.

#pragma OPENCL FP_CONTRACT OFF

#if LANES == 1
typedef float real;
typedef uint word;
#define LANE_NUMBERS 0u
#define TOP_BITS(h) ((float)(as_int(h) >> 8))
#define LOAD(space, at) (*(at))
#define STORE(space, at, v) (*(at) = (v))
#else
typedef float16 real;
typedef uint16 word;
#define LANE_NUMBERS ((uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define TOP_BITS(h) CONVERT16(float, as_int16(h) >> 8)
#define LOAD(space, at) LOAD16(space, float, at)
#define STORE(space, at, v) STORE16(space, float, at, v)
#endif

// A product that is rounded before anything is added to it, even by a compiler
// that overlooks the pragma. Products with powers of two are exact, and need none.
// The stock Clang behind these targets obeys it, and fma may be emulated there.
#if defined(__SPIR__) || defined(__SPIRV__) || (LANES > 1 && CLANG_FOR_CPU)
#define PRODUCT(a, b) ((a) * (b))
#else
#define PRODUCT(a, b) fma(a, (real)(b), (real)(0.0f))
#endif

#define BOUNDED 0
#define WRAPPED 1

typedef struct {
    uint first_key, second_key;
    uint wrap_mask, rim_mask;
    int has_rim;
    float edge_step, centre_step;
} level;

INLINE level level_of(int number, ulong key, int topology, float edge_step, float diagonal) {
    level l;
    l.first_key = (uint)key + (uint)number * 0x9e3779b9u;
    l.second_key = (uint)(key >> 32) + (uint)number * 0x85ebca6bu;
    l.rim_mask = (1u << number) - 1;
    l.wrap_mask = topology == WRAPPED ? l.rim_mask : 0xffffffffu;
    l.has_rim = topology == BOUNDED;
    l.edge_step = edge_step;
    l.centre_step = edge_step * diagonal;
    return l;
}

INLINE real draw(level l, word x, uint y) {
    x &= l.wrap_mask;
    y &= l.wrap_mask;
    word h = x * 0xc13fa9a9u + (y * 0x91e10da5u + l.first_key);
    h = (h ^ (h >> 16) ^ l.second_key) * 0x7feb352du + y;
    h = (h ^ (h >> 15)) * 0x846ca68bu;
    return TOP_BITS(h);
}

INLINE real displace(real mean, real drawn, float step) { return ((mean + PRODUCT(drawn, step)) + 0x1p-64f) - 0x1p-64f; }

INLINE real mean_of_four(real a, real b, real c, real d) { return ((a + b) + (c + d)) * 0.25f; }

// The height of the centre at (x, y).
INLINE real centre_of(level l, real top_left, real top_right, real bottom_left, real bottom_right, word x, uint y) {
    return displace(mean_of_four(top_left, top_right, bottom_left, bottom_right), draw(l, x, y), l.centre_step);
}

// The mean for an edge with the ends a and b, which lies between the centres
// before and after it, on the row or column numbered line.
INLINE real edge_mean(level l, real a, real b, real before, real after, word line) {
    const real ends = (a + b) * 0.5f;
    if (TRIANGLE_EDGE) return ends;
    const real inland = mean_of_four(a, b, before, after);
    if (!l.has_rim) return inland;
    const real inner = line == 0u ? after : before;
    return (line & l.rim_mask) != 0u ? inland : ends + PRODUCT(inner - ends, 0x1.555556p-2f);
}
