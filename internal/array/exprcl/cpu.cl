// The CPU schedule of a fused kernel. A work-item owns a stretch of units, and a part of their
// turns. Along rows it finishes one unit before the next, so a row that several passes read is
// still in the cache. Down columns it keeps the totals of ABREAST units, and takes a batch of each
// before it moves down, so that it reads a few long pieces of rows, which the prefetcher can follow.
//
// If the turns come in several parts, each leaves its totals in `partials`, and merge_parts
// merges those in order.

OUTLINED void walk(PARAMETERS, global totals *partial, index first, index last, index start, index end) {
    for (; first < last; first += ABREAST) {
        const int count = ABREAST == 1 ? 1 : LESSER(last - first, ABREAST);
        totals own[ABREAST];
        results known;
        for (int u = 0; u < count; u++) clear(own + u);
        UNROLLED(pass, PASSES) {
            for (index turn = REDUCES ? start : 0; turn < (REDUCES ? end : 1); turn += STEPS) {
                for (int u = 0; u < count; u++) {
                    batch b = batch_of(first + u, ARGUMENTS);
                    b.first = turn, b.gap = 1, b.end = end, b.steps = LESSER(end - turn, STEPS);
                    inputs in;
                    load(&in, &b, false, ARGUMENTS);
                    compute(pass, &in, &b, own + u, &known, true, false, ARGUMENTS);
                }
            }
            for (int u = 0; pass < REDUCES && u < count; u++) {
                const batch b = batch_of(first + u, ARGUMENTS);
                if (PASSES == 1 && partial) partial[first + u] = own[u];
                else finish(pass, own + u, &known, &b, true, ARGUMENTS);
            }
        }
    }
    if (STREAM) END_STREAM();
}

kernel void fused(KERNEL_PARAMETERS, global uchar *partials, INDEX units, INDEX turns, INDEX part, INDEX stretch, GROUP_RANGE) {
    const index first = (index)GROUP_ID(0) * stretch, start = (index)GROUP_ID(1) * part;
    global totals *partial = NUM_GROUPS(1) > 1 ? (global totals *)partials + (long)GROUP_ID(1) * units : 0;
    walk(ARGUMENTS, partial, first, LESSER(first + stretch, units), start, LESSER(start + part, turns));
}

#if REDUCES && PASSES == 1
OUTLINED void merge_unit(PARAMETERS, global const totals *partials, index unit, index units, index parts) {
    const batch b = batch_of(unit, ARGUMENTS);
    totals own;
    results known;
    clear(&own);
    for (index i = 0; i < parts; i++) merge_global(0, &own, partials + (long)i * units + unit);
    finish(0, &own, &known, &b, true, ARGUMENTS);
}

kernel void merge_parts(KERNEL_PARAMETERS, global const uchar *partials, INDEX units, INDEX parts, GROUP_RANGE) {
    merge_unit(ARGUMENTS, (global const totals *)partials, GROUP_ID(0), units, parts);
}
#endif
