// Operations on a vector of floats T. Each rounds by itself, as in Go and NumPy: a fused
// multiply-add would make a × b − a × b differ from 0.
#pragma OPENCL FP_CONTRACT OFF

INLINE V NAMED(add)(V a, V b) { return a + b; }
INLINE V NAMED(sub)(V a, V b) { return a - b; }
INLINE V NAMED(mul)(V a, V b) { return a * b; }
INLINE V NAMED(div)(V a, V b) { return a / b; }
INLINE V NAMED(neg)(V a) { return -a; }
INLINE V NAMED(abs)(V a) { return AS(T, AS(BITS, a) & ~AS(BITS, (V)((T)-0.0f))); }

// NaN wins. Equal values have the same bits, but for the sign of a zero.
INLINE V NAMED(minimum)(V a, V b) { return a == b ? AS(T, AS(BITS, a) | AS(BITS, b)) : ((a < b) | (a != a)) ? a : b; }
INLINE V NAMED(maximum)(V a, V b) { return a == b ? AS(T, AS(BITS, a) & AS(BITS, b)) : ((a > b) | (a != a)) ? a : b; }

// Gives what fmod left the sign of the divisor b.
INLINE V NAMED(floored)(V rest, V b) {
    const V zero = AS(T, AS(BITS, b) & AS(BITS, (V)((T)-0.0f)));
    return rest == 0 ? zero : (rest < 0) != (b < 0) ? rest + b : rest;
}

// Adds v to a compensated sum. Knuth's two-sum finds exactly what an addition rounds away.
// After an infinity that is NaN, and so is ignored by `compensated`.
INLINE void NAMED(accumulate)(V *value, V *lost, V v) {
    const V sum = *value + v, taken = sum - *value;
    *lost += (*value - (sum - taken)) + (v - taken);
    *value = sum;
}

INLINE V NAMED(compensated)(V value, V lost) { return lost - lost == 0 ? value + lost : value; }

// Moves what it can of `lost` into the value. Over very many additions it would else grow, and round too.
INLINE void NAMED(settle)(V *value, V *lost) {
    const V sum = NAMED(compensated)(*value, *lost);
    *lost -= sum - *value;
    *value = sum;
}

#pragma OPENCL FP_CONTRACT ON
