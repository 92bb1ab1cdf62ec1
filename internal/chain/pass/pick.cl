// Copies each output pixel from the column and the row that two tables give it: a
// nearest-neighbour resize. It does no arithmetic, so every sample keeps its bits.
//
// A work-item owns RUN neighbouring pixels of a row: one on a GPU, so that a warp's
// writes coalesce, and many on a CPU. The tables count from the input's corner.

GRID_KERNEL void pick(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                      global const int *restrict columns, global const int *restrict rows,
                      int width, int height, int left, int top,
                      int src_width, int src_height, int src_left, int src_top, GROUP_RANGE)
{
    const int3 place = grid_place((width + RUN - 1) / RUN, height, group_range);
    const raster src = raster_of(src_bytes + SLICE(place.z, src_width, src_height) * SRC_SIZE, src_width, src_height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes + SLICE(place.z, width, height) * SRC_SIZE, width, height, CHANNELS, SRC_FORMAT);
    if (place.y >= height) return;
    const int row = rows[top + place.y] - src_top;
    for (int x = place.x * RUN; x < min((place.x + 1) * RUN, width); x++) {
        global const uchar *from = pixel_address(src, columns[left + x] - src_left, row);
        UNROLLED(c, CHANNELS) write_bits(pixel_address(dst, x, place.y), c, SRC_SIZE, read_bits(from, c, SRC_SIZE));
    }
}
