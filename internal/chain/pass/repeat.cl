// Copies a picture into every slice of a volume, such as a dark frame that is to be subtracted.
//
// A work-item owns RUN neighbouring pixels of a row: one on a GPU, so that a warp's
// accesses coalesce, and many on a CPU.

GRID_KERNEL void repeat(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes, int width, int height, GROUP_RANGE) {
    const int3 place = grid_place((width + RUN - 1) / RUN, height, group_range);
    if (place.y >= height) return;
    const long row = (long)place.y * width * CHANNELS * SRC_SIZE;
    dst_bytes += SLICE(place.z, width, height) * SRC_SIZE + row;
    for (int k = place.x * RUN * CHANNELS; k < min((place.x + 1) * RUN, width) * CHANNELS; k++)
        write_bits(dst_bytes, k, SRC_SIZE, read_bits(src_bytes + row, k, SRC_SIZE));
}
