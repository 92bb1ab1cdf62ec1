// A weighted sum over a window that is large and not separable. Alpha is
// written as 0: the stage takes it from its input.
//
// A work-item owns LANES neighbouring columns and OUTPUTS rows. Each pixel that
// it loads counts for up to OUTPUTS results, so it does that many times more
// arithmetic than loading; the cache serves the overlap with its neighbours.

ONE_COPY void convolve_block(global uchar *dst_bytes, global const uchar *src_bytes,
                             global const float *weights, int window_width, int window_height,
                             int width, int height, int x, int y)
{
    const raster src = raster_of(src_bytes, width, height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes, width, height, CHANNELS, DST_FORMAT);

    real sums[OUTPUTS][CHANNELS];
    UNROLLED(j, OUTPUTS) UNROLLED(c, CHANNELS) sums[j][c] = 0.0f;
    for (int row = 0; row < window_height + OUTPUTS - 1; row++) {
        ROLLED for (int column = 0; column < window_width; column++) {
            real pixel[CHANNELS];
            load_pixels(pixel, src, x + column - window_width / 2, y + row - window_height / 2);
            UNROLLED(j, OUTPUTS) if ((uint)(row - j) < (uint)window_height) {
                const float w = weights[(row - j) * window_width + column];
                UNROLLED(c, COLOURS) sums[j][c] = EXACT ? fma((real)w, pixel[c], sums[j][c]) : sums[j][c] + w * pixel[c];
            }
        }
    }
    UNROLLED(j, OUTPUTS) if (y + j < height) store_pixels(sums[j], dst, x, y + j);
}

GRID_KERNEL void convolve(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                          global const float *restrict weights, int window_width, int window_height,
                          int width, int height, GROUP_RANGE)
{
    const int3 place = grid_place((width + LANES - 1) / LANES, (height + OUTPUTS - 1) / OUTPUTS, group_range);
    src_bytes += SLICE(place.z, width, height) * SRC_SIZE, dst_bytes += SLICE(place.z, width, height) * DST_SIZE;
    const int x = place.x * LANES, y = place.y * OUTPUTS;
    if (x < width && y < height) convolve_block(dst_bytes, src_bytes, weights, window_width, window_height, width, height, x, y);
}
