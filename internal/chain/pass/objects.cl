// The sums behind an object's measurements: its geometry, and its samples in one channel.
// objectwalk.cl says who reads what. internal/chain/objects/row.go draws the row.
//
// All sums are exact. A float is its 24-bit significand, shifted by up to 254 places. In a
// row that takes hundreds of bits, but the registers hold only the floats within a window
// of 24 exponents, as 47-bit integers. A float outside it waits until they are emptied.
//
//   AXES                       2, or 3 in a volume
//   SAMPLE_SIZE, IS_FLOAT      the channel's type; a size of 0 means that there is none
//   SUM_WORDS, SQUARES         the length of its sum, and the place of its sum of squares

#define BOUNDS(axis) (1 + 2 * (axis))
#define PIXELS BOUNDS(AXES)
#define FIRST(axis) (PIXELS + 2 + 2 * (axis))
#define SECOND(a, b) (FIRST(AXES) + 3 * ((a) * ((a) + 1) / 2 + (b)))
#define CHANNEL SECOND(AXES, 0)
#define COUNT 2
#define SUM 4

#define WINDOW 24
#define HEADROOM 5 // a new window's exponents above the largest so far

typedef struct {
    int with_geometry; // only the first channel's launch adds that
    global const uchar *samples;
    int channels, section;
    uint bias, mark;
    int has_mark;
} task;

#define TASK_PARAMETERS \
    int with_geometry, global const uchar *samples, int channel, int channels, int section, uint bias, uint mark, int has_mark
#define TASK_ARGUMENTS \
    {with_geometry, samples + (skipped * channels + channel) * SAMPLE_SIZE, channels, section, bias, mark, has_mark}

INLINE bool is_maximum(int word) { return word < PIXELS || word == CHANNEL || word == CHANNEL + 1; }
INLINE int word_in_table(task k, int word) { return word < CHANNEL ? word : word - CHANNEL + k.section; }

// Places are counted from the region's corner, so their sums fit in 32 bits. A wide sample
// is squared as (high x 2^24 + low)^2, in three sums.
typedef struct {
    uint pixels, x, y, xx, xy, yy, left, right, top, bottom;
    uint count, least, most;
    int shift; // of the window's lowest exponent
    long sum;
    ulong low_low, high_low, high_high;
} sums;

INLINE void read_samples(uint *samples, task k, piece p, int3 at) {
    if (SAMPLE_SIZE > 0) read_block(samples, k.samples, SAMPLE_SIZE, k.channels, p, at);
}

INLINE uint magnitude_of(uint bits) { return bits & 0x7fffffff; }
INLINE int shift_of(uint bits) { return max((int)(magnitude_of(bits) >> 23), 1) - 1; }

INLINE bool has_data(task k, uint bits) {
    const bool is_mark = bits == k.mark || (IS_FLOAT && magnitude_of(bits | k.mark) == 0);
    return !(k.has_mark && is_mark) && !(IS_FLOAT && magnitude_of(bits) > 0x7f800000);
}

INLINE void begin_sums(sums *s, task k, const uint *samples, uint mask) {
    const sums none = {0};
    *s = none;
    s->left = s->top = s->least = UINT_MAX;
    if (IS_FLOAT) UNROLLED(i, BLOCK) {
        const int lowest = shift_of(samples[i]) + HEADROOM - (WINDOW - 1);
        s->shift = max(s->shift, mask >> i & 1 && has_data(k, samples[i]) ? lowest : 0);
    }
}

INLINE uint fitting(const sums *s, task k, const uint *samples, uint mask) {
    if (IS_FLOAT) UNROLLED(i, BLOCK) {
        const bool is_outside = (uint)(shift_of(samples[i]) - s->shift) >= WINDOW;
        mask &= ~((uint)(is_outside && magnitude_of(samples[i]) != 0 && has_data(k, samples[i])) << i);
    }
    return mask;
}

INLINE void add_places(sums *s, int2 within, uint mask) {
    s->pixels += popcount(mask);
    UNROLLED(i, 4) {
        const uint x = within.x + i, y = within.y + i, line = mask >> 4 * i & ROW_BITS;
        const uint in_column = popcount(mask & COLUMN_BITS << i), in_row = popcount(line);
        s->x += in_column * x, s->xx += in_column * x * x;
        s->y += in_row * y, s->yy += in_row * y * y;
        s->xy += y * (in_row * within.x + popcount(line & 0xa) + 2 * popcount(line & 0xc)); // by the two bits of a column's number
        s->left = min(s->left, in_column ? x : UINT_MAX), s->right = max(s->right, in_column ? x : 0);
        s->top = min(s->top, in_row ? y : UINT_MAX), s->bottom = max(s->bottom, in_row ? y : 0);
    }
}

// Takes no branch: a sample that does not count adds zeros.
INLINE void add_sample(sums *s, task k, uint bits, bool counts) {
    const uint flip = IS_FLOAT ? (uint)((int)bits >> 31) | 0x80000000u : k.bias, key = counts ? bits ^ flip : 0;
    s->count += counts, s->least = min(s->least, counts ? key : UINT_MAX), s->most = max(s->most, key);
    const uint significand = counts ? magnitude_of(bits) - (shift_of(bits) << 23) : 0;
    const ulong v = IS_FLOAT ? (ulong)significand << ((shift_of(bits) - s->shift) & 31) : key;
    s->sum += IS_FLOAT && (int)bits < 0 ? -(long)v : (long)v;
    const uint high = SAMPLE_SIZE < 4 ? 0 : v >> 24, low = SAMPLE_SIZE < 4 ? v : v & 0xffffff;
    s->low_low += (ulong)low * low, s->high_low += (ulong)high * low, s->high_high += (ulong)high * high;
}

INLINE void add_block(sums *s, task k, piece p, int3 at, int2 within, const uint *samples, uint mask) {
    if (k.with_geometry) add_places(s, within, mask);
    if (SAMPLE_SIZE == 0) return;
    if (IS_FLOAT || k.has_mark) UNROLLED(i, BLOCK) mask &= ~((uint)!has_data(k, samples[i]) << i);
    UNROLLED(i, BLOCK) add_sample(s, k, samples[i], mask >> i & 1);
}

INLINE void add_bounds(row r, int word, uint least, uint most) { raise_word(r, word, ~least), raise_word(r, word + 1, most); }

// 256 products of two coordinates, which are below 2^28, fit in 64 bits.
INLINE void add_geometry(row r, const sums *s, uint x, uint y, uint z) {
    const ulong sum_x = (ulong)s->pixels * x + s->x, sum_y = (ulong)s->pixels * y + s->y, sum_z = (ulong)s->pixels * z;
    add_bounds(r, BOUNDS(0), x + s->left, x + s->right);
    add_bounds(r, BOUNDS(1), y + s->top, y + s->bottom);
    add_to(r, PIXELS, s->pixels), add_to(r, FIRST(0), sum_x), add_to(r, FIRST(1), sum_y);
    add_to(r, SECOND(0, 0), x * (sum_x + s->x) + s->xx);
    add_to(r, SECOND(1, 0), x * sum_y + (ulong)y * s->x + s->xy);
    add_to(r, SECOND(1, 1), y * (sum_y + s->y) + s->yy);
    if (AXES == 2) return;
    add_bounds(r, BOUNDS(2), z, z), add_to(r, FIRST(2), sum_z);
    add_to(r, SECOND(2, 0), z * sum_x), add_to(r, SECOND(2, 1), z * sum_y), add_to(r, SECOND(2, 2), z * sum_z);
}

// Adds amount x 2^shift.
INLINE void add_shifted(row r, int word, ulong amount, int shift) {
    add_to(r, word + shift / 32, (uint)amount << shift % 32);
    add_to(r, word + shift / 32 + 1, amount >> (32 - shift % 32));
}

INLINE void add_sums(row r, const sums *s, task k, piece p, int3 region) {
    if (k.with_geometry) add_geometry(r, s, p.origin.x + region.x, p.origin.y + region.y, p.origin.z + region.z);
    if (SAMPLE_SIZE == 0 || s->count == 0) return;
    const int at = r.is_local ? CHANNEL : k.section;
    add_bounds(r, at, s->least, s->most), add_to(r, at + COUNT, s->count);
    if (SAMPLE_SIZE < 4) {
        add_to(r, at + SUM, s->sum), add_to(r, at + SQUARES, s->low_low);
        return;
    }
    add_shifted(r, at + SUM + (s->sum < 0 ? SUM_WORDS : 0), abs(s->sum), s->shift);
    add_shifted(r, at + SQUARES, s->low_low, 2 * s->shift);
    add_shifted(r, at + SQUARES, s->high_low, 2 * s->shift + 25);
    add_shifted(r, at + SQUARES, s->high_high, 2 * s->shift + 48);
}
