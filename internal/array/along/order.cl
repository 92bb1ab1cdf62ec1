// Sorting rows and finding their k first elements: what both schedules share.
//
// Elements are only bits here. Each becomes a key, an unsigned integer that ascends in the
// order asked for, so one program serves all types of a size and both directions. An entry is
// a key with its place in the row. No two entries are equal, so any sort of them is stable.
//
//   KEY_BYTES  4 or 8

#if KEY_BYTES == 4
#define KEY uint
typedef ulong entry;
INLINE entry entry_of(uint key, uint place) { return (ulong)key << 32 | place; }
INLINE uint key_in(entry e) { return e >> 32; }
INLINE uint place_in(entry e) { return (uint)e; }
INLINE bool precedes(entry a, entry b) { return a < b; }
#else
#define KEY ulong
typedef struct {
    ulong key;
    uint place;
} entry;
INLINE entry entry_of(ulong key, uint place) { return (entry){key, place}; }
INLINE ulong key_in(entry e) { return e.key; }
INLINE uint place_in(entry e) { return e.place; }
INLINE bool precedes(entry a, entry b) { return a.key < b.key || (a.key == b.key && a.place < b.place); }
#endif
typedef KEY key;
#define LAST_KEY (~(key)0)

// An order has four masks: the sign bit of a signed type, that of a float, the bits of
// infinity, and all ones if it descends. A float becomes the middle of the range plus or minus
// its magnitude, which makes the two zeros equal, and NaN becomes the greatest.
#define ORDER const ulong4 order
#define KEY_OF(type, bits) \
    ((((bits) & ~(key)order.x) > (key)order.z ? (type)LAST_KEY : ((bits) & (key)order.y) != 0 ? -(bits) : (bits) ^ (key)order.x) ^ (key)order.w)
INLINE key key_of(key bits, ORDER) { return KEY_OF(key, bits); }

// The results are the first `keep` elements of each sorted row, and their places. Either may be null.
#define RESULTS global element *restrict values, global int64 *restrict places, global const element *restrict src, long rows, long n, long keep
#define PUT(row, rank, place) do { \
        if (values) values[(row) * keep + (rank)] = src[(row) * n + (place)]; \
        if (places) places[(row) * keep + (rank)] = (place); \
    } while (0)

// Long rows go to the radix sort of package kernels, all as one array: first by key, and then,
// since that sort is stable, by row. In these three kernels a work-item owns an element.
// That sort's 64-bit keys are signed.
kernel void order_keys(global key *keys, global uint *positions, global const element *src, long size, ORDER, GROUP_RANGE)
{
    const long i = ITEM_IN_LAUNCH;
    if (i < size)
        keys[i] = key_of(src[i], order) ^ (key)(KEY_BYTES == 8 ? 1UL << 63 : 0), positions[i] = i;
}

// Up to 256 rows are numbered in bytes, which that sort orders in one pass.
kernel void order_rows_of(global uchar *few, global uint *many, global const uint *positions, long size, uint n, GROUP_RANGE)
{
    const long i = ITEM_IN_LAUNCH;
    if (i < size && few)
        few[i] = positions[i] / n;
    else if (i < size)
        many[i] = positions[i] / n;
}

kernel void order_put(RESULTS, global const uint *positions, GROUP_RANGE)
{
    const long row = divide(ITEM_IN_LAUNCH, keep), rank = ITEM_IN_LAUNCH - row * keep;
    if (row < rows)
        PUT(row, rank, positions[row * n + rank] - row * n);
}

// The first k of a long row lie in those k of its blocks whose own first keys come first.
// order_least, in each schedule's file, finds each block's least key. Once the blocks are
// chosen, this kernel gathers their keys in the order of the row, a work-item for each.
kernel void order_gather(global key *candidates, global const element *src, global const int64 *blocks,
                         long rows, long n, long keep, int block, ORDER, GROUP_RANGE)
{
    const long i = ITEM_IN_LAUNCH, chosen = divide(i, block), row = divide(chosen, keep);
    if (row >= rows)
        return;
    const long place = blocks[chosen] * block + (i - chosen * block);
    candidates[i] = place < n ? key_of(src[row * n + place], order) : LAST_KEY;
}

// Turns the places of the best candidates into places in the row.
kernel void order_put_candidates(RESULTS, global const int64 *best, global const int64 *blocks, int block, GROUP_RANGE)
{
    const long i = ITEM_IN_LAUNCH, row = divide(i, keep);
    if (row >= rows)
        return;
    const long chosen = divide(best[i], block), place = blocks[row * keep + chosen] * block + (best[i] - chosen * block);
    PUT(row, i - row * keep, place);
}
