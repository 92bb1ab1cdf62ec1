// Parallel reduction: the sum, dot product, minimum or maximum, in two launches. The
// first leaves one partial result for each work-group on a GPU, or for each work-item's
// stretch on a CPU, and the second merges those. Within a work-group, the work-items'
// totals are merged by a tree in local memory. reduce_common.cl shows how the array
// is read. No step depends on timing, so a result is the same from run to run.
//
// A few neighbouring terms are combined as TERM, which cannot overflow where
// RESULT would not. They then join a total. For floats that is a compensated sum, which
// keeps what its additions round away. So no term meets more than 14 roundings, however
// long the array is.
//
//   SUM, DOT, MIN or MAX   the operation
//   NEUTRAL                the value that changes no result
//   BITS                   for floats, the integer type of their size

typedef TERM term;
typedef RESULT result;

// Combines scalars, or vectors if lanes is their width.
#if defined(SUM) || defined(DOT)
#define COMBINE(a, b, lanes) ((a) + (b))
#else
#ifdef MIN
#define BEATS <
#define TIE |
#else
#define BEATS >
#define TIE &
#endif
#ifdef BITS
// NaN wins. Equal values have the same bits, but for the sign of a zero.
#define AS(type, lanes) JOIN(as_, JOIN(type, lanes))
#define COMBINE(a, b, lanes) \
    ((a) == (b) ? AS(TERM, lanes)(AS(BITS, lanes)(a) TIE AS(BITS, lanes)(b)) : (((a) BEATS (b)) | ((a) != (a))) ? (a) : (b))
#else
#define COMBINE(a, b, lanes) ((a) BEATS (b) ? (a) : (b))
#endif
#endif

INLINE term combine(term a, term b) { return COMBINE(a, b, ); }

#ifdef DOT
#define TERM_OF(a, b) ((a) * (b))
#else
#define TERM_OF(a, b) (a)
#endif

typedef struct {
    result value, lost;
} total;

INLINE total total_of(result value) {
    const total t = {value, 0};
    return t;
}

INLINE total merge(total a, total b) {
#if defined(BITS) && (defined(SUM) || defined(DOT))
    // Knuth's two-sum finds exactly what an addition rounds away. After an
    // infinity that is NaN, and is dropped: the plain sum is the answer then.
    const result sum = a.value + b.value, taken = sum - a.value;
    const result found = (a.value - (sum - taken)) + (b.value - taken) + (a.lost + b.lost);
    const result lost = found - found == 0 ? found : 0;
    const total t = {sum + lost, lost - ((sum + lost) - sum)};
    return t;
#else
    return total_of(COMBINE(a.value, b.value, ));
#endif
}

#ifdef GROUP_SIZE
// The GPU schedule. Work-groups take tiles in turn, so that at any moment they
// all read one region of memory. A work-item keeps the total of its columns.

// Merges the work-items' totals by halves. Item 0 gets the result.
INLINE total merge_group(local total *totals, int item, total own) {
    totals[item] = own;
    for (int count = GROUP_SIZE; count > 1; count = (count + 1) / 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const int other = item + (count + 1) / 2;
        if (other < count) totals[item] = own = merge(own, totals[other]);
    }
    return own;
}

GROUP_KERNEL void reduce_shares(global total *restrict partials, global const element *a, global const element *b, long n,
                                GROUP_RANGE)
{
    local total totals[GROUP_SIZE];
    const int item = item_in_group();
    total own = total_of(NEUTRAL);
    for (long start = (long)GROUP_ID(0) * TILE; start < n; start += (long)NUM_GROUPS(0) * TILE) {
        element x[COLUMN];
        read_column(x, a + start, n - start, item, NEUTRAL);
#ifdef DOT
        element y[COLUMN];
        read_column(y, b + start, n - start, item, NEUTRAL);
#endif
        term terms[LANES];
        UNROLLED(k, LANES) terms[k] = TERM_OF((term)x[k], (term)y[k]);
        UNROLLED(row, VECTORS - 1) UNROLLED(k, LANES) {
            terms[k] = combine(terms[k], TERM_OF((term)x[(row + 1) * LANES + k], (term)y[(row + 1) * LANES + k]));
        }
        UNROLLED(k, LANES - 1) terms[0] = combine(terms[0], terms[k + 1]);
        own = merge(own, total_of(terms[0]));
    }
    own = merge_group(totals, item, own);
    if (item == 0) partials[GROUP_ID(0)] = own;
}

#define AT_ONCE 8
GROUP_KERNEL void reduce_partials(global result *restrict dst, global const total *restrict partials, int count) {
    local total totals[GROUP_SIZE];
    const int item = item_in_group();
    total own = total_of(NEUTRAL);
    // This one group has the device to itself, so its time is that of its waits for memory.
    for (int first = item; first < count; first += AT_ONCE * GROUP_SIZE) {
        total next[AT_ONCE];
        UNROLLED(k, AT_ONCE) next[k] = partials[min(first + k * GROUP_SIZE, count - 1)];
        UNROLLED(k, AT_ONCE) own = merge(own, first + k * GROUP_SIZE < count ? next[k] : total_of(NEUTRAL));
    }
    own = merge_group(totals, item, own);
    if (item == 0) *dst = own.value;
}

#else
// The CPU schedule. A work-item walks its stretch in blocks of 16 vectors.
#define BLOCK 256
typedef JOIN(TERM, 16) term16;

INLINE term16 terms_at(global const element *a, global const element *b, long i) {
    return TERM_OF(CONVERT16(TERM, LOAD16(global, ELEMENT, a + i)), CONVERT16(TERM, LOAD16(global, ELEMENT, b + i)));
}

INLINE term reduce_block(global const element *a, global const element *b) {
    // Two chains of eight round less often than one of sixteen.
    term16 even = terms_at(a, b, 0), odd = terms_at(a, b, 16);
    for (int i = 32; i < BLOCK; i += 32) {
        const term16 x = terms_at(a, b, i), y = terms_at(a, b, i + 16);
        even = COMBINE(even, x, 16);
        odd = COMBINE(odd, y, 16);
    }
    const term16 sixteen = COMBINE(even, odd, 16);
    const JOIN(TERM, 8) eight = COMBINE(sixteen.lo, sixteen.hi, 8);
    const JOIN(TERM, 4) four = COMBINE(eight.lo, eight.hi, 4);
    return combine(combine(four.x, four.z), combine(four.y, four.w));
}

OUTLINED void reduce_stretch(global total *partial, global const element *a, global const element *b, int n) {
    total own = total_of(NEUTRAL);
    int i = 0;
    for (; i + BLOCK <= n; i += BLOCK) own = merge(own, total_of(reduce_block(a + i, b + i)));
    for (; i < n; i++) own = merge(own, total_of(TERM_OF((term)a[i], (term)b[i])));
    *partial = own;
}

kernel void reduce_shares(global total *restrict partials, global const element *a, global const element *b, long n, int stretch,
                          GROUP_RANGE)
{
    const long item = item_number(GROUP_ID(0)), start = item * stretch;
    if (start < n) reduce_stretch(partials + item, a + start, b + start, min(n - start, (long)stretch));
}

kernel void reduce_partials(global result *restrict dst, global const total *restrict partials, int count) {
    if (item_in_group() != 0) return;
    total own = total_of(NEUTRAL);
    for (int i = 0; i < count; i++) own = merge(own, partials[i]);
    *dst = own.value;
}
#endif
