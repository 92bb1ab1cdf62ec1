// Radix sort, the CPU schedule; it follows sort.cl. A work-item owns one long
// stretch of the array and walks it in order, with counters of its own. It
// shares nothing with its work-group.
//
// It scatters with software write-combining: it gathers a cache line of keys for each
// digit before it writes them, since 256 streams of single writes can evict each other.
//
//   LINE  how many keys of one digit are gathered before they are written

#define OWN_STRETCH ((long)GROUP_ID(0) * get_local_size(0) + get_local_id(0))

OUTLINED void count_stretch(__global ulong *restrict counts, __global const KEY *restrict src, int shift, long from, long to)
{
    ulong count[DIGITS];
    for (int d = 0; d < DIGITS; d++)
        count[d] = 0;
    for (long i = from; i < to; i++)
        count[digit_of(src[i], shift)]++;
    for (int d = 0; d < DIGITS; d++)
        counts[d] = count[d];
}

__kernel void sort_count(__global ulong *restrict counts, __global const KEY *restrict src,
                         long n, int shift, long stretch, GROUP_RANGE)
{
    long mine = OWN_STRETCH, from = mine * stretch;
    if (from < n)
        count_stretch(counts + mine * DIGITS, src, shift, from, min(from + stretch, n));
}

#define SCATTER_PARAMETERS                                                                      \
    __global KEY *restrict dst, __global const KEY *restrict src,                               \
    BOTH_IF_PAIRS(__global VALUE *restrict dst_values, __global const VALUE *restrict values)   \
    long n, int shift, __global const ulong *restrict counts, long stretch

// Keys go to 256 places at once. Where those lie a power of two apart, as for
// keys that count upwards, they fall into one set of the cache and evict each
// other. So keys wait in a line for their digit, and leave a line at a time.
OUTLINED void scatter_stretch(SCATTER_PARAMETERS, long mine)
{
    long from = mine * stretch, to = min(from + stretch, n);

    // Before a key come all lower digits, and its own digit in earlier stretches.
    // The stretches are few, so each adds that up for itself.
    ulong next[DIGITS], place = 0;
    uint waiting[DIGITS];
    for (int d = 0; d < DIGITS; d++) {
        waiting[d] = 0;
        for (long s = 0; s * stretch < n; s++) {
            if (s == mine)
                next[d] = place;
            place += counts[s * DIGITS + d];
        }
    }

    KEY key_lines[DIGITS][LINE];
    IF_PAIRS(VALUE value_lines[DIGITS][LINE];)
    for (long i = from; i < to; i++) {
        KEY key = src[i];
        uint d = digit_of(key, shift), slot = waiting[d];
        key_lines[d][slot] = key;
        IF_PAIRS(value_lines[d][slot] = values[i];)
        waiting[d] = (slot + 1) % LINE;
        if (slot == LINE - 1) {
            place = next[d];
            next[d] = place + LINE;
            for (int k = 0; k < LINE; k++) {
                dst[place + k] = key_lines[d][k];
                IF_PAIRS(dst_values[place + k] = value_lines[d][k];)
            }
        }
    }
    for (int d = 0; d < DIGITS; d++)
        for (uint k = 0; k < waiting[d]; k++) {
            dst[next[d] + k] = key_lines[d][k];
            IF_PAIRS(dst_values[next[d] + k] = value_lines[d][k];)
        }
}

__kernel void sort_scatter(SCATTER_PARAMETERS, GROUP_RANGE)
{
    long mine = OWN_STRETCH;
    if (mine * stretch < n)
        scatter_stretch(dst, src, BOTH_IF_PAIRS(dst_values, values) n, shift, counts, stretch, mine);
}
