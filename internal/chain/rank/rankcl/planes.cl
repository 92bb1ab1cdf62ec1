// The median of a large window on a GPU, by radix selection on bit planes: it is found
// one bit at a time, from the top. A sorting network of this size would not fit the
// registers.
//
// All of a window's samples start as candidates. If more than half of them have
// 0 as their top bit, so has the median, and those with 1 drop out; otherwise it
// has 1. The next bit is settled among those that are left, and so on. Take the
// samples 5, 1, 6, 4 and 7, of which 2 sort before the median:
//
//     bit  candidates           with a 0 there      median's bit  still to pass
//     2    101 001 110 100 111  1, not more than 2  1             1
//     1    101 110 100 111      2, more than 1      0             1
//     0    101 100              1, not more than 1  1             0
//
// This is quick because the samples are stored as bit planes. One word holds one
// bit of each sample in a column of the window, and one word says which of them
// are candidates, so an AND and a population count deal with a whole column. The
// cost is about three instructions times BITS x WORDS, whatever the picture. That grows
// with the area, so larger windows come here only where histograms.cl and buckets.cl do
// not fit: with under about 32 KB of local memory, or with small work-groups.
//
// A word holds two columns up to size 15, one up to 31, and half of one beyond. With two:
//
//     bit:   ...   5    4    3    2    1    0
//     row:   ...  y-2  y-2  y-1  y-1   y    y      (y: the window's bottom row)
//     column:...  x+1   x   x+1   x   x+1   x
//
// A work-group owns GROUP columns of one channel, a work-item one of them, and
// they walk down a strip of rows together. A step shifts a new row into each
// word. Neighbouring work-items read neighbouring words of local memory.
//
// Parameters: SIZE, GROUP; PACK, the columns in a word.

#if SIZE <= 32
typedef uint word;
#else
typedef ulong word;
#endif

#define WORDS ((SIZE + PACK - 1) / PACK) // in one plane of one window
#define COLUMNS (GROUP + (WORDS - 1) * PACK)
#define ONES(n) (((ulong)1 << (n)) - 1)
#define ALL_COLUMNS ONES(SIZE * PACK)
#define LAST_COLUMNS (ALL_COLUMNS / ONES(PACK) * ONES(SIZE - (WORDS - 1) * PACK))

INLINE void shift_row_in(__local word *planes, __global const sample *src, const long start, const int left, const int channel, const int width) {
#pragma unroll 1
    for (int column = get_local_id(0); column < COLUMNS; column += GROUP) {
        uint keys[PACK];
#pragma unroll
        for (int n = 0; n < PACK; n++) {
            const uint bits = read_sample(src, start, left + column + n, channel, width);
            keys[n] = TO_KEY(bits);
        }
#pragma unroll
        for (int bit = 0; bit < BITS; bit++) {
            uint fresh = 0;
#pragma unroll
            for (int n = 0; n < PACK; n++) fresh |= (keys[n] >> bit & 1) << n;
            planes[bit * COLUMNS + column] = planes[bit * COLUMNS + column] << PACK | fresh;
        }
    }
}

// A population count costs as much as four logical operations. So add the words
// up in threes first, each bit position on its own, and count sums and carries.
INLINE int count_bits(const word *words) {
    int ones = 0, twos = 0;
#pragma unroll
    for (int n = 0; n + 2 < WORDS; n += 3) {
        const word a = words[n], b = words[n + 1], c = words[n + 2];
        ones += (int)popcount(a ^ b ^ c);
        twos += (int)popcount((a & b) | (c & (a | b)));
    }
#pragma unroll
    for (int n = WORDS / 3 * 3; n < WORDS; n++) ones += (int)popcount(words[n]);
    return ones + 2 * twos;
}

INLINE uint median_key(__local const word *planes) {
    word candidates[WORDS];
#pragma unroll
    for (int n = 0; n < WORDS; n++) candidates[n] = (word)(n < WORDS - 1 ? ALL_COLUMNS : LAST_COLUMNS);

    uint key = 0;
    int smaller = SIZE * SIZE / 2; // candidates that sort before the median
#pragma unroll 1
    for (int bit = BITS - 1; bit >= 0; bit--) {
        __local const word *plane = planes + bit * COLUMNS;
        word zeros[WORDS];
#pragma unroll
        for (int n = 0; n < WORDS; n++) zeros[n] = candidates[n] & ~plane[n * PACK];
        const int count = count_bits(zeros);
        // All ones if the median's bit is 0. As a mask rather than a condition, it
        // makes the update below one instruction a word.
        const int is_zero = as_int((uint)smaller - (uint)count) >> 31;
        key = 2 * key + 1 + is_zero;
        smaller -= count & ~is_zero;
#pragma unroll
        for (int n = 0; n < WORDS; n++) candidates[n] &= plane[n * PACK] ^ (word)is_zero;
    }
    return key;
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void rank_filter(__global uchar *restrict dst_bytes, __global const uchar *restrict src_bytes,
                 const int width, const int height, const uint groups_across, const int strip, GROUP_RANGE) {
    __local word planes[BITS * COLUMNS];

    __global sample *dst = (__global sample *)dst_bytes;
    __global const sample *src = (__global const sample *)src_bytes;
    // The channels of a strip are neighbouring groups, which share it in the cache.
    const uint across = GROUP_ID(0) % groups_across;
    const int channel = across % CHANNELS, left = across / CHANNELS * GROUP;
    const int top = GROUP_ID(0) / groups_across * strip, bottom = min(top + strip, height);
    const int item = get_local_id(0), x = left + item;

    // A column's words are written by one work-item only, so this needs no barrier.
#pragma unroll 1
    for (int column = item; column < COLUMNS; column += GROUP)
        for (int bit = 0; bit < BITS; bit++) planes[bit * COLUMNS + column] = 0;
#pragma unroll 1
    for (int y = top - SIZE / 2; y < top + SIZE / 2; y++)
        shift_row_in(planes, src, row_start(y, width, height), left - SIZE / 2, channel, width);

    for (int y = top; y < bottom; y++) {
        shift_row_in(planes, src, row_start(y + SIZE / 2, width, height), left - SIZE / 2, channel, width);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (x < width) {
            const uint key = median_key(planes + item);
            dst[((long)y * width + x) * CHANNELS + channel] = (sample)FROM_KEY(key);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
