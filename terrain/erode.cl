// One step of erosion by the stream power law, dh/dt = −K √area × slope, with sediment, creep
// and landslides. erode.go has the same arithmetic.
//
// Each cell sends its water to one lower neighbour. Summing the areas along a river is
// serial work, so a step only passes them on by one cell (Jacobi iteration). A few steps are
// enough because each grid starts from the answer of a coarser one: see refine.cl.
//
// Heights and areas are integers, and floats are only multiplied, so every device rounds alike.
// A step reads one pair of buffers and writes another, so the order of the cells does not matter.
//
// On a GPU a work-item owns a cell, and a work-group a few rows of them, whose nine reads
// overlap in the cache. On a CPU a work-item owns a row, and walks it LANES cells at a time.
// No cell tests for the rim, since rows have margins: of gaps, or of the row's other end.
//
//      gap  gap  gap  gap  gap  gap     directions:  5 6 7
//      gap [ 0    1    2    3 ] gap                  4 · 0
//      gap [ 0    1    2    3 ] gap                  3 2 1

#if LANES == 1
typedef int ints;
typedef uint uints;
typedef float floats;
#define LANE_NUMBERS 0u
#define LOAD(at) (*(at))
#define STORE(at, v) (*(at) = (v))
#define TO(type, v) ((type)(v))
#define AS(type, v) as_##type(v)
#else
typedef int16 ints;
typedef uint16 uints;
typedef float16 floats;
#define LANE_NUMBERS ((uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define LOAD(at) LOAD16(global, int, at)
#define STORE(at, v) STORE16(global, int, at, v)
#define TO(type, v) CONVERT16(type, v)
#define AS(type, v) as_##type##16(v)
#endif

#define GAP (-0x7fffffff - 1)
#define HIGHEST ((1 << 27) - 16)
#define MOST_AREA ((1 << 27) - 1)
// A cell's water is its area × 16 plus a direction, or plus one of these.
#define HELD 8 // it stays in its pit
#define GONE 9 // it has reached the sea

#define CELL(x, y, pitch) (((y) + 1) * (pitch) + MARGIN + (x))

INLINE ints least(ints a, ints b) { return a < b ? a : b; }
INLINE ints most(ints a, ints b) { return a > b ? a : b; }
INLINE ints share(ints value, floats by) { return TO(int, TO(float, value) * by); }

// Halving the exponent gives a square root within 4 %, and the same one everywhere.
INLINE floats root(floats x) { return AS(float, (AS(int, x) >> 1) + 0x1fbd1df5); }
INLINE floats inverse_root(floats x) { return AS(float, 0x5f3759df - (AS(int, x) >> 1)); }

// On a map that wraps, the cells at a row's ends are copied into the margins.
INLINE void wrap_ends(global int *row, int x, int width) {
    if (x == 0) row[width] = row[0];
    if (x == width - 1) row[-1] = row[width - 1];
}

// The fields of stage in stages.go explain the parameters.
kernel void erode(global const int *restrict heights, global const int *restrict waters, global int *restrict new_heights,
                  global int *restrict new_waters, int width, int height, int pitch, int wrap, uint key, int shore, int base,
                  int rim_drop, float rate, float fastest, int rest, int rest_diagonal, float crumble, float creep,
                  float grade, int steepest_fan, float settling, GROUP_RANGE) {
    const int first = LANES == 1 ? COLUMN : 0, end = LANES == 1 ? first + 1 : width, y = ROW;
    if (first >= width || y >= height) return;
    const int row = CELL(0, y, pitch);
    const int up = wrap && y == 0 ? (height - 1) * pitch : -pitch, down = wrap && y == height - 1 ? -y * pitch : pitch;

    for (int x = first; x < end; x += LANES) {
        const int i = row + x;
        const ints stored = LOAD(heights + i), own = LOAD(waters + i), h = stored == GAP ? (ints)0 : stored;
        const ints outside = most(h - rim_drop, least((ints)base, h - 1));
        uints dice;
        SCRAMBLE(dice, LANE_NUMBERS + (uint)x, (uint)y, key);

        ints area = (own & 15) == HELD ? own >> 4 : (ints)1;
        ints lowest = HIGHEST, direction = HELD, slide = 0, bulge = 0;
        floats best = 0.0f, slope = 0.0f;
        UNROLLED(k, 8) {
            const int at = i + (k < 2 || k == 7) - (k > 2 && k < 6) + (k > 4 ? up : k > 0 && k < 4 ? down : 0);
            const ints neighbour = LOAD(heights + at), water = LOAD(waters + at);
            area += (water & 15) == (k ^ 4) ? water >> 4 : (ints)0;

            const ints n = neighbour == GAP ? outside : most(neighbour, (ints)shore);
            const ints drop = neighbour == GAP ? (ints)0 : h - n, stable = k & 1 ? rest_diagonal : rest;
            slide += drop - least(most(drop, -stable), stable);
            bulge += drop >> (k & 1);
            lowest = least(lowest, n);

            // The steepest descent would run along the grid, so each slope gets a random weight from 1 to 2.
            // A diagonal's is a seventh more, which evens out the directions of the finished slopes.
            const floats fall = TO(float, h - n) * (k & 1 ? 0.70710677f : 1.0f);
            const floats score = fall * AS(float, 0x3f800000u + (((dice >> 4 * k & 15u) + 3 * (k & 1)) << 19));
            direction = score > best ? (ints)k : direction;
            slope = score > best ? fall : slope;
            best = score > best ? score : best;
        }
        area = least(area, (ints)MOST_AREA);

        // A stream carries off what slides into it, so creep and landslides shape only the hillsides.
        const floats power = root(TO(float, area)) * rate, trickle = inverse_root(TO(float, area));
        const ints cut = TO(int, slope * (power < fastest ? power : (floats)fastest)) + share(slide, crumble * trickle) + share(bulge, creep * trickle);
        // Sediment settles on a bed that is flatter than its grade.
        const ints bed = lowest + 1 + least(TO(int, grade * root(trickle)), (ints)steepest_fan);
        ints next = h < bed ? h + share(bed - h, (floats)settling) : most(h - cut, bed);
        // A pit rises just above its lowest neighbour, or on a hillside most of the way to their mean.
        next = h <= lowest ? most(lowest + 1 + ((bed - lowest) >> 2), h - share(bulge, trickle * 0.125f)) : next;

        STORE(new_heights + i, stored <= shore ? stored : least(next, (ints)HIGHEST));
        STORE(new_waters + i, stored == GAP ? (ints)GONE : area << 4 | (stored <= shore ? (ints)GONE : direction));
    }
    if (!wrap) return;
    wrap_ends(new_heights + row, first, width);
    wrap_ends(new_waters + row, first, width);
    wrap_ends(new_heights + row, end - 1, width);
    wrap_ends(new_waters + row, end - 1, width);
}
