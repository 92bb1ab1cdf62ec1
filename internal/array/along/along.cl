// What the operations along an axis share. An array is dense, and is seen as
// outer × n × inner elements, where n is the length of the axis.
//
//   ELEMENT  the type of an element: an unsigned integer, unless it is added as a float
//   FLOAT    1 for a floating-point ELEMENT
//   GROUP    work-items in a group, a power of two
//   FOR_CPU  1 for the CPU schedule

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Arrays arrive as buffers of any type, which a launch accepts only for a typedef.
typedef ELEMENT element;
typedef long int64;
typedef JOIN(ELEMENT, 16) wide;
#define LOAD_WIDE(space, at) LOAD16(space, ELEMENT, at)
#define STORE_WIDE(space, at, v) STORE16(space, ELEMENT, at, v)

#define ITEM_IN_LAUNCH ((long)GROUP_ID(0) * get_local_size(0) + get_local_id(0))

// A GPU divides 64-bit numbers in a long routine, which most arrays are too small to need.
INLINE long divide(long a, long b) { return (a | b) >> 32 ? a / b : (uint)a / (uint)b; }

// Adds a term to a sum, and keeps what rounding loses for the next time (Kahan's summation).
// An infinite sum loses nothing, or it would turn into NaN.
#if FLOAT
#define ADD_TO(type, sum, lost, term) do { \
        const type corrected = (term) + (lost), after = (sum) + corrected; \
        (lost) = after - after == 0 ? corrected - (after - (sum)) : 0; \
        (sum) = after; \
    } while (0)
#else
#define ADD_TO(type, sum, lost, term) ((sum) += (term))
#endif

// Returns the place that an index names, counting from the end if it is negative. If there is
// no such place it returns -1, and keeps the lowest position of such an index in first_bad.
INLINE long place_of(long index, long n, long position, global uint *first_bad)
{
    if (index >= -n && index < n)
        return index < 0 ? index + n : index;
    atomic_min(first_bad, (uint)min(position, (long)UINT_MAX - 1));
    return -1;
}
