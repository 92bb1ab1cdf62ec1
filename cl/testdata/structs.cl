// Kernels for the tests of structs, in the forms that other people's source has.

#include "point.h"

#define NEIGHBOURS (1 + 1)
#define MEMBER(type, name) type name;

typedef real vector3 __attribute__((ext_vector_type(3)));
typedef enum { RESTING, MOVING } state;

typedef struct body {
    char tag; /* a comment with ; and { in it */
    vector3 place;
#ifdef WITH_MASS
    MEMBER(real, mass)
#else
    long absent;
#endif
    struct point near[NEIGHBOURS];
    unsigned short length, grid[2][3];
    state now;
    union { float as_float; uint as_bits; };
} body;

typedef struct __attribute__((packed)) { uchar kind; int count; } tight;
typedef struct { short a; } __attribute__((aligned(16))) roomy;

// A work-item changes every member of one body.
__kernel void step(__global body *bodies, struct point by, real distance, __local struct point *spare,
                   __global tight *tights, __global roomy *roomies)
{
    __global body *b = bodies + get_global_id(0);
    *spare = by;
    b->tag++;
    b->place += step(0.0f, distance) * distance;
    b->mass *= spare->weight;
    b->near[1].id += spare->id;
    b->length = b->grid[1][2];
    b->now = MOVING;
    b->as_float = 1;
    if (tights)
        b->length += tights[1].count + roomies[1].a;
}

// A work-item stores its id, with the sum that the built-in function gives.
__kernel void dot(__global int *out, __constant float4 *maybe, float min)
{
    out[get_global_id(0) - get_global_offset(0)] = 100 * get_global_id(1) + get_global_id(0) + (maybe ? dot(*maybe, *maybe) : 2 * min);
}
