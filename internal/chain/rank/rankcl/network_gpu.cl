// A rank filter by sorting networks, shaped for a GPU. The networks themselves,
// in filter_column, are generated and follow this file.
//
// A row is taken as a flat run of samples in which a neighbour is CHANNELS
// samples away. A work-item owns one 32-bit word of that run (4, 2 or 1 samples)
// in each of ROWS rows, and a work-group owns GROUP words side by side:
//
//            HALO        GROUP words        HALO
//           +----+--------------------------+----+
//           |    | 0 | 1 | 2 |  ...         |    |   TILE_ROWS = ROWS + WINDOW_HEIGHT - 1
//           +----+--------------------------+----+
//
// The group copies this tile into local memory, borders and all. Neighbouring
// work-items touch neighbouring words, so global accesses coalesce and local
// ones fall in different banks.
//
// Parameters: WINDOW_WIDTH, WINDOW_HEIGHT, ROWS, GROUP; PAIRED_PTX, to use the
// instructions that compare two 16-bit halves at once; UNROLL_HALVES, see below.

#define PER_WORD (32 / BITS)
#define HALO ((WINDOW_WIDTH / 2 * CHANNELS + PER_WORD - 1) / PER_WORD)
#define TILE_ROWS (ROWS + WINDOW_HEIGHT - 1)
#define TILE_WORDS (GROUP + 2 * HALO)

// The networks work on a word: one float's key, or two 16-bit halves.
typedef uint lanes;
#if BITS == 32
#define MIN min
#define MAX max
#elif PAIRED_PTX
INLINE lanes MIN(const lanes a, const lanes b) {
    lanes low;
    __asm__("min.u16x2 %0, %1, %2;" : "=r"(low) : "r"(a), "r"(b));
    return low;
}
INLINE lanes MAX(const lanes a, const lanes b) {
    lanes high;
    __asm__("max.u16x2 %0, %1, %2;" : "=r"(high) : "r"(a), "r"(b));
    return high;
}
#else
#define MIN(a, b) as_uint(min(as_ushort2(a), as_ushort2(b)))
#define MAX(a, b) as_uint(max(as_ushort2(a), as_ushort2(b)))
#endif

// The larger of two values is their sum less the smaller. A GPU's comparing unit
// is the bottleneck here while its multiplying unit idles, and a factor of 1
// that the compiler cannot know sends the sum to the idle one.
#define OTHER(a, b, low) (((a) - (low)) * (uint)get_num_groups(1) + (b))

// Two 8-bit samples ride in the high bytes of the halves. The low bytes hold
// whatever lay beside them, which can only break ties. So the networks run
// twice, for a word's even samples and for its odd ones, with nothing to unpack.
#define RUNS (BITS == 8 ? 2 : 1)

typedef struct {
    __local const uint *words; // the work-item's own column of the tile
    int odd;                   // which of the runs this is
} view;

// The four bytes that begin some bytes into a pair of words.
INLINE uint straddle(const uint first, const uint second, const int bytes) {
    return (uint)(((ulong)second << 32 | first) >> (8 * bytes));
}

INLINE lanes tap(const view corner, const int row, const int column) {
    const int offset = (column - WINDOW_WIDTH / 2) * CHANNELS * (BITS / 8); // in bytes
    const int early = BITS == 8 ? 1 - corner.odd : 0;                       // so is this
    __local const uint *word = corner.words + row * TILE_WORDS + (offset >> 2);
    if ((offset & 3) == 0) return word[0] << (8 * early);
    return straddle(word[0], word[1], (offset & 3) - early);
}

#define TAP tap
#define STEP INLINE
INLINE void filter_column(lanes *results, const view corner);

// Whether read_word may be used from sample i of a row of that length on. Where
// rows start at odd addresses, it reads up to a word too far on either side.
INLINE bool is_inside(const int i, const int length, const bool aligned) {
    const int margin = aligned ? 0 : PER_WORD;
    return i >= margin && i + PER_WORD + margin <= length;
}

INLINE uint read_word(__global const sample *src, const long start, const int i, const bool aligned) {
    __global const uchar *at = (__global const uchar *)(src + i + (is_blank(start) ? 0 : start));
    const int excess = aligned ? 0 : (int)((size_t)at & 3);
    __global const uint *words = (__global const uint *)(at - excess);
    const uint word = aligned ? words[0] : straddle(words[0], words[1], excess);
    return is_blank(start) ? 0 : word;
}

INLINE uint read_word_at_edge(__global const sample *src, const long start, const int i, const int width) {
    uint word = 0;
    for (int n = 0; n < PER_WORD; n++) word |= (uint)read_flat(src, start, i + n, width) << (n * BITS);
    return word;
}

// Writes the first count samples of a word, in the largest pieces its address allows.
INLINE void write_word_in_pieces(__global sample *at, const uint word, const int count) {
    if (count >= PER_WORD && ((size_t)at & 3) == 0) {
        *(__global uint *)at = word;
    } else if (BITS == 8 && count >= PER_WORD && ((size_t)at & 1) == 0) {
        ((__global ushort *)at)[0] = (ushort)word;
        ((__global ushort *)at)[1] = (ushort)(word >> 16);
    } else {
#pragma unroll
        for (int n = 0; n < PER_WORD; n++)
            if (n < count) at[n] = (sample)(word >> (n * BITS));
    }
}

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void rank_filter(__global uchar *restrict dst_bytes, __global const uchar *restrict src_bytes,
                 const int width, const int height, const uint groups_across) {
    __local long starts[TILE_ROWS];
    __local uint tile[TILE_ROWS * TILE_WORDS];

    __global sample *dst = (__global sample *)dst_bytes;
    __global const sample *src = (__global const sample *)src_bytes;
    const int length = width * CHANNELS, item = get_local_id(0);
    const int left = (uint)get_group_id(0) % groups_across * (GROUP * PER_WORD);
    const int top = (uint)get_group_id(0) / groups_across * ROWS;
    const int own = left + item * PER_WORD;
    const bool aligned = BITS == 32 || (length % PER_WORD == 0 && (((size_t)src | (size_t)dst) & 3) == 0);

#pragma unroll 1
    for (int row = item; row < TILE_ROWS; row += GROUP) starts[row] = row_start(top + row - WINDOW_HEIGHT / 2, width, height);
    barrier(CLK_LOCAL_MEM_FENCE);

    // The work-items first..last-1 fetch their own columns. Nothing uses a word
    // until all have been asked for, so the loads are in flight together.
    const int last = clamp((length - left) / PER_WORD - !aligned, 0, GROUP);
    const int first = aligned || left > 0 ? 0 : min(1, last);
    const bool fetches = item >= first && item < last;
    uint fetched[TILE_ROWS];
    if (aligned && fetches) {
#pragma unroll
        for (int row = 0; row < TILE_ROWS; row++) fetched[row] = read_word(src, starts[row], own, true);
    } else if (fetches) {
#pragma unroll
        for (int row = 0; row < TILE_ROWS; row++) fetched[row] = read_word(src, starts[row], own, false);
    }
    // Meanwhile the whole group shares the few columns on either side of those.
    const int busy = min((length - left + PER_WORD - 1) / PER_WORD, GROUP);
    const int rest = busy + 2 * HALO - (last - first);
#pragma unroll 1
    for (int n = item; n < rest * TILE_ROWS; n += GROUP) {
        const int row = (uint)n / rest, nth = n - row * rest;
        const int column = nth < HALO + first ? nth : nth + (last - first);
        const int i = left + (column - HALO) * PER_WORD;
        const uint word = is_inside(i, length, aligned) ? read_word(src, starts[row], i, aligned)
                                                        : read_word_at_edge(src, starts[row], i, width);
        tile[row * TILE_WORDS + column] = TO_KEY(word);
    }
    if (fetches) {
#pragma unroll
        for (int row = 0; row < TILE_ROWS; row++) tile[row * TILE_WORDS + HALO + item] = TO_KEY(fetched[row]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item >= busy) return;

    // Unrolled, the two runs share their loads; rolled, they share their code.
    uint words[ROWS] = {0};
#if UNROLL_HALVES
#pragma unroll
#else
#pragma unroll 1
#endif
    for (int odd = 0; odd < RUNS; odd++) {
        const view corner = {tile + HALO + item, odd};
        lanes results[ROWS];
        filter_column(results, corner);
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            words[row] = BITS == 8 ? (results[row] & 0xff00ff00u) | (words[row] >> 8 & 0x00ff00ffu) : FROM_KEY(results[row]);
    }

    __global sample *out = dst + ((long)top * length + own);
    if (aligned && top + ROWS <= height) {
#pragma unroll
        for (int row = 0; row < ROWS; row++, out += length) *(__global uint *)out = words[row];
    } else {
#pragma unroll
        for (int row = 0; row < ROWS; row++, out += length)
            if (top + row < height) write_word_in_pieces(out, words[row], length - own);
    }
}
