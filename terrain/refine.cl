// Carries erosion from one grid to the next, which has half the spacing, and from the last
// grid to the map. refine.go has the same arithmetic, and erode.cl the layout.
//
// A work-item owns one cell, and a work-group a few rows of them, which read the same coarse
// cells. Each kernel runs once for a grid, against erode's dozens of steps, so neither has vectors.

INLINE int scaled(int value, float by) { return (int)((float)value * by); }

INLINE int fixed_point(float h, float origin, float scale) {
    return is_finite(h) ? (int)clamp((h - origin) * scale, -(float)HIGHEST, (float)HIGHEST) : GAP;
}

// The column or row that stands for i, of count.
INLINE int inside(int i, int count, int wrap) {
    if (!wrap) return clamp(i, 0, count - 1);
    return i < 0 ? i + count : i >= count ? i - count : i;
}

// Smooth noise from −128 to 127, with a lattice of four cells.
INLINE int2 wobble(int x, int y, int width, int height, uint key) {
    int2 sum = 0;
    UNROLLED(k, 4) {
        const int cx = ((x >> 2) + (k & 1)) << 2, cy = ((y >> 2) + (k >> 1)) << 2;
        uint dice;
        SCRAMBLE(dice, (uint)(cx < width ? cx : 0), (uint)(cy < height ? cy : 0), ~key);
        sum += (4 - (int)abs(x - cx)) * (4 - (int)abs(y - cy)) * (int2)(as_int(dice << 24) >> 24, as_int(dice << 16) >> 24);
    }
    return sum >> 4;
}

#define LAND(x, y, shift) fixed_point(land[((long)(y) * land_width + (x)) << (shift)], origin, scale)

kernel void refine(global const int *restrict heights, global const int *restrict waters, int coarse_width, int coarse_height, int coarse_pitch,
                   global int *new_heights, global int *new_waters, int width, int height, int pitch,
                   global const float *restrict land, int land_width, int shift, float origin, float scale,
                   int wrap, uint key, int shore, float jitter, float detail, GROUP_RANGE) {
    const int x = COLUMN, y = ROW;
    if (x >= width || y >= height) return;
    const int original = LAND(x, y, shift);
    int h = GAP, water = GONE;
    if (original != GAP) {
        // The coarse cells around this one give the uneroded mean, and a height to stand in for their gaps.
        int uneroded = 0, stand_in = GAP;
        UNROLLED(k, 4) {
            const int cx = inside((x + (k & 1)) >> 1, coarse_width, wrap), cy = inside((y + (k >> 1)) >> 1, coarse_height, wrap);
            const int before = LAND(cx, cy, shift + 1);
            uneroded += (before == GAP ? original : before) >> 2;
            stand_in = max(stand_in, heights[CELL(cx, cy, coarse_pitch)]);
        }
        if (stand_in == GAP) stand_in = original;
        // The coarse grid is read a little aside, in 256ths of its cells, which bends its straight valleys.
        const int2 aside = wobble(x, y, width, height, key);
        const int px = (x << 7) + scaled(aside.x, jitter), py = (y << 7) + scaled(aside.y, jitter);
        int eroded = 0, area = 0, largest = 0, low = HIGHEST, high = -HIGHEST;
        UNROLLED(k, 4) {
            const int i = CELL(inside((px >> 8) + (k & 1), coarse_width, wrap), inside((py >> 8) + (k >> 1), coarse_height, wrap), coarse_pitch);
            const float weight = (float)((k & 1 ? px & 255 : 256 - (px & 255)) * (k >> 1 ? py & 255 : 256 - (py & 255))) * 0x1p-16f;
            const int corner = heights[i] == GAP ? stand_in : heights[i], drained = waters[i] >> 4;
            eroded += scaled(corner, weight);
            area += scaled(2 * drained, weight); // a river gets two cells, each a quarter of the size
            low = min(low, corner);
            high = max(high, corner);
            largest = max(largest, drained);
        }
        // The land's own detail is added, as far as the slope can hide its pits.
        const int limit = scaled(high - low, detail);
        h = eroded + clamp(original - uneroded, -limit, limit);
        // A mean with its banks would dam a river, so beside one the lowest corner counts.
        h += scaled(max(low, shore) - h, fmin((float)max(largest - BROOK, 0) * (1.0f / RIVER), 1.0f));
        h = original <= shore ? original : min(max(h, shore + 1), HIGHEST);
        water = min(area + 1, MOST_AREA) << 4 | HELD;
    }
    const int row = CELL(0, y, pitch);
    new_heights[row + x] = h;
    new_waters[row + x] = water;
    if (!wrap) return;
    wrap_ends(new_heights + row, x, width);
    wrap_ends(new_waters + row, x, width);
}

// Writes the last grid's heights over the land. A point that has not moved keeps every bit.
kernel void store_heights(global const int *restrict heights, int width, int height, int pitch, global float *land, int land_width, int land_height,
                          float origin, float scale, float unit, float kept, float low, float high, GROUP_RANGE) {
    const int x = COLUMN, y = ROW;
    if (x >= land_width || y >= land_height) return;
    const int h = heights[CELL(inside(x, width, 1), inside(y, height, 1), pitch)], original = LAND(x, y, 0);
    if (h == GAP || h == original || original <= -HIGHEST || original >= HIGHEST) return;
    const int moved = kept < 1.0f ? original + scaled(h - original, kept) : h;
    land[(long)y * land_width + x] = clamp(origin + (float)moved * unit, low, high);
}

// Adds the last grid's areas to their mean over the last steps, or starts that mean.
kernel void add_flow(global const int *restrict waters, int width, int height, int pitch, global float *flow, int land_width, int land_height,
                     int first, GROUP_RANGE) {
    const int x = COLUMN, y = ROW;
    if (x >= land_width || y >= land_height) return;
    global float *point = flow + (long)y * land_width + x;
    *point = (first ? 0.0f : *point) + (float)(waters[CELL(inside(x, width, 1), inside(y, height, 1), pitch)] >> 4) * (1.0f / FLOW_STEPS);
}
