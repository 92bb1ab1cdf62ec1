// Replaces each colour sample by a table's entry for its 16-bit level.
//
// A work-item owns RUN neighbouring pixels of a row: one on a GPU, so that a
// warp's accesses coalesce, and many on a CPU. The table stays in the cache.

GRID_KERNEL void lookup(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                        global const float *restrict table, int width, int height, GROUP_RANGE)
{
    const int3 place = grid_place((width + RUN - 1) / RUN, height, group_range);
    const raster src = raster_of(src_bytes + SLICE(place.z, width, height) * SRC_SIZE, width, height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes + SLICE(place.z, width, height) * DST_SIZE, width, height, CHANNELS, DST_FORMAT);
    if (place.y >= height) return;
    for (int x = place.x * RUN; x < min((place.x + 1) * RUN, width); x++) {
        float pixel[CHANNELS];
        load_pixel(pixel, src, x, place.y);
        UNROLLED(c, COLOURS) pixel[c] = table[level_of(pixel[c], SIGNED_LEVELS)];
        store_pixel(pixel, dst, x, place.y);
    }
}
