// Filters the columns of an image and writes them as rows, shaped for a GPU.
// resample_tables.go describes the tables.
//
// A work-item owns one column and a block of OUTPUTS results down it, which it
// keeps in registers. It reads every input row that the block depends on once,
// beside its neighbours so that the reads coalesce, and adds it to all the
// results that it counts for. Written as a row, the block is contiguous too.

GRID_KERNEL void resample(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                          global const int *restrict blocks, global const float4 *restrict weights,
                          int width, int height, int out_height, GROUP_RANGE)
{
    const int3 place = grid_place(width, (out_height + OUTPUTS - 1) / OUTPUTS, group_range);
    const raster src = raster_of(src_bytes + SLICE(place.z, width, height) * SRC_SIZE, width, height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes + SLICE(place.z, out_height, width) * DST_SIZE, out_height, width, CHANNELS, DST_FORMAT);
    const int x = place.x, y = place.y * OUTPUTS;
    if (x >= width || y >= out_height) return;

    const int first = blocks[3 * place.y], count = blocks[3 * place.y + 1];
    weights += (long)blocks[3 * place.y + 2] * (OUTPUTS / 4);
    float sums[OUTPUTS][CHANNELS];
    UNROLLED(j, OUTPUTS) UNROLLED(c, CHANNELS) sums[j][c] = 0.0f;

    // The next row is asked for before this one is used.
    float next[CHANNELS];
    load_pixels(next, src, x, first);
    ROLLED for (int k = 0; k < count; k++) {
        float pixel[CHANNELS];
        UNROLLED(c, CHANNELS) pixel[c] = next[c];
        load_pixels(next, src, x, first + k + 1);
        if (WEIGHTS_COLOUR) weight_by_alpha(pixel);
        UNROLLED(n, OUTPUTS / 4) {
            const float4 four = *weights++;
            const float w[4] = {four.x, four.y, four.z, four.w};
            UNROLLED(j, 4) if (w[j] == w[j]) UNROLLED(c, CHANNELS) sums[4 * n + j][c] += w[j] * pixel[c];
        }
    }
    if (UNWEIGHTS_COLOUR) UNROLLED(j, OUTPUTS) unweight(sums[j]);

    uint words[WORDS(OUTPUTS, CHANNELS, DST_SIZE)] = {0};
    UNROLLED(j, OUTPUTS) UNROLLED(c, CHANNELS) pack(words, dst, j, c, sums[j][c]);
    put(words, dst, y, x, OUTPUTS, true);
}
