// The places at which a mask is true (stream compaction). A work-item owns a stretch of the
// mask. It counts its true elements, a scan turns the counts into where each stretch's places
// end, and it then reads its stretch again to write them.

kernel void mask_count(global int64 *counts, global const element *mask, long n, int stretch, GROUP_RANGE)
{
    const long first = ITEM_IN_LAUNCH * stretch;
    if (first >= n)
        return;
    const int length = min(n - first, (long)stretch);
    int count = 0;
    for (int i = 0; i < length; i++)
        count += mask[first + i] != 0;
    counts[ITEM_IN_LAUNCH] = count;
}

kernel void mask_places(global int64 *places, global const int64 *ends, global const element *mask, long n, int stretch, GROUP_RANGE)
{
    long i = ITEM_IN_LAUNCH * stretch;
    if (i >= n)
        return;
    // Every place is written, and only a true one is kept, which needs no branch on the mask.
    const long end = ends[ITEM_IN_LAUNCH];
    for (long next = i > 0 ? ends[ITEM_IN_LAUNCH - 1] : 0; next < end; i++) {
        if (FOR_CPU || mask[i])
            places[next] = i;
        next += mask[i] != 0;
    }
}
