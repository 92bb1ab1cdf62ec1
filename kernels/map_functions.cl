// What abs, min, max and clamp mean in a map's expression, where the launcher spells them
// with capitals. OpenCL's own take no float for abs, and want arguments of one type, so
// that max(a, 0) is ambiguous for a float. These follow C's usual conversions.

// ?: has the common type of its two branches, whichever it takes.
#define Min(x, y) min(1 ? (x) : (y), 0 ? (x) : (y))
#define Max(x, y) max(1 ? (x) : (y), 0 ? (x) : (y))
#define Clamp(x, low, high) clamp(1 ? (x) : (low) + (high), 1 ? (low) : (x) + (high), 1 ? (high) : (x) + (low))

#define MAGNITUDE(result, type, function) INLINE __attribute__((overloadable)) result Abs(type x) { return function(x); }
MAGNITUDE(uchar, uchar, abs)
MAGNITUDE(uint, int, abs)
MAGNITUDE(uint, uint, abs)
MAGNITUDE(ulong, long, abs)
MAGNITUDE(ulong, ulong, abs)
MAGNITUDE(float, float, fabs)
#ifdef cl_khr_fp64
MAGNITUDE(double, double, fabs)
#endif
