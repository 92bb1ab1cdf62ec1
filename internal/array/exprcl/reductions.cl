// The reductions of a vector of T, lane by lane. This file is repeated for each one in use, with
// OF(name) as its own names, and one of FLOAT_SUM, INTEGER_SUM, SPREAD, EXTREME and PLACE as its KIND.
//
//   total    what is kept of the elements so far; FIELDS(DO) does DO with each of its vectors
//   none     the total of no elements
//   take     adds a batch
//   merge    adds another total
//   result   the answer, for n elements

#define FLOAT_SUM 1
#define INTEGER_SUM 2
#define SPREAD 3
#define EXTREME 4
#define PLACE 5

#if KIND == FLOAT_SUM
// A batch is added plainly, in two chains, and then joins a compensated sum. So no term meets
// more than 10 roundings, however long the array is.
typedef struct { V value, lost; } OF(total);
#define FIELDS(DO) DO(value) DO(lost)

INLINE OF(total) OF(none)(void) { return (OF(total)){(V)(0), (V)(0)}; }

INLINE void OF(take)(OF(total) *t, const V *x, const batch *b) {
    V chain = 0, other = 0;
    EACH_STEP(s, *b) {
        const V next = chain + (CONVERT(BITS, counted(b, s)) ? x[s] : 0);
        chain = other, other = next;
    }
    NAMED(accumulate)(&t->value, &t->lost, chain + other);
}

INLINE void OF(merge)(OF(total) *t, OF(total) other) {
    t->lost += other.lost;
    NAMED(accumulate)(&t->value, &t->lost, other.value);
    NAMED(settle)(&t->value, &t->lost);
}

// VARIANT is 1 for the mean.
INLINE V OF(result)(OF(total) t, long n) { return NAMED(compensated)(t.value, t.lost) / (T)(VARIANT ? n : 1); }

#elif KIND == INTEGER_SUM
// VARIANT is 1 if overflow is an error. The sum then has 128 bits, so the order does not matter.
typedef struct { VECTOR(ulong) low; V high; } OF(total);
#define FIELDS(DO) DO(low) DO(high)

INLINE OF(total) OF(none)(void) { return (OF(total)){(VECTOR(ulong))(0), (V)(0)}; }

INLINE void OF(merge)(OF(total) *t, OF(total) other) {
    t->low += other.low;
    if (VARIANT) t->high += other.high - (t->low < other.low);
}

INLINE void OF(take)(OF(total) *t, const V *x, const batch *b) {
    EACH_STEP(s, *b) {
        const V v = x[s] & CONVERT(long, counted(b, s));
        OF(merge)(t, (OF(total)){AS(ulong, v), v >> 63});
    }
}

INLINE V OF(result)(OF(total) t, long n) { return AS(long, t.low); }

#elif KIND == SPREAD
// The count, the mean, and the sum of squared distances from that mean, updated as by Chan, Golub
// and LeVeque. The mean is compensated, so a large common offset costs no digits.
typedef struct { V n, mean, mean_lost, squares, squares_lost; } OF(total);
#define FIELDS(DO) DO(n) DO(mean) DO(mean_lost) DO(squares) DO(squares_lost)

INLINE OF(total) OF(none)(void) { return (OF(total)){(V)(0), (V)(0), (V)(0), (V)(0), (V)(0)}; }

INLINE void OF(take)(OF(total) *t, const V *x, const batch *b) {
    V sum = 0, squares = 0;
    t->mean = t->n == 0 ? x[0] : t->mean;
    EACH_STEP(s, *b) {
        const VECTOR(BITS) counts = CONVERT(BITS, counted(b, s));
        const V distance = counts ? x[s] - t->mean - t->mean_lost : 0;
        sum += distance, squares += distance * distance, t->n += counts ? (V)(1) : (V)(0);
    }
    const V shift = sum / GREATER(t->n, (V)(1));
    NAMED(accumulate)(&t->mean, &t->mean_lost, shift);
    NAMED(accumulate)(&t->squares, &t->squares_lost, squares == INFINITY && sum - sum == 0 ? squares : squares - sum * shift);
}

INLINE void OF(merge)(OF(total) *t, OF(total) other) {
    t->mean = t->n == 0 ? other.mean : t->mean;
    t->mean_lost = t->n == 0 ? other.mean_lost : t->mean_lost;
    const V gap = other.n == 0 ? 0 : (other.mean - t->mean) + (other.mean_lost - t->mean_lost);
    const V shift = gap * (other.n / GREATER(t->n + other.n, (V)(1)));
    NAMED(accumulate)(&t->mean, &t->mean_lost, shift);
    t->squares_lost += other.squares_lost;
    NAMED(accumulate)(&t->squares, &t->squares_lost, other.squares + gap * shift * t->n);
    NAMED(settle)(&t->squares, &t->squares_lost);
    t->n += other.n;
}

// VARIANT is 1 for the standard deviation.
INLINE V OF(result)(OF(total) t, long n) {
    const V variance = NAMED(compensated)(t.squares, t.squares_lost) / (T)n;
    return VARIANT ? sqrt(variance) : variance;
}

#elif KIND == EXTREME
// VARIANT is 1 for the least, and WORST is the value that any other beats.
typedef struct { V value; } OF(total);
#define FIELDS(DO) DO(value)

INLINE OF(total) OF(none)(void) { return (OF(total)){(V)((T)(WORST))}; }

INLINE void OF(merge)(OF(total) *t, OF(total) other) {
    t->value = VARIANT ? NAMED(minimum)(t->value, other.value) : NAMED(maximum)(t->value, other.value);
}

INLINE void OF(take)(OF(total) *t, const V *x, const batch *b) { EACH_STEP(s, *b) OF(merge)(t, (OF(total)){x[s]}); }

INLINE V OF(result)(OF(total) t, long n) { return t.value; }

#else
// The place of an extreme, with VARIANT and WORST as above. NaN beats any number, and of equals
// the first wins.
typedef struct { V value; VECTOR(INDEX) order; } OF(total);
#define FIELDS(DO) DO(value) DO(order)

INLINE OF(total) OF(none)(void) { return (OF(total)){(V)((T)(WORST)), (VECTOR(INDEX))((index)((unsigned_index)-1 / 2))}; }

INLINE VECTOR(BITS) OF(beats)(V a, V b) { return ~(VARIANT ? a >= b : a <= b) & (b == b); }

INLINE void OF(replace)(OF(total) *t, OF(total) other, VECTOR(BITS) where) {
    t->value = where ? other.value : t->value;
    t->order = CONVERT(INDEX, where) ? other.order : t->order;
}

INLINE void OF(merge)(OF(total) *t, OF(total) other) {
    const VECTOR(BITS) earlier = CONVERT(BITS, other.order < t->order);
    OF(replace)(t, other, OF(beats)(other.value, t->value) | (earlier & ~OF(beats)(t->value, other.value)));
}

// A batch's elements come in order, so a tie needs no look at the places.
INLINE void OF(take)(OF(total) *t, const V *x, const batch *b) {
    const VECTOR(INDEX) lanes = BY_ROWS ? CONVERT(INDEX, LANE_NUMBERS) : (VECTOR(INDEX))(0);
    OF(total) best = {x[0], spot_at(b, 0).order + lanes};
    EACH_STEP(s, *b) OF(replace)(&best, (OF(total)){x[s], spot_at(b, s).order + lanes}, OF(beats)(x[s], best.value));
    OF(merge)(t, best);
}

INLINE VECTOR(long) OF(result)(OF(total) t, long n) { return CONVERT(long, t.order); }
#endif

// Merges the lanes with one another, so that the first has the total of all.
INLINE void OF(fold)(OF(total) *t) {
    OF(total) other;
#define SWAPPED_1(field) other.field = SWAP_1(t->field);
#define SWAPPED_2(field) other.field = SWAP_2(t->field);
#define SWAPPED_4(field) other.field = SWAP_4(t->field);
#define SWAPPED_8(field) other.field = SWAP_8(t->field);
#if ON_CPU
    FIELDS(SWAPPED_8) OF(merge)(t, other);
    FIELDS(SWAPPED_4) OF(merge)(t, other);
#endif
    FIELDS(SWAPPED_2) OF(merge)(t, other);
    FIELDS(SWAPPED_1) OF(merge)(t, other);
}

// Whether a checked sum has left the range of a long.
INLINE bool OF(overflows)(OF(total) t) {
#if KIND == INTEGER_SUM && VARIANT
    return in_any_lane(CONVERT(int, t.high != AS(long, t.low) >> 63));
#else
    return false;
#endif
}

#undef FIELDS
