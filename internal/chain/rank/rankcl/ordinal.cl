// The median of a large window on a CPU, by an ordinal (rank) transform: each tile is
// radix-sorted once, surroundings included. AVX2 has no population count for vectors,
// which planes.cl would need, but a CPU is good at sorting in its cache. Only the sort
// depends on the depth.
//
// After the sort each sample of the tile is known by its place in the order, its
// ordinal, and any part of the tile is a set of ordinals, one bit each. A window
// is where a band of rows crosses a band of columns, so any 64 bits of its set
// are one AND away. The median is the set's middle member.
//
// To find that without counting from the start, each column of windows keeps a
// bookmark: the word of the set that held its last median, and the number of the
// window's members before that word. A step down corrects that number for the row
// that leaves and the row that enters, 16 columns at a time, and then moves the
// bookmark by a few words.
//
// A work-item, alone in its group, takes one channel of one tile after another.
// It has a workspace of its own, which stays in the second-level cache.
//
// Parameters: SIZE; SIDE, of a tile with its surroundings, a multiple of 16 up to 176.

#define OUTPUTS (SIDE - SIZE + 1) // along each side
#define AREA (SIDE * SIDE)
#define SET_WORDS (AREA / 64)
#define SET_PITCH (SET_WORDS + 8) // so that the sets do not collide in the cache

typedef struct {
    ulong left_of[SIDE + 1][SET_PITCH]; // the set of the columns before each one
    ulong band[SET_WORDS];              // the set of the windows' rows
    sample keys[AREA];                  // by place: y * SIDE + x
    ushort places[2][AREA];             // by ordinal; the sort goes back and forth
    short ordinals[AREA + 16];          // by place, with room for a vector's overhang
} workspace;

// The launcher allocates WORKSPACE bytes for each work-item.
typedef char workspace_fits[sizeof(workspace) <= WORKSPACE ? 1 : -1];

#define DIGITS (BITS / 8)

ONE_COPY void load_tile(__global workspace *w, __global const sample *src, const int left, const int top,
                        const int channel, const int width, const int height) {
    for (int y = 0; y < SIDE; y++) {
        const long start = row_start(top + y, width, height);
        __global sample *keys = w->keys + y * SIDE;
        if (left >= 0 && left + SIDE <= width && !is_blank(start)) {
            __global const sample *row = src + start + (left * CHANNELS + channel);
            for (long x = 0; x < SIDE; x++) keys[x] = TO_KEY(row[x * CHANNELS]);
            continue;
        }
        PLAIN_LOOP
        for (int x = 0; x < SIDE; x++) {
            const sample bits = read_sample(src, start, left + x, channel, width);
            keys[x] = TO_KEY(bits);
        }
    }
}

// A radix sort, a byte at a time. It leaves the order in places[(DIGITS - 1) % 2].
// Equal keys stay in reading order, so in a flat patch the bookmarks only creep.
ONE_COPY void sort_tile(__global workspace *w) {
    uint next[DIGITS][256] = {{0}};
    for (long place = 0; place < AREA; place++) {
        const uint key = w->keys[place];
#pragma unroll
        for (int digit = 0; digit < DIGITS; digit++) next[digit][key >> (8 * digit) & 255]++;
    }
#pragma unroll
    for (int digit = 0; digit < DIGITS; digit++) {
        for (uint value = 0, total = 0; value < 256; value++) {
            const uint count = next[digit][value];
            next[digit][value] = total;
            total += count;
        }
        for (long n = 0; n < AREA; n++) {
            const long place = digit == 0 ? n : w->places[(digit + 1) % 2][n];
            const uint ordinal = next[digit][w->keys[place] >> (8 * digit) & 255]++;
            w->places[digit % 2][ordinal] = (ushort)place;
            if (digit == DIGITS - 1) w->ordinals[place] = (short)ordinal;
        }
    }
    for (int n = AREA; n < AREA + 16; n++) w->ordinals[n] = 0;
}

// Adds to a set, or takes from it, a whole row (stride 1) or column (stride SIDE).
INLINE void flip_line(__global ulong *set, __global const short *ordinals, const int stride) {
    for (long n = 0; n < SIDE; n++) {
        const uint ordinal = (ushort)ordinals[n * stride];
        set[ordinal / 64] ^= (ulong)1 << (ordinal % 64);
    }
}

// For 16 windows side by side, minus the number of a row's ordinals below each one's
// limit. It takes the difference's sign, as Oclgrind miscounts vector comparisons.
INLINE short16 count_below(__global const short *ordinals, const short16 limits) {
    short16 count = 0;
#pragma unroll 4
    for (long n = 0; n < SIZE; n++) count += (LOAD16(__global, short, ordinals + n) - limits) >> 15;
    return count;
}

// The position of the set bit that has n set bits below it, with no branch to
// mispredict. A multiplication gives the running count at each byte of the word.
INLINE uint nth_bit(const ulong bits, uint n) {
    const ulong each_byte = 0x0101010101010101ul, tops = each_byte << 7;
    ulong counts = bits - (bits >> 1 & each_byte * 0x55);
    counts = (counts & each_byte * 0x33) + (counts >> 2 & each_byte * 0x33);
    counts = ((counts + (counts >> 4)) & each_byte * 0x0f) * each_byte;
    const uint skipped = 8 * (uint)popcount(((n * each_byte | tops) - counts) & tops);
    n -= (uint)(counts << 8 >> skipped) & 255;
    // The same within the byte, once each of its bits is spread to a byte.
    const ulong spread = ((bits >> skipped & 255) * each_byte & 0x8040201008040201ul) + each_byte * 0x7f;
    counts = (spread >> 7 & each_byte) * each_byte;
    return skipped + (uint)popcount(((n * each_byte | tops) - counts) & tops);
}

INLINE ulong window_word(__global const workspace *w, const long x, const long word) {
    return (w->left_of[x + SIZE][word] ^ w->left_of[x][word]) & w->band[word];
}

ONE_COPY void filter_tile(__global workspace *w, __global sample *out, const long pitch, const int columns, const int rows) {
    for (int word = 0; word < SET_WORDS; word++) w->left_of[0][word] = w->band[word] = 0;
    for (int x = 0; x < columns + SIZE - 1; x++) {
        for (int word = 0; word < SET_WORDS; word++) w->left_of[x + 1][word] = w->left_of[x][word];
        flip_line(w->left_of[x + 1], w->ordinals + x, SIDE);
    }

    // A bookmark is its word's first ordinal, and the number of members below that.
    union {
        short16 vectors[SIDE / 16];
        short each[SIDE];
    } limit = {{0}}, below = {{0}};
    for (int y = 0; y < SIZE; y++) flip_line(w->band, w->ordinals + y * SIDE, 1);
    for (int y = 0; y < rows; y++, out += pitch) {
        for (long x = 0; x < columns; x++) {
            long word = (ushort)limit.each[x] / 64;
            int wanted = SIZE * SIZE / 2 - below.each[x]; // members to pass, from the word's start
            ulong members = window_word(w, x, word);
            if (wanted < 0) {
                do {
                    members = window_word(w, x, --word);
                    wanted += (int)popcount(members);
                } while (wanted < 0);
            } else {
                while (wanted >= (int)popcount(members)) {
                    wanted -= (int)popcount(members);
                    members = window_word(w, x, ++word);
                }
            }
            limit.each[x] = (short)(word * 64);
            below.each[x] = (short)(SIZE * SIZE / 2 - wanted);
            const sample key = w->keys[w->places[(DIGITS - 1) % 2][word * 64 + nth_bit(members, wanted)]];
            out[x * CHANNELS] = FROM_KEY(key);
        }
        if (y + 1 == rows) break;

        __global const short *leaving = w->ordinals + y * SIDE, *entering = leaving + SIZE * SIDE;
        flip_line(w->band, leaving, 1);
        flip_line(w->band, entering, 1);
        for (long n = 0; 16 * n < columns; n++)
            below.vectors[n] += count_below(leaving + 16 * n, limit.vectors[n]) - count_below(entering + 16 * n, limit.vectors[n]);
    }
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) ALREADY_VECTORS
void rank_filter(__global uchar *restrict dst_bytes, __global const uchar *restrict src_bytes,
                 const int width, const int height, __global uchar *restrict workspaces, const long first_tile, const long end_tile) {
    __global sample *dst = (__global sample *)dst_bytes;
    __global const sample *src = (__global const sample *)src_bytes;
    __global workspace *w = (__global workspace *)(workspaces + get_global_id(0) * WORKSPACE);
    const long across = (width + OUTPUTS - 1) / OUTPUTS;

    for (long tile = first_tile + get_global_id(0); tile < end_tile; tile += get_global_size(0)) {
        const int left = (int)(tile % across) * OUTPUTS, top = (int)(tile / across) * OUTPUTS;
        for (int channel = 0; channel < CHANNELS; channel++) {
            load_tile(w, src, left - SIZE / 2, top - SIZE / 2, channel, width, height);
            sort_tile(w);
            filter_tile(w, dst + (((long)top * width + left) * CHANNELS + channel), width * CHANNELS,
                        min(width - left, OUTPUTS), min(height - top, OUTPUTS));
        }
    }
}
