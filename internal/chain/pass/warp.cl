// Reads each output pixel at a place that is a linear function of its own: the
// nearest pixel there, or a blend of four.
//
// A work-item owns a square of BLOCK x BLOCK pixels: one pixel on a GPU, where
// groups are nearly square instead. A square of the output is a square of the
// input at any angle, so its reads share cache lines.
//
// Places are integers with 32 bits of fraction. A float would be off by a
// thousandth of a pixel in a large image, and differently on each device.

// gather_pixels, with the fill in place of the border rule if there is one.
INLINE void gather_or_fill(real *pixels, raster src, const int2 *places, uint4 fill) {
    gather_pixels(pixels, src, places);
#if FILLS
    union { integer all; int lane[LANES]; } inside;
    for (int i = 0; i < LANES; i++) inside.lane[i] = -((uint)places[i].x < (uint)src.width && (uint)places[i].y < (uint)src.height);
    const uint bits[4] = {fill.x, fill.y, fill.z, fill.w};
    UNROLLED(c, CHANNELS) pixels[c] = inside.all ? pixels[c] : (real)as_float(bits[c]);
#endif
}

// Reads LANES pixels, from the place (u, v) on in steps of (du, dv).
INLINE void read_at(real *pixels, raster src, long u, long v, long du, long dv, uint4 fill) {
    const long rounding = NEAREST ? 0x80000000L : 0;
    int2 places[LANES];
    union { real all; float lane[LANES]; } fx, fy;
    for (int i = 0; i < LANES; i++, u += du, v += dv) {
        places[i] = (int2)((int)((u + rounding) >> 32), (int)((v + rounding) >> 32));
        fx.lane[i] = (float)(int)((uint)u >> 8) * 0x1p-24f, fy.lane[i] = (float)(int)((uint)v >> 8) * 0x1p-24f;
    }
#if NEAREST
    gather_or_fill(pixels, src, places, fill);
#else
    real around[4][CHANNELS];
    UNROLLED(k, 4) {
        int2 corners[LANES];
        for (int i = 0; i < LANES; i++) corners[i] = places[i] + (int2)(k % 2, k / 2);
        gather_or_fill(around[k], src, corners, fill);
        if (HAS_ALPHA) weight_by_alpha(around[k]);
    }
    UNROLLED(c, CHANNELS)
        pixels[c] = (1.0f - fy.all) * ((1.0f - fx.all) * around[0][c] + fx.all * around[1][c]) +
                    fy.all * ((1.0f - fx.all) * around[2][c] + fx.all * around[3][c]);
    if (HAS_ALPHA) unweight(pixels);
#endif
}

ONE_COPY void warp_block(global uchar *dst_bytes, global const uchar *src_bytes,
                         int width, int height, int src_width, int src_height, int left, int top,
                         long u, long v, long u_per_x, long v_per_x, long u_per_y, long v_per_y, uint4 fill)
{
    const raster src = raster_of(src_bytes, src_width, src_height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes, width, height, CHANNELS, DST_FORMAT);
    ROLLED for (int y = top; y < min(top + BLOCK, height); y++) {
        ROLLED for (int x = left; x < min(left + BLOCK, width); x += LANES) {
            real pixels[CHANNELS];
            read_at(pixels, src, u + x * u_per_x + y * u_per_y, v + x * v_per_x + y * v_per_y, u_per_x, v_per_x, fill);
            store_pixels(pixels, dst, x, y);
        }
    }
}

GRID_KERNEL void warp(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                      int width, int height, int src_width, int src_height,
                      long u, long v, long u_per_x, long v_per_x, long u_per_y, long v_per_y, uint4 fill, GROUP_RANGE)
{
    const int3 place = grid_place((width + BLOCK - 1) / BLOCK, (height + BLOCK - 1) / BLOCK, group_range);
    src_bytes += SLICE(place.z, src_width, src_height) * SRC_SIZE, dst_bytes += SLICE(place.z, width, height) * DST_SIZE;
    warp_block(dst_bytes, src_bytes, width, height, src_width, src_height, place.x * BLOCK, place.y * BLOCK,
               u, v, u_per_x, v_per_x, u_per_y, v_per_y, fill);
}
