// What the two schedules do to all of a kernel's reductions at once. REDUCTIONS(DO) lists them as
// DO(the step's name, the reduction's, the type of its result, the pass that gathers it, its
// output, its step's number).

#define TOTAL_FIELD(v, of, type, in_pass, out, step) of##_total v;
#define RESULT_FIELD(v, of, type, in_pass, out, step) VECTOR(type) v;
#if REDUCES
typedef struct { REDUCTIONS(TOTAL_FIELD) } totals;
typedef struct { REDUCTIONS(RESULT_FIELD) } results;
#else
typedef int totals, results;
#endif

INLINE void clear(totals *t) {
#define CLEAR(v, of, type, in_pass, out, step) t->v = of##_none();
    REDUCTIONS(CLEAR)
}

// These copy and merge the totals of one pass, in any address space. A work-item's own have
// no qualifier: NVIDIA's compiler takes its callers' pointers for generic, which "private" would refuse.
#define OWN
#define COPY_TOTAL(v, of, type, in_pass, out, step) if (pass == in_pass) to->v = from->v;
#define MERGE_TOTAL(v, of, type, in_pass, out, step) if (pass == in_pass) of##_merge(&to->v, from->v);
#define DEFINE_ON_TOTALS(name, DO, to_space, from_space) \
    INLINE void name(int pass, to_space totals *to, from_space const totals *from) { REDUCTIONS(DO) }

DEFINE_ON_TOTALS(copy_to_local, COPY_TOTAL, local, OWN)
DEFINE_ON_TOTALS(copy_from_local, COPY_TOTAL, OWN, local)
DEFINE_ON_TOTALS(merge_local, MERGE_TOTAL, OWN, local)
DEFINE_ON_TOTALS(merge_global, MERGE_TOTAL, OWN, global)

INLINE batch batch_of(index unit, PARAMETERS) {
    batch b = {{SIDES}};
    split(&b.unit, b.side, unit, 0, KEPT);
    return b;
}

// Turns the totals of a pass into results, and stores those if `owned`.
INLINE void finish(int pass, totals *t, results *known, const batch *b, bool owned, PARAMETERS) {
    long n = 1;
    index at = 0;
    UNROLLED(k, RANK - KEPT) n *= b->side[KEPT + k];
    UNROLLED(k, KEPT) at = at * b->side[k] + b->unit.i[k];
#define FINISH(v, of, type, in_pass, out, step)                                                      \
    if (pass == in_pass) {                                                                           \
        if (BY_ROWS) of##_fold(&t->v);                                                               \
        known->v = of##_result(t->v, n);                                                             \
        if (BY_ROWS) known->v = (VECTOR(type))(known->v.s0);                                         \
        if (owned) write_##type(out + at, 1, true, BY_ROWS ? 1 : b->unit.left, false, known->v);     \
        if (owned && of##_overflows(t->v)) REPORT(step);                                             \
    }
    REDUCTIONS(FINISH)
}
