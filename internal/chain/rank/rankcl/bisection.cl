// The median of a cube that is too large for a sorting network, by bisection. The median
// lies between two keys. A count of the window's keys above their middle says in which half,
// so the cost is the window's volume times the bits in which its keys differ.
//
// A work-item owns LANES neighbouring pixels of one channel in each of ROWS rows, so that
// a key that it reads serves up to ROWS windows. On a GPU that is one pixel. Neighbouring
// work-items read neighbouring samples, straight from the cache. On a CPU it is a vector of
// 16, and the work-item first copies all that it will read, so the counts meet no border.
//
// Parameters: SIZE, GROUP, LANES, ROWS.

#define SLICE_ROWS (ROWS + SIZE - 1)
#define COLUMNS (LANES + SIZE - 1)

// Keys are made signed here, since those are what a CPU's vectors compare.
#if LANES > 1 && BITS < 32
#define LEVEL short
#else
#define LEVEL int
#endif
#define SIGN (BITS == 8 * sizeof(LEVEL) ? 1u << (BITS - 1) : 0u)

typedef struct {
    __global const sample *src;
    int width, height, slices;
    int x, y, z, channel; // of the first window's first corner
    const LEVEL *copy;
} surroundings;

INLINE LEVEL read_level(const surroundings s, const int slice, const int row, const int column) {
    const long start = volume_row_start(s.y + row, s.z + slice, s.width, s.height, s.slices);
    const sample bits = read_sample(s.src, start, s.x + column, s.channel, s.width);
    return (LEVEL)((sample)TO_KEY(bits) ^ SIGN);
}

#if LANES > 1
typedef JOIN(LEVEL, 16) levels;
#define LOAD_LEVELS(type, at) LOAD16(private, type, at)
#define READ(s, slice, row, column) LOAD_LEVELS(LEVEL, (s).copy + ((slice) * SLICE_ROWS + (row)) * COLUMNS + (column))
#else
typedef LEVEL levels;
#define READ read_level
#endif

typedef union {
    levels all;
    LEVEL lane[LANES];
} by_lane;

// Finds bounds on all the medians, and returns the bits of the distances between them.
INLINE uint bound(levels *low, levels *high, const surroundings s) {
    by_lane least, greatest;
    least.all = greatest.all = READ(s, 0, 0, 0);
    for (int slice = 0; slice < SIZE; slice++) {
#pragma unroll 1
        for (int row = 0; row < SLICE_ROWS; row++)
            UNROLLED(column, SIZE) {
                const levels key = READ(s, slice, row, column);
                least.all = key < least.all ? key : least.all;
                greatest.all = key > greatest.all ? key : greatest.all;
            }
    }
    UNROLLED(n, ROWS) low[n] = least.all, high[n] = greatest.all;
    uint distances = 0;
    UNROLLED(n, LANES) distances |= (uint)greatest.lane[n] - (uint)least.lane[n];
    return distances;
}

INLINE void halve(levels *low, levels *high, const surroundings s) {
    levels middle[ROWS], above[ROWS];
    UNROLLED(n, ROWS) {
        middle[n] = (low[n] & high[n]) + ((low[n] ^ high[n]) >> 1); // rounded down, with no overflow
        above[n] = (LEVEL)0;
    }
#pragma unroll 1
    for (int slice = 0; slice < SIZE; slice++) {
#pragma unroll 1
        for (int row = 0; row < SLICE_ROWS; row++) {
            levels keys[SIZE];
            UNROLLED(column, SIZE) keys[column] = READ(s, slice, row, column);
            UNROLLED(n, ROWS)
                if ((uint)(row - n) < SIZE) UNROLLED(column, SIZE) above[n] += keys[column] > middle[n];
        }
    }
    UNROLLED(n, ROWS) {
        const levels is_higher = (LANES > 1 ? -above[n] : above[n]) > (LEVEL)(SIZE * SIZE * SIZE / 2); // a vector's true is -1
        low[n] = is_higher ? middle[n] + (LEVEL)1 : low[n];
        high[n] = is_higher ? high[n] : middle[n];
    }
}

ONE_COPY void find_medians(__global sample *dst, surroundings s) {
#if LANES > 1
    LEVEL copy[SIZE * SLICE_ROWS * COLUMNS];
    for (int row = 0; row < SIZE * SLICE_ROWS; row++) {
        PLAIN_LOOP
        for (int column = 0; column < COLUMNS; column++) copy[row * COLUMNS + column] = read_level(s, row / SLICE_ROWS, row % SLICE_ROWS, column);
    }
    s.copy = copy;
#endif
    levels low[ROWS], high[ROWS];
    for (uint distances = bound(low, high, s); distances != 0; distances >>= 1) halve(low, high, s);

    const int x = s.x + SIZE / 2, y = s.y + SIZE / 2, z = s.z + SIZE / 2;
    UNROLLED(n, ROWS) {
        const by_lane median = {low[n]};
        PLAIN_LOOP
        for (int lane = 0; lane < LANES && x + lane < s.width && y + n < s.height; lane++) {
            const sample key = (sample)(median.lane[lane] ^ SIGN);
            dst[(((long)z * s.height + y + n) * s.width + x + lane) * CHANNELS + s.channel] = FROM_KEY(key);
        }
    }
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) ALREADY_VECTORS
void rank_filter(__global uchar *restrict dst_bytes, __global const uchar *restrict src_bytes,
                 const int width, const int height, const uint groups_across, GROUP_RANGE) {
    const int own = GROUP_ID(0) % groups_across * GROUP + get_local_id(0);
    const int x = own / CHANNELS * LANES, y = GROUP_ID(0) / groups_across * ROWS, z = GROUP_ID(1);
    const surroundings s = {(__global const sample *)src_bytes, width, height, (int)NUM_GROUPS(1),
                            x - SIZE / 2, y - SIZE / 2, z - SIZE / 2, own % CHANNELS, 0};
    if (x < width) find_medians((__global sample *)dst_bytes, s);
}
