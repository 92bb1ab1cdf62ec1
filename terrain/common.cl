// What the kernels for shapes, erosion and normals share. Their Go forms have the same.

#pragma OPENCL FP_CONTRACT OFF

// Rounded before anything is added to it, even by a compiler that overlooks the pragma.
INLINE float product(float a, float b) { return fma(a, b, 0.0f); }

INLINE int is_finite(float h) { return (as_uint(h) & 0x7f800000u) != 0x7f800000u; }

// Sets h, a scalar or a vector, to a hash of a position (a counter-based random number).
#define SCRAMBLE(h, x, y, key)                         \
    h = (x) * 0xc13fa9a9u + (y) * 0x91e10da5u + (key); \
    h = (h ^ h >> 16) * 0x7feb352du + (y);             \
    h = (h ^ h >> 15) * 0x846ca68bu;                   \
    h ^= h >> 16

// The point of a work-item, where each owns one.
#define COLUMN ((int)(GROUP_ID(0) * get_local_size(0) + get_local_id(0)))
#define ROW ((int)(GROUP_ID(1) * get_local_size(1) + get_local_id(1)))
