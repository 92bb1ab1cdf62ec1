// The border rules of the heat and stencil kernels. The rule is an argument, whose
// values BORDER_CLAMP, BORDER_WRAP, BORDER_ZERO and BORDER_FIXED come from package border.

typedef ELEMENT real;

INLINE bool inside(long i, long n) { return (ulong)i < (ulong)n; }

// i modulo n, never negative.
INLINE long wrapped(long i, long n)
{
    if (inside(i, n))
        return i;
    i %= n;
    return i < 0 ? i + n : i;
}

// The element that stands in for element i of n. Under BORDER_ZERO the caller
// puts 0 in its place, and under BORDER_FIXED it never counts.
INLINE long border_index(long i, long n, int border)
{
    return border == BORDER_WRAP ? wrapped(i, n) : clamp(i, 0L, n - 1);
}

INLINE real bordered(__global const real *values, long i, long n, int border)
{
    return border == BORDER_ZERO && !inside(i, n) ? 0 : values[border_index(i, n, border)];
}

// A quad is 4 neighbouring reals (OpenCL C reserves that word itself). These move
// one at an address that is a multiple of its size.
typedef JOIN(ELEMENT, 4) real4;

INLINE void load_quad(real *to, __global const real *at)
{
    real4 q = *(__global const real4 *)at;
    to[0] = q.x, to[1] = q.y, to[2] = q.z, to[3] = q.w;
}

INLINE void store_quad(__global real *at, const real *from)
{
    *(__global real4 *)at = (real4)(from[0], from[1], from[2], from[3]);
}
