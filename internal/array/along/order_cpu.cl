// Sorting rows and finding the first k of a row, on a CPU. It follows order.cl. A work-item
// owns whole rows, which it reads from start to end.
//
//   MOST_KEPT  the largest k of order_first

typedef JOIN(KEY, 16) keys16;
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

INLINE keys16 keys_at(global const element *at, ORDER)
{
    const keys16 bits = CONVERT16(KEY, LOAD_WIDE(global, at));
    return KEY_OF(keys16, bits);
}

INLINE key least_lane(keys16 v)
{
    const JOIN(KEY, 8) eight = LESSER(v.lo, v.hi);
    const JOIN(KEY, 4) four = LESSER(eight.lo, eight.hi);
    const JOIN(KEY, 2) two = LESSER(four.lo, four.hi);
    return LESSER(two.x, two.y);
}

// Sorts a row's entries, and returns which of the two arrays holds them: by insertion if they
// are few, and otherwise by a radix sort that leaves out the bytes in which all keys agree.
OUTLINED global entry *sort_entries(global entry *from, global entry *to, global const element *row, int n, ORDER)
{
    if (n <= 32) {
        for (int i = 0; i < n; i++) {
            const entry e = entry_of(key_of(row[i], order), i);
            int j = i;
            for (; j > 0 && precedes(e, from[j - 1]); j--)
                from[j] = from[j - 1];
            from[j] = e;
        }
        return from;
    }
    uint counts[KEY_BYTES][256] = {{0}};
    for (int i = 0; i < n; i++) {
        const key k = key_of(row[i], order);
        from[i] = entry_of(k, i);
        UNROLLED(pass, KEY_BYTES) counts[pass][k >> 8 * pass & 255]++;
    }
    for (int pass = 0; pass < KEY_BYTES; pass++) {
        uint *next = counts[pass];
        if (next[key_in(from[0]) >> 8 * pass & 255] == n)
            continue;
        for (uint digit = 0, place = 0; digit < 256; digit++) {
            const uint count = next[digit];
            next[digit] = place, place += count;
        }
        for (int i = 0; i < n; i++)
            to[next[key_in(from[i]) >> 8 * pass & 255]++] = from[i];
        global entry *sorted = to;
        to = from, from = sorted;
    }
    return from;
}

// The work-items share the rows from `first` to `rows`. Each has two arrays of `pitch` entries in spare.
kernel void order_sort(RESULTS, long first, global entry *spare, long pitch, ORDER)
{
    const long item = get_global_id(0), share = (rows - first + get_global_size(0) - 1) / get_global_size(0);
    for (long row = first + item * share; row < min(first + (item + 1) * share, rows); row++) {
        global const entry *sorted = sort_entries(spare + 2 * item * pitch, spare + (2 * item + 1) * pitch, src + row * n, n, order);
        for (int rank = 0; rank < keep; rank++)
            PUT(row, rank, place_in(sorted[rank]));
    }
}

// Puts e in the place of a heap's top, which is the last of its entries.
OUTLINED void replace_top(entry *heap, int size, entry e)
{
    int i = 0;
    for (int child = 1; child < size; i = child, child = 2 * i + 1) {
        child += child + 1 < size && precedes(heap[child], heap[child + 1]);
        if (!precedes(e, heap[child]))
            break;
        heap[i] = heap[child];
    }
    heap[i] = e;
}

// The first `keep` so far wait in a heap. Soon hardly an element beats its top, and 16 are dismissed at once.
OUTLINED void keep_first(RESULTS, long row, ORDER)
{
    entry heap[MOST_KEPT];
    global const element *elements = src + row * n;
    const int k = keep, length = n;
    for (int i = 0; i < k; i++)
        heap[i] = entry_of(LAST_KEY, UINT_MAX);
    int i = 0;
    for (; i < k; i++)
        replace_top(heap, k, entry_of(key_of(elements[i], order), i));
    for (; i + 16 <= length; i += 16) {
        PREFETCH(elements + i + 256);
        const union { keys16 all; key lane[16]; } keys = {keys_at(elements + i, order)};
        if (least_lane(keys.all) >= key_in(heap[0]))
            continue;
        for (int j = 0; j < 16; j++)
            if (keys.lane[j] < key_in(heap[0]))
                replace_top(heap, k, entry_of(keys.lane[j], i + j));
    }
    for (; i < length; i++)
        if (key_of(elements[i], order) < key_in(heap[0]))
            replace_top(heap, k, entry_of(key_of(elements[i], order), i));
    for (int rank = k - 1; rank >= 0; rank--) {
        PUT(row, rank, place_in(heap[0]));
        replace_top(heap, rank, heap[rank]);
    }
}

kernel void order_first(RESULTS, ORDER, GROUP_RANGE)
{
    if (ITEM_IN_LAUNCH < rows)
        keep_first(values, places, src, rows, n, keep, ITEM_IN_LAUNCH, order);
}

OUTLINED key least_in_block(global const element *elements, int length, ORDER)
{
    keys16 lanes = LAST_KEY;
    int i = 0;
    for (; i + 16 <= length; i += 16) {
        const keys16 v = keys_at(elements + i, order);
        lanes = LESSER(lanes, v);
    }
    key least = least_lane(lanes);
    for (; i < length; i++)
        least = LESSER(least, key_of(elements[i], order));
    return least;
}

// The least key of each block. A work-item owns a block.
kernel void order_least(global key *least, global const element *src, long rows, long n, long blocks, int block, ORDER, GROUP_RANGE)
{
    const long number = ITEM_IN_LAUNCH, row = divide(number, blocks), first = (number - row * blocks) * block;
    if (row < rows)
        least[number] = least_in_block(src + row * n + first, min(n - first, (long)block), order);
}
