// Whether an operation on int64 has wrapped to give r: -1 in the lanes where it has.

typedef VECTOR(long) longs;

INLINE longs add_overflows(longs r, longs a, longs b) { return ((a ^ r) & (b ^ r)) < 0; }
INLINE longs sub_overflows(longs r, longs a, longs b) { return ((a ^ b) & (a ^ r)) < 0; }
INLINE longs mul_overflows(longs r, longs a, longs b) { return mul_hi(a, b) != r >> 63; }
INLINE longs div_overflows(longs r, longs a, longs b) { return (a == LONG_MIN) & (b == -1); }
INLINE longs neg_overflows(longs r, longs a) { return a == LONG_MIN; }
INLINE longs abs_overflows(longs r, longs a) { return a == LONG_MIN; }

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
