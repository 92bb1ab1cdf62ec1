// Reads each output pixel at a place that is a linear function of its own: the
// nearest pixel there, or a blend of four.
//
// A work-item owns a square of BLOCK x BLOCK pixels: one pixel on a GPU, where
// groups are nearly square instead. A square of the output is a square of the
// input at any angle, so its reads share cache lines.
//
// Places are integers with 32 bits of fraction. A float would be off by a
// thousandth of a pixel in a large image, and differently on each device.

INLINE void load_weighted(float *pixel, raster src, int x, int y) {
    load_pixel(pixel, src, x, y);
    if (HAS_ALPHA) WEIGHT_BY_ALPHA(pixel);
}

INLINE void read_at(float *pixel, raster src, long u, long v) {
#if NEAREST
    load_pixel(pixel, src, (int)((u + 0x80000000L) >> 32), (int)((v + 0x80000000L) >> 32));
#else
    const int x = (int)(u >> 32), y = (int)(v >> 32);
    const float fx = (float)((uint)u >> 8) * 0x1p-24f, fy = (float)((uint)v >> 8) * 0x1p-24f;
    float around[4][CHANNELS];
    UNROLLED(k, 4) load_weighted(around[k], src, x + k % 2, y + k / 2);
    UNROLLED(c, CHANNELS)
        pixel[c] = (1.0f - fy) * ((1.0f - fx) * around[0][c] + fx * around[1][c]) +
                   fy * ((1.0f - fx) * around[2][c] + fx * around[3][c]);
    if (HAS_ALPHA) UNWEIGHT(pixel, float);
#endif
}

GRID_KERNEL void warp(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                      int width, int height, int src_width, int src_height,
                      long u, long v, long u_per_x, long v_per_x, long u_per_y, long v_per_y)
{
    const raster src = raster_of(src_bytes, src_width, src_height, CHANNELS, SRC_SIZE);
    const raster dst = raster_of(dst_bytes, width, height, CHANNELS, DST_SIZE);
    const int2 corner = grid_place((width + BLOCK - 1) / BLOCK) * BLOCK;
    for (int y = corner.y; y < min(corner.y + BLOCK, height); y++) {
        for (int x = corner.x; x < min(corner.x + BLOCK, width); x++) {
            float pixel[CHANNELS];
            read_at(pixel, src, u + x * u_per_x + y * u_per_y, v + x * v_per_x + y * v_per_y);
            store_pixel(pixel, dst, x, y);
        }
    }
}
