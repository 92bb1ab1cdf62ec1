// The median of a large window on a GPU, by a sliding histogram (Huang's algorithm)
// with a coarse and a fine level.
//
// A window that steps down loses one row and gains one, so keeping its histogram
// up to date costs its side and not its area. The 256 bins are also summed in
// 16s. Finding the median then takes 15 of those sums and 15 bins, whatever the
// picture, and no work-item waits for a neighbour with further to look.
//
// A work-item owns two neighbouring columns. Their windows have all but one
// column in common, so their histograms share words, a half each, and one
// addition of 0x10001 counts a sample for both. A work-group walks down a strip
// together. The work-items' histograms are interleaved word by word, so each work-item
// keeps to its own bank of local memory whichever bins its samples fall in.
//
// 8-bit samples are their own bins. buckets.cl makes bins of deeper ones.
//
// Parameters: SIZE; GROUP, the work-items in a group.

#define STRIP (2 * GROUP)              // columns of results
#define COLUMNS (STRIP + SIZE - 1)     // columns of samples
#define SHARE ((COLUMNS + GROUP - 1) / GROUP) // of a row, for one work-item to fetch
#define LEFT 1u
#define RIGHT 0x10000u

// Whoever uses slide defines a strip, and how its bins come and its medians go.
// (0, 0) is the top left corner of the first window. put_median is also told how
// many of the window's samples in the median's bin come before the median.
typedef struct strip strip;
INLINE uchar get_bin(const strip *s, int x, int y);
INLINE void put_median(const strip *s, int x, int y, int bin, int before);

typedef struct {
    uint bins[256][GROUP];
    uint sums[16][GROUP];
    union {
        uchar each[SHARE * GROUP];
        uchar2 pairs[SHARE * GROUP / 2];
    } entering, leaving;
} histograms;

// No other work-item touches these words. The additions are atomic because that
// makes each one instruction, with no result to wait for.
INLINE void count(__local histograms *h, const uint bin, const uint amount) {
    atomic_add(&h->bins[bin][get_local_id(0)], amount);
    atomic_add(&h->sums[bin / 16][get_local_id(0)], amount);
}

// Adds a row to both windows, or with a sign of -1 takes it from them.
INLINE void count_row(__local histograms *h, __local const uchar2 *row, const uint sign) {
    uchar2 pairs[SIZE / 2 + 1];
#pragma unroll
    for (int n = 0; n <= SIZE / 2; n++) pairs[n] = row[get_local_id(0) + n];
#pragma unroll
    for (int n = 0; n <= SIZE / 2; n++) {
        count(h, pairs[n].x, sign * (n == 0 ? LEFT : LEFT + RIGHT));
        count(h, pairs[n].y, sign * (n == SIZE / 2 ? RIGHT : LEFT + RIGHT));
    }
}

// Returns which of 16 counts holds the sample that has *before others before it,
// and takes the counts that it passes from *before.
INLINE int find_among_16(__local const uint *counts, const int column, int *before) {
    int found = 0, rest = *before;
#pragma unroll
    for (int n = 0; n < 15; n++) {
        rest -= counts[n * GROUP] >> (16 * column) & 0xffff;
        if (rest >= 0) {
            found = n + 1;
            *before = rest;
        }
    }
    return found;
}

INLINE void fetch_row(uchar *share, const strip *s, const int y) {
#pragma unroll
    for (int n = 0; n < SHARE; n++) share[n] = get_bin(s, min(n * GROUP + (int)get_local_id(0), COLUMNS - 1), y);
}

// Finds the medians of STRIP x rows windows.
INLINE void slide(__local histograms *h, const strip *s, const int rows) {
    const int item = get_local_id(0);
    for (int bin = 0; bin < 256; bin++) h->bins[bin][item] = 0;
    for (int sum = 0; sum < 16; sum++) h->sums[sum][item] = 0;

    uchar entering[SHARE], leaving[SHARE] = {0};
    fetch_row(entering, s, 0);
#pragma unroll 1
    for (int y = 1 - SIZE; y < rows; y++) {
#pragma unroll
        for (int n = 0; n < SHARE; n++) {
            h->entering.each[n * GROUP + item] = entering[n];
            h->leaving.each[n * GROUP + item] = leaving[n];
        }
        // The histograms leave room for few groups on a compute unit, so none can
        // afford to wait for memory: the next step's rows are asked for now.
        fetch_row(entering, s, min(y + 1, rows - 1) + SIZE - 1);
        fetch_row(leaving, s, max(y, 0));
        barrier(CLK_LOCAL_MEM_FENCE);
        count_row(h, h->entering.pairs, 1);
        if (y > 0) count_row(h, h->leaving.pairs, -1);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (y >= 0) {
#pragma unroll
            for (int column = 0; column < 2; column++) {
                int before = SIZE * SIZE / 2;
                const int first = 16 * find_among_16(&h->sums[0][item], column, &before);
                const int bin = first + find_among_16(&h->bins[first][item], column, &before);
                put_median(s, 2 * item + column, y, bin, before);
            }
        }
    }
}

#if BITS == 8

struct strip {
    __global uchar *dst;
    __global const uchar *src;
    int width, height, left, top, channel;
};

INLINE uchar get_bin(const strip *s, const int x, const int y) {
    return read_sample(s->src, row_start(s->top + y - SIZE / 2, s->width, s->height), s->left + x - SIZE / 2, s->channel, s->width);
}

INLINE void put_median(const strip *s, const int x, const int y, const int bin, const int before) {
    if (s->left + x < s->width) s->dst[((long)(s->top + y) * s->width + s->left + x) * CHANNELS + s->channel] = (uchar)bin;
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void rank_filter(__global uchar *restrict dst, __global const uchar *restrict src,
                 const int width, const int height, const uint groups_across, const int rows, GROUP_RANGE) {
    __local histograms h;
    const uint across = GROUP_ID(0) % groups_across, down = GROUP_ID(0) / groups_across;
    const strip s = {dst, src, width, height, across / CHANNELS * STRIP, down * rows, across % CHANNELS};
    slide(&h, &s, min(rows, height - s.top));
}

#endif
