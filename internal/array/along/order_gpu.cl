// Sorting short rows and finding the first k of a row, on a GPU. It follows order.cl.
//
//   TILE  entries that a work-group keeps in local memory, a power of two

// Bitonic sort. A work-group owns as many rows as fit its tile, each padded to a power of two.
// Every step compares and exchanges TILE / 2 pairs. The first step of a merge pairs an entry
// with its mirror image in the other run, which lets all runs ascend.
kernel void order_sort(RESULTS, int padded, ORDER, GROUP_RANGE)
{
    local entry tile[TILE];
    const int item = get_local_id(0), shift = 31 - clz(padded);
    const long top = (long)GROUP_ID(0) * (TILE >> shift);
    for (int i = item; i < TILE; i += GROUP) {
        const long row = top + (i >> shift);
        const int place = i & (padded - 1);
        tile[i] = entry_of(row < rows && place < n ? key_of(src[row * n + place], order) : LAST_KEY, place);
    }
    for (int run = 1; run < padded; run *= 2) {
        for (int distance = run; distance > 0; distance /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int pair = item; pair < TILE / 2; pair += GROUP) {
                const int low = 2 * pair - (pair & (distance - 1)), high = low ^ (distance == run ? 2 * run - 1 : distance);
                const entry a = tile[low], b = tile[high];
                if (precedes(b, a))
                    tile[low] = b, tile[high] = a;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < TILE; i += GROUP) {
        const long row = top + (i >> shift);
        const int rank = i & (padded - 1);
        if (row < rows && rank < keep)
            PUT(row, rank, place_in(tile[i]));
    }
}

// A quad is four neighbouring elements, which are one load where they are aligned.
typedef JOIN(ELEMENT, 4) element4;

INLINE key least_in_quad(global const element *at, ORDER)
{
    const element4 v = *(global const element4 *)at;
    return min(min(key_of(v.x, order), key_of(v.y, order)), min(key_of(v.z, order), key_of(v.w, order)));
}

// Returns the least key of every step-th quad from the first on, with the number of the earliest quad that has it.
INLINE entry least_of_quads(global const element *row, int length, int first, int step, ORDER)
{
    key least = LAST_KEY;
    int where = first, q = first;
    if ((size_t)row % sizeof(element4) == 0) {
        _Pragma("unroll 4") for (; q < length / 4; q += step) {
            const key k = least_in_quad(row + 4 * q, order);
            where = k < least ? q : where, least = min(k, least);
        }
    }
    _Pragma("unroll 2") for (; 4 * q < length; q += step) {
        key k = LAST_KEY;
        UNROLLED(j, 4) k = min(k, key_of(row[min(4 * q + j, length - 1)], order));
        where = k < least ? q : where, least = min(k, least);
    }
    return entry_of(least, where);
}

INLINE int rank_among(local const entry *entries, int count, entry e)
{
    int rank = 0;
    for (int i = 0; i < count; i++)
        rank += precedes(entries[i], e);
    return rank;
}

// The first `keep` of a row in one read of it. A work-group owns the row, and a work-item every
// GROUP-th quad, of which it remembers only the best. The results all belong to the `keep`
// work-items with the best bests, and are no worse than the last of those. So only their quads
// are read again, from the cache, and the few elements that pass are ranked by counting.
//
// To rank all bests by counting would cost more than the read. They are first folded into a few
// buckets, whose keep-th is a bound that rules out nearly all the others.
//
// The launcher sees to it that keep ≤ buckets ≤ GROUP, and that `keep` work-items own at most TILE elements.
kernel void order_first(RESULTS, int buckets, ORDER, GROUP_RANGE)
{
    local entry list[TILE], few[GROUP], bound;
    local int contenders, candidates;
    const int item = get_local_id(0), k = keep, length = n;
    const long row = GROUP_ID(0);
    global const element *elements = src + row * n;

    const entry best = list[item] = least_of_quads(elements, length, item, GROUP, order);
    if (item == 0)
        contenders = candidates = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < buckets) {
        entry least = best;
        for (int i = item + buckets; i < GROUP; i += buckets)
            if (precedes(list[i], least))
                least = list[i];
        few[item] = least;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < buckets && rank_among(few, buckets, few[item]) == k - 1)
        bound = few[item];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!precedes(bound, best))
        list[atomic_inc(&contenders)] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < contenders)
        few[rank_among(list, contenders, list[item])] = list[item];
    barrier(CLK_LOCAL_MEM_FENCE);

    const entry last = few[k - 1];
    const int quads = (length + 4 * GROUP - 1) / (4 * GROUP); // of a work-item
    for (int i = item; i < k * quads; i += GROUP) {
        const int q = place_in(few[i / quads]) % GROUP + i % quads * GROUP;
        key keys[4];
        UNROLLED(j, 4) keys[j] = key_of(elements[min(4 * q + j, length - 1)], order);
        UNROLLED(j, 4) if (4 * q + j < length && !precedes(last, entry_of(keys[j], q)))
            list[atomic_inc(&candidates)] = entry_of(keys[j], 4 * q + j);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < candidates; i += GROUP) {
        const int rank = rank_among(list, candidates, list[i]);
        if (rank < k)
            PUT(row, rank, place_in(list[i]));
    }
}

// The least key of each block. A team of `width` work-items owns a block, and reads it side by side.
kernel void order_least(global key *least, global const element *src, long rows, long n, long blocks, int block, int width,
                        ORDER, GROUP_RANGE)
{
    local key keys[GROUP];
    const int item = get_local_id(0), lane = item & (width - 1);
    const long number = divide(ITEM_IN_LAUNCH, width), row = divide(number, blocks), first = (number - row * blocks) * block;
    key k = keys[item] = key_in(least_of_quads(src + row * n + first, row < rows ? min(n - first, (long)block) : 0, lane, width, order));
    for (int distance = width / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < distance)
            keys[item] = k = min(k, keys[item + distance]);
    }
    if (row < rows && lane == 0)
        least[number] = k;
}
