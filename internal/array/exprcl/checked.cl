// Whether an operation on int64 has wrapped to give r: -1 in the lanes where it has.

typedef VECTOR(long) longs;

INLINE longs add_overflows(longs r, longs a, longs b) { return ((a ^ r) & (b ^ r)) < 0; }
INLINE longs sub_overflows(longs r, longs a, longs b) { return ((a ^ b) & (a ^ r)) < 0; }
INLINE longs div_overflows(longs r, longs a, longs b) { return (a == LONG_MIN) & (b == -1); }
INLINE longs neg_overflows(longs r, longs a) { return a == LONG_MIN; }
INLINE longs abs_overflows(longs r, longs a) { return a == LONG_MIN; }

// A product that has wrapped is off by 2⁶⁴ or more, which even floats can see.
INLINE longs mul_overflows(longs r, longs a, longs b) {
    const VECTOR(float) error = CONVERT(float, a) * CONVERT(float, b) - CONVERT(float, r);
    return CONVERT(long, (error > 0x1p62f) | (error < -0x1p62f));
}

// Any base but 0, 1 and -1 overflows within 64 multiplications.
INLINE longs pow_overflows(longs r, longs a, longs b) {
    longs product = 1, wrapped = 0;
    for (long n = 0; n < 64; n++) {
        const longs factor = n < b ? a : (longs)(1), next = mul_long(product, factor);
        wrapped |= mul_overflows(next, product, factor);
        product = next;
    }
    return wrapped;
}
