// Filters the columns of an image and writes them as rows, shaped for a CPU.
// resample_tables.go describes the tables.
//
// A work-item owns 16 neighbouring columns and a block of 16 results down each.
// It converts the input rows that the block depends on, CHUNK at a time, into
// the cache, and sums each result's share of them in registers. The 16 x 16
// results are then turned, and leave as whole vectors.

#define CHUNK 32

// Transposes 16 vectors. Four times over, a perfect shuffle of the two halves
// moves one bit of a float's row number into its lane number.
OUTLINED void turn(real *square) {
    ROLLED for (int round = 0; round < 4; round++) {
        real next[LANES];
        UNROLLED(j, LANES / 2) {
            const real a = square[j], b = square[j + LANES / 2];
            next[2 * j].even = a.lo, next[2 * j].odd = b.lo;
            next[2 * j + 1].even = a.hi, next[2 * j + 1].odd = b.hi;
        }
        UNROLLED(j, LANES) square[j] = next[j];
    }
}

ONE_COPY void resample_block(global uchar *dst_bytes, global const uchar *src_bytes,
                             global const int *block, global const float *weights,
                             int width, int height, int out_height, int x, int y,
                             bool weights_colour, bool unweights_colour)
{
    const raster src = raster_of(src_bytes, width, height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes, out_height, width, CHANNELS, DST_FORMAT);
    const int first = block[0], count = block[1];
    weights += (long)block[2] * OUTPUTS;

    real sums[CHANNELS][OUTPUTS] = {{0}};
    for (int start = 0; start < count; start += CHUNK) {
        const int end = min(start + CHUNK, count);
        real rows[CHUNK][CHANNELS];
        ROLLED for (int k = start; k < end; k++) {
            load_pixels(rows[k - start], src, x, first + k);
            if (HAS_ALPHA && weights_colour) weight_by_alpha(rows[k - start]);
        }
        ROLLED for (int j = 0; j < OUTPUTS; j++) {
            real sum[CHANNELS];
            UNROLLED(c, CHANNELS) sum[c] = sums[c][j];
            ROLLED for (int k = start; k < end; k++) {
                const float w = weights[(long)k * OUTPUTS + j];
                if (w == w) UNROLLED(c, CHANNELS) sum[c] += w * rows[k - start][c];
            }
            if (HAS_ALPHA && unweights_colour && end == count) unweight(sum);
            UNROLLED(c, CHANNELS) sums[c][j] = sum[c];
        }
    }

    UNROLLED(c, CHANNELS) turn(sums[c]);
    ROLLED for (int lane = 0; lane < min(LANES, width - x); lane++) {
        real pixels[CHANNELS];
        UNROLLED(c, CHANNELS) pixels[c] = sums[c][lane];
        store_pixels(pixels, dst, y, x + lane);
    }
}

GRID_KERNEL void resample(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                          global const int *restrict blocks, global const float *restrict weights,
                          int width, int height, int out_height, int weights_colour, int unweights_colour, GROUP_RANGE)
{
    const int3 place = grid_place((width + LANES - 1) / LANES, (out_height + OUTPUTS - 1) / OUTPUTS, group_range);
    src_bytes += SLICE(place.z, width, height) * SRC_SIZE, dst_bytes += SLICE(place.z, out_height, width) * DST_SIZE;
    resample_block(dst_bytes, src_bytes, blocks + 3 * place.y, weights, width, height, out_height,
                   place.x * LANES, place.y * OUTPUTS, weights_colour, unweights_colour);
}
