// Filters the columns of an image, and writes them as rows. Run twice, that
// filters both axes and turns the image back. It serves resizing and long blurs.
//
// A work-item owns LANES neighbouring columns and a block of OUTPUTS results
// down each. It reads every input row that the block depends on once, so that
// neighbouring items read neighbouring memory, and adds it to all the results
// that it counts for. Written as a row, the block is contiguous too.

// blocks holds, for each block, its first input row, how many it reads, and
// where its weights start. There are OUTPUTS weights for each of those rows.
// NaN says that the row is outside a result's window; a weight of 0 would let
// an infinite sample spoil that result.
GRID_KERNEL void resample(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                          global const int *restrict blocks, global const float4 *restrict weights,
                          int width, int height, int out_height)
{
    const raster src = raster_of(src_bytes, width, height, CHANNELS, SRC_SIZE);
    const raster dst = raster_of(dst_bytes, out_height, width, CHANNELS, DST_SIZE);
    const int2 place = grid_place((width + LANES - 1) / LANES);
    const int x = place.x * LANES, y = place.y * OUTPUTS;
    if (x >= width || y >= out_height) return;

    const int first = blocks[3 * place.y], count = blocks[3 * place.y + 1];
    weights += (long)blocks[3 * place.y + 2] * (OUTPUTS / 4);
    real sums[OUTPUTS][CHANNELS];
    UNROLLED(j, OUTPUTS) UNROLLED(c, CHANNELS) sums[j][c] = 0.0f;

    // The next row is asked for before this one is used.
    real next[CHANNELS];
    load_pixels(next, src, x, first);
    _Pragma("unroll 1") for (int k = 0; k < count; k++) {
        real pixel[CHANNELS];
        UNROLLED(c, CHANNELS) pixel[c] = next[c];
        load_pixels(next, src, x, first + k + 1);
        if (WEIGHTS_COLOUR) WEIGHT_BY_ALPHA(pixel);
        UNROLLED(quad, OUTPUTS / 4) {
            const float4 four = *weights++;
            const float w[4] = {four.x, four.y, four.z, four.w};
            UNROLLED(j, 4) if (w[j] == w[j]) UNROLLED(c, CHANNELS) sums[4 * quad + j][c] += w[j] * pixel[c];
        }
    }
    if (UNWEIGHTS_COLOUR) UNROLLED(j, OUTPUTS) UNWEIGHT(sums[j], real);

#if LANES == 1
    uint words[WORDS(OUTPUTS, CHANNELS, DST_SIZE)] = {0};
    UNROLLED(j, OUTPUTS) UNROLLED(c, CHANNELS) pack(words, dst, j, c, sums[j][c]);
    put(words, dst, y, x, OUTPUTS);
#else
    // OUTPUTS is LANES here, so a lane of all the sums is one vector of the output.
    float turned[OUTPUTS][CHANNELS][LANES];
    UNROLLED(j, OUTPUTS) UNROLLED(c, CHANNELS) store_real(turned[j][c], sums[j][c]);
    for (int lane = 0; lane < min(LANES, width - x); lane++) {
        real pixels[CHANNELS];
        UNROLLED(c, CHANNELS) {
            float run[OUTPUTS];
            UNROLLED(j, OUTPUTS) run[j] = turned[j][c][lane];
            pixels[c] = load_real(run);
        }
        store_pixels(pixels, dst, y, x + lane);
    }
#endif
}
