// Small rank filters, for use between other stages of a fused kernel. On its
// own, a rank stage runs a faster kernel on the samples as they are stored.
//
// Samples are compared as keys: integers, carried in the bits of a real, that
// are in the order of the floats, with NaN above all. 0 is the key of 0.

static inline integer rank_flip_negatives(integer bits) { return bits ^ ((bits >> 31) & 0x7fffffff); }

static inline real stage_rank_key(real v) {
    return as_real(v == v ? rank_flip_negatives(as_integer(v)) : (integer)0x7fffffff);
}

static inline real stage_rank_value(real key) { return as_real(rank_flip_negatives(as_integer(key))); }

INLINE real stage_least(const real *keys, int count) {
    integer least = as_integer(keys[0]);
    UNROLLED(k, count - 1) least = min(least, as_integer(keys[k + 1]));
    return as_real(least);
}

INLINE real stage_greatest(const real *keys, int count) {
    integer greatest = as_integer(keys[0]);
    UNROLLED(k, count - 1) greatest = max(greatest, as_integer(keys[k + 1]));
    return as_real(greatest);
}

static inline integer rank_middle(integer a, integer b, integer c) {
    return max(min(a, b), min(max(a, b), c));
}

// With each column sorted, the median of nine is the middle one of three: the
// greatest low, the middle middle and the least high. Neighbouring pixels share
// the sorted columns.
INLINE real stage_median_of_nine(const real *keys) {
    integer low[3], middle[3], high[3];
    UNROLLED(x, 3) {
        const integer a = as_integer(keys[x]), b = as_integer(keys[x + 3]), c = as_integer(keys[x + 6]);
        low[x] = min(min(a, b), c);
        middle[x] = rank_middle(a, b, c);
        high[x] = max(max(a, b), c);
    }
    return as_real(rank_middle(max(max(low[0], low[1]), low[2]),
                               rank_middle(middle[0], middle[1], middle[2]),
                               min(min(high[0], high[1]), high[2])));
}
