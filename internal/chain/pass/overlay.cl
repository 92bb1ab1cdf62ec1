// Lays a small picture on an image that has just been copied to the output, so that
// the pixels which it does not cover are never converted.
//
// A work-item owns LANES neighbouring pixels of a row of the overlap, whose first pixel is
// (left, top) of the image and (top_x, top_y) of the picture. over.cl has the arithmetic.

GRID_KERNEL void overlay(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes, global const uchar *restrict top_bytes,
                         int width, int height, int top_width, int top_height, int left, int top, int top_x, int top_y,
                         int columns, int rows, float opacity, float opaque, GROUP_RANGE)
{
    const int3 place = grid_place((columns + LANES - 1) / LANES, rows, group_range);
    const raster src = raster_of(src_bytes + SLICE(place.z, width, height) * SRC_SIZE, width, height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes + SLICE(place.z, width, height) * SRC_SIZE, width, height, CHANNELS, SRC_FORMAT);
    const raster picture = raster_of(top_bytes + (long)place.z * top_width * top_height * TOP_CHANNELS * SIZE_OF(TOP_FORMAT),
                                     top_width, top_height, TOP_CHANNELS, TOP_FORMAT);
    const int x = place.x * LANES;
    if (x >= columns || place.y >= rows) return;

    union { real all; float lane[LANES]; } inside;
    for (int i = 0; i < LANES; i++) inside.lane[i] = x + i < columns;
    real below[CHANNELS], above[TOP_CHANNELS];
    load_pixels(below, src, left + x, top + place.y);
    load_pixels(above, picture, top_x + x, top_y + place.y);
    real share = stage_over_cover(TOP_HAS_ALPHA ? above[TOP_CHANNELS - 1] : inside.all, inside.all, opacity);
    if (HAS_ALPHA) {
        below[CHANNELS - 1] = stage_over_alpha(below[CHANNELS - 1], share, opaque);
        share = stage_over_share(share, below[CHANNELS - 1], opaque);
    }
    UNROLLED(c, COLOURS) below[c] = stage_over(below[c], above[min(c, TOP_CHANNELS - TOP_HAS_ALPHA - 1)], share);
    store_pixels(below, dst, left + x, top + place.y);
}
