// The first half of Canny's edges (1986): Sobel's gradient, and the pixels where its magnitude is
// greatest along its direction. It writes two planes of bits, packed as in items.cl: the ridges
// above `high` are strong, and the others above `low` are weak. Both planes begin with an empty row.
//
// A work-item owns COLUMNS columns and walks down `rows` rows. It keeps the last three rows of samples
// and of magnitudes, in registers on a GPU and in the cache on a CPU. On a GPU its columns are one
// byte of each plane, so that a warp's loads and stores both coalesce.
//
// Samples are taken as stored, so slopes of integers are exact, and every device breaks ties alike.

#define TAN_22 (13573.0f / 32768.0f)

typedef struct { real x, y, magnitude; } gradient; // the magnitude is squared

// Each argument is three samples of a row. Neighbouring pixels share the sums in brackets.
INLINE gradient sobel(const real *above, const real *here, const real *below) {
    const real x = (above[2] + below[2] + 2.0f * here[2]) - (above[0] + below[0] + 2.0f * here[0]);
    const real y = (below[0] - above[0]) + (below[2] - above[2]) + 2.0f * (below[1] - above[1]);
    const gradient g = {x, y, fma(x, x, y * y)};
    return g;
}

// Each row is three magnitudes. The direction is rounded to a multiple of 45 degrees. Of two equal
// magnitudes side by side or one above the other, the first is the ridge.
INLINE integer is_ridge(real x, real y, const real *above, const real *here, const real *below) {
    const integer across = fabs(y) < fabs(x) * TAN_22, down = fabs(y) > fabs(x) * (TAN_22 + 2.0f);
    const integer rising = (as_integer(x) ^ as_integer(y)) < 0;
    const real before = across ? here[0] : down ? above[1] : rising ? above[2] : above[0];
    const real after = across ? here[2] : down ? below[1] : rising ? below[0] : below[2];
    return (here[1] > before) & ((here[1] > after) | ((across | down) & (here[1] == after)));
}

// The magnitude counts as 0 outside the rectangle `inside`, from (x, y) to just before (z, w).
#define IS_INSIDE(at, from, to) (((at) >= (from)) & ((at) < (to)))

#if LANES == 1

#define SIDE (SRC_SIZE == 1 ? 4 : 2) // the fewest pixels, two or more, that are whole words

INLINE float stored_sample(const uint *words, int i) {
    if (SRC_SIZE == 4) return as_float(words[i]);
    return as_float(low_bytes_from(as_uint(0x1p23f), words[i * SRC_SIZE / 4], i * SRC_SIZE % 4, SRC_SIZE)) - 0x1p23f;
}

// The samples of a work-item's columns, and two more at each side.
INLINE void load_samples(float *samples, raster src, int x, int y, bool checks) {
    uint left[WORDS(SIDE, 1, SRC_SIZE)], own[WORDS(COLUMNS, 1, SRC_SIZE)], right[WORDS(SIDE, 1, SRC_SIZE)];
    fetch(left, src, x - SIDE, y, SIDE, checks);
    fetch(own, src, x, y, COLUMNS, checks);
    fetch(right, src, x + COLUMNS, y, SIDE, checks);
    UNROLLED(i, 2) samples[i] = stored_sample(left, SIDE - 2 + i), samples[COLUMNS + 2 + i] = stored_sample(right, i);
    UNROLLED(i, COLUMNS) samples[2 + i] = stored_sample(own, i);
}

// Without checks, all that it reads must be aligned and inside.
INLINE void walk_down(global uchar *weak, global uchar *strong, int pitch, raster src, float low, float high, int4 inside,
                      int x, int top, int bottom, bool checks)
{
    float samples[3][COLUMNS + 4] = {{0}}, magnitudes[3][COLUMNS + 2] = {{0}}, slopes[2][COLUMNS] = {{0}};
    ROLLED for (int y = top - 4; y < bottom; y++) {
        UNROLLED(k, 2) UNROLLED(i, COLUMNS + 4) samples[k][i] = samples[k + 1][i];
        UNROLLED(k, 2) UNROLLED(i, COLUMNS + 2) magnitudes[k][i] = magnitudes[k + 1][i];
        load_samples(samples[2], src, x, y + 2, checks);
        gradient next[COLUMNS + 2];
        UNROLLED(i, COLUMNS + 2) {
            next[i] = sobel(samples[0] + i, samples[1] + i, samples[2] + i);
            const bool counts = !checks || (IS_INSIDE(y + 1, inside.y, inside.w) & IS_INSIDE(x + i - 1, inside.x, inside.z));
            magnitudes[2][i] = counts ? next[i].magnitude : 0.0f;
        }
        uint above_low = 0, above_high = 0;
        UNROLLED(i, COLUMNS) {
            const bool is_top = is_ridge(slopes[0][i], slopes[1][i], magnitudes[0] + i, magnitudes[1] + i, magnitudes[2] + i);
            if (is_top & (magnitudes[1][i + 1] > low)) above_low |= 1u << i;
            if (is_top & (magnitudes[1][i + 1] > high)) above_high |= 1u << i;
            slopes[0][i] = next[i + 1].x, slopes[1][i] = next[i + 1].y;
        }
        const long at = (long)(y + 1) * pitch + x / 8;
        if (y >= top) weak[at] = above_low ^ above_high, strong[at] = above_high;
    }
}

INLINE void find_ridges(global uchar *weak, global uchar *strong, int pitch, raster src, float low, float high, int4 inside,
                        int x, int top, int bottom)
{
    // A whole row of the group takes the same way, so that no warp has to take both.
    const int first = x - (int)get_local_id(0) % GROUP_WIDTH * COLUMNS;
    if (runs_are_aligned(src, COLUMNS) && first - SIDE >= inside.x && first + GROUP_WIDTH * COLUMNS + SIDE <= inside.z &&
        top - 2 >= inside.y && bottom + 2 <= inside.w)
        walk_down(weak, strong, pitch, src, low, high, inside, x, top, bottom, false);
    else
        walk_down(weak, strong, pitch, src, low, high, inside, x, top, bottom, true);
}

#else

#define PITCH (COLUMNS + 2 * LANES)
#define LANE_NUMBERS (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

INLINE real load_samples(raster src, int x, int y) {
    if (x >= 0 && x + LANES <= src.width && (uint)y < (uint)src.height) {
        global const uchar *at = pixel_address(src, x, y);
        PREFETCH(at + 2L * src.width * SRC_SIZE);
        if (SRC_SIZE == 4) return LOAD16(global, float, at);
        return SRC_SIZE == 1 ? CONVERT16(float, LOAD16(global, uchar, at)) : CONVERT16(float, LOAD16(global, ushort, at));
    }
    real v;
    load_pixels(&v, src, x, y);
    return SRC_SIZE == 4 ? v : v * TOP_LEVEL(SRC_SIZE) + 0x1p23f - 0x1p23f;
}

INLINE const real *three(real *window, const float *at) {
    UNROLLED(k, 3) window[k] = load_real(at + k);
    return window;
}

// The rows of samples begin two columns left of the block, and those of gradients one.
OUTLINED void find_ridges(global uchar *weak, global uchar *strong, int pitch, raster source, float low, float high, int4 inside,
                          int left, int top, int bottom)
{
    const raster src = raster_of(source.bytes, source.width, source.height, 1, SRC_FORMAT);
    float samples[3][PITCH] __attribute__((aligned(64))) = {{0}}, magnitudes[3][PITCH] __attribute__((aligned(64))) = {{0}};
    float slopes[2][2][PITCH] __attribute__((aligned(64)));
    const int columns = min(COLUMNS, pitch * 8 - left);
    real a[3], b[3], c[3];
    for (int y = top - 4, step = 0; y < bottom; y++, step++) {
        const int oldest = step % 3, middle = (step + 1) % 3, newest = (step + 2) % 3;
        ROLLED for (int x = 0; x <= columns; x += LANES) store_real(samples[newest] + x, load_samples(src, left - 2 + x, y + 2));
        const int end = IS_INSIDE(y + 1, inside.y, inside.w) ? inside.z : 0;
        ROLLED for (int x = 0; x <= columns; x += LANES) {
            const gradient g = sobel(three(a, samples[oldest] + x), three(b, samples[middle] + x), three(c, samples[newest] + x));
            store_real(slopes[step % 2][0] + x, g.x), store_real(slopes[step % 2][1] + x, g.y);
            store_real(magnitudes[newest] + x, IS_INSIDE(left - 1 + x + LANE_NUMBERS, inside.x, end) ? g.magnitude : (real)0.0f);
        }
        if (y < top) continue;
        ROLLED for (int x = 0; x < columns; x += LANES) {
            const integer bit = (integer)1 << LANE_NUMBERS;
            const integer is_top = is_ridge(load_real(slopes[~step & 1][0] + x + 1), load_real(slopes[~step & 1][1] + x + 1),
                                            three(a, magnitudes[oldest] + x), three(b, magnitudes[middle] + x), three(c, magnitudes[newest] + x));
            const integer lanes = is_top & (((b[1] > low) & bit) | ((b[1] > high) & bit << 16));
            const int8 eight = lanes.lo | lanes.hi;
            const int4 four = eight.lo | eight.hi;
            const uint both = four.x | four.y | four.z | four.w;
            const long at = ((long)(y + 1) * pitch + (left + x) / 8) / 2;
            ((global ushort *)weak)[at] = both ^ both >> 16, ((global ushort *)strong)[at] = both >> 16;
        }
    }
}

#endif

GRID_KERNEL void ridges(global uint *restrict weak, global uint *restrict strong, global const uchar *restrict src_bytes,
                        float low, float high, int4 inside, int width, int height, int rows, GROUP_RANGE)
{
    const int words = (width + 31) / 32;
    const int3 place = grid_place((32 * words + COLUMNS - 1) / COLUMNS, (height + rows - 1) / rows, group_range);
    const int x = place.x * COLUMNS, top = place.y * rows;
    if (x >= 32 * words || top >= height) return;
    if (top == 0 && x % 32 == 0) for (int k = x / 32; k < min((x + COLUMNS + 31) / 32, words); k++) weak[k] = strong[k] = 0;
    find_ridges((global uchar *)weak, (global uchar *)strong, 4 * words, raster_of(src_bytes, width, height, 1, SRC_FORMAT),
                low, high, inside, x, top, min(top + rows, height));
}
