// Converts grey or RGB to sRGB, as graph.Conversion describes. A profile is only numbers in
// `table`, and `method` says what they are, so one program serves all profiles.
//
// A work-item owns RUN neighbouring pixels of a row: one on a GPU, so that a
// warp's accesses coalesce, and many on a CPU. The table stays in the cache.

#define BY_CURVES 1 // the matrix, and then the curves
#define BY_GRID 2

// The entry of a table at or before v, and how far v is on to the next. NaN counts as 0.
INLINE int locate(float *part, float v, int length) {
    const float place = (v > 0.0f ? v < 1.0f ? v : 1.0f : 0.0f) * (length - 1);
    const int cell = min((int)place, length - 2);
    *part = place - cell;
    return cell;
}

INLINE float curve(global const float *table, int which, float v) {
    float part;
    global const float *ends = table + 9 + which * CURVE_LENGTH + locate(&part, v, CURVE_LENGTH);
    return ends[0] + part * (ends[1] - ends[0]);
}

INLINE void by_curves(float *rgb, global const float *table) {
    const float red = curve(table, 0, rgb[0]), green = curve(table, 1, rgb[1]), blue = curve(table, 2, rgb[2]);
    UNROLLED(c, 3) rgb[c] = curve(table, 3, table[3 * c] * red + table[3 * c + 1] * green + table[3 * c + 2] * blue);
}

// Interpolates in a tetrahedron, whose edges lead along the axes in the order of their fractions.
INLINE void by_grid(float *rgb, global const float *grid) {
    int steps[3] = {3 * GRID_SIDE * GRID_SIDE, 3 * GRID_SIDE, 3};
    float parts[3];
    UNROLLED(c, 3) grid += locate(parts + c, rgb[c], GRID_SIDE) * steps[c];
    UNROLLED(k, 3) if (parts[k % 2] < parts[k % 2 + 1]) {
        const float part = parts[k % 2];
        const int step = steps[k % 2];
        parts[k % 2] = parts[k % 2 + 1], steps[k % 2] = steps[k % 2 + 1];
        parts[k % 2 + 1] = part, steps[k % 2 + 1] = step;
    }
    UNROLLED(c, 3) rgb[c] = grid[c];
    UNROLLED(k, 3) {
        UNROLLED(c, 3) rgb[c] += parts[k] * (grid[steps[k] + c] - grid[c]);
        grid += steps[k];
    }
}

GRID_KERNEL void to_srgb(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                         global const float *restrict table, int method, int width, int height, GROUP_RANGE)
{
    const int3 place = grid_place((width + RUN - 1) / RUN, height, group_range);
    const raster src = raster_of(src_bytes + SLICE(place.z, width, height) * SRC_SIZE, width, height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes + SLICE(place.z, width, height) * DST_SIZE, width, height, CHANNELS, DST_FORMAT);
    if (place.y >= height) return;
    ROLLED for (int x = place.x * RUN; x < min((place.x + 1) * RUN, width); x++) {
        float pixel[CHANNELS];
        load_pixel(pixel, src, x, place.y);
#if CHANNELS < 3
        if (method == BY_CURVES) pixel[0] = curve(table, 3, curve(table, 0, pixel[0]));
#else
        if (method == BY_CURVES) by_curves(pixel, table);
        else if (method == BY_GRID) by_grid(pixel, table);
#endif
        store_pixel(pixel, dst, x, place.y);
    }
}
