// Operations on a vector of integers T. They wrap, which C defines only for unsigned ones.

#define WRAPPED(a, operator, b) AS(T, AS(JOIN(u, BITS), a) operator AS(JOIN(u, BITS), b))

INLINE V NAMED(add)(V a, V b) { return WRAPPED(a, +, b); }
INLINE V NAMED(sub)(V a, V b) { return WRAPPED(a, -, b); }
INLINE V NAMED(mul)(V a, V b) { return WRAPPED(a, *, b); }
INLINE V NAMED(neg)(V a) { return WRAPPED((V)(0), -, a); }
INLINE V NAMED(abs)(V a) { return a < (V)(0) ? NAMED(neg)(a) : a; }
INLINE V NAMED(not)(V a) { return ~a; }
INLINE V NAMED(and)(V a, V b) { return a & b; }
INLINE V NAMED(or)(V a, V b) { return a | b; }
INLINE V NAMED(xor)(V a, V b) { return a ^ b; }
INLINE V NAMED(minimum)(V a, V b) { return LESSER(a, b); }
INLINE V NAMED(maximum)(V a, V b) { return GREATER(a, b); }

// Rounds down. A CPU traps on a division by 0, and on one of the least integer by -1.
INLINE V NAMED(div)(V a, V b) {
    const VECTOR(BITS) by_zero = b == (V)(0), negates = (b < (V)(0)) & (b == (V)((T)-1));
    const V divisor = (by_zero | negates) ? (V)(1) : b, q = a / divisor, rest = a - q * divisor;
    const V down = q - (rest != (V)(0) && (rest ^ b) < (V)(0) ? (V)(1) : (V)(0));
    return by_zero ? (V)(0) : negates ? NAMED(neg)(a) : down;
}

INLINE V NAMED(mod)(V a, V b) { return b == (V)(0) ? b : NAMED(sub)(a, NAMED(mul)(NAMED(div)(a, b), b)); }

// By repeated squaring. Only 1 and -1 have a negative power that is not 0.
INLINE V NAMED(pow)(V base, V exponent) {
    const VECTOR(BITS) negative = exponent < (V)(0);
    V result = negative && NAMED(abs)(base) != (V)(1) ? (V)(0) : (V)(1);
    for (exponent = negative ? exponent & (V)(1) : exponent; in_any_lane(CONVERT(int, exponent != (V)(0))); exponent >>= (V)(1)) {
        result = (exponent & (V)(1)) != (V)(0) ? NAMED(mul)(result, base) : result;
        base = NAMED(mul)(base, base);
    }
    return result;
}
