// One axis of a long separable filter, such as a wide Gaussian, shaped for a GPU. The rows
// are filtered first, into floats, and then the columns (DOWN).
//
// A group copies some lines of samples into local memory, with their halo. A work-item owns
// OUTPUTS neighbouring results of one line, in registers, so that each sample and each weight
// that it reads counts many times. OUTPUTS is an odd multiple of 4, which puts the 16-byte reads
// of eight neighbours in different banks. The results leave through local memory too, so that
// all global accesses coalesce.
//
// Where the weights are smooth (TERMS > 0), most of the work is saved as in a multipole method:
//
//     samples    | ENDS |            the core             | ENDS |
//     result 0   [------------------ window -------------]
//     the last          [------------------ window -------------]
//
// The core lies in the windows of all an item's results, and what it adds to them is a
// polynomial in their place. So the item sums TERMS coefficients over the core, and only the
// ends one result at a time. Unlike a running sum, that carries no error past a window.
// separable_tables.go fits the polynomials, and lays out the table.

// A cell is 4 positions of LAYERS lines: 4 pixels of a row, or 4 samples in each of 4 rows.
// Samples are numbered by the cell here, so the tile is an array of float4.
#define LAYERS (DOWN ? 4 : CHANNELS)
#define ITEMS (LAYERS * STRIPS * BLOCKS)
#define LENGTH (BLOCKS * OUTPUTS / 4)
#define LOADED (LENGTH + HALO / 2)
#define LINE(layer, strip) (tile + ((layer) * STRIPS + (strip)) * PITCH)
#define RUN_WORDS WORDS(4, DOWN ? 1 : CHANNELS, SRC_SIZE)
#define RUNS (DOWN ? 4 : 1)
#define TAPS (HALO + RADIUS + 1)
#define ENDS (OUTPUTS + 4)

// The strip and the position of the n-th cell, in lines of some length. Cells are in memory's order.
INLINE int2 cell_of(uint n, uint length) { return DOWN ? (int2)(n % STRIPS, n / STRIPS) : (int2)(n / length, n % length); }
INLINE int2 corner_of(int2 cell, int2 origin) { return origin + (DOWN ? 4 * cell : (int2)(4 * cell.y, cell.x)); }
INLINE bool is_inside(raster r, int2 at) { return at.x >= 0 && at.y >= 0 && at.x + 4 <= r.width && at.y + RUNS <= r.height; }

INLINE void read_floats(float *to, local const float4 *from, int count) {
    UNROLLED(k, count / 4) {
        const float4 v = from[k];
        to[4 * k] = v.x, to[4 * k + 1] = v.y, to[4 * k + 2] = v.z, to[4 * k + 3] = v.w;
    }
}

INLINE void fetch_cell(uint *words, raster src, int2 at, bool checks) {
    UNROLLED(j, RUNS) fetch(words + j * RUN_WORDS, src, at.x, at.y + j, 4, checks);
}

INLINE void keep_cell(local float4 *tile, int2 cell, const uint *words, raster src) {
    float v[4][4];
    UNROLLED(i, 4) {
        UNROLLED(c, LAYERS) v[i][c] = DOWN ? unpack(words + i * RUN_WORDS, src, c, 0) : unpack(words, src, i, c);
        if (WEIGHTED && !DOWN) weight_by_alpha(v[i]);
    }
    UNROLLED(c, LAYERS) LINE(c, cell.x)[cell.y] = (float4)(v[0][c], v[1][c], v[2][c], v[3][c]);
}

INLINE void load_tile(local float4 *tile, raster src, int2 origin, int item) {
    const bool aligned = runs_are_aligned(src, 4);
    // BATCH cells are under way before any is waited for.
    if (aligned) ROLLED for (int n = item; n < STRIPS * LOADED; n += BATCH * ITEMS) {
        uint words[BATCH][RUNS * RUN_WORDS] = {{0}};
        UNROLLED(k, BATCH) {
            const int2 at = corner_of(cell_of(n + k * ITEMS, LOADED), origin);
            if (n + k * ITEMS < STRIPS * LOADED && is_inside(src, at)) fetch_cell(words[k], src, at, false);
        }
        UNROLLED(k, BATCH) if (n + k * ITEMS < STRIPS * LOADED) keep_cell(tile, cell_of(n + k * ITEMS, LOADED), words[k], src);
    }
    if (aligned && is_inside(src, origin) && is_inside(src, corner_of((int2)(STRIPS - 1, LOADED - 1), origin))) return;
    ROLLED for (int n = item; n < STRIPS * LOADED; n += ITEMS) {
        const int2 cell = cell_of(n, LOADED), at = corner_of(cell, origin);
        if (aligned && (is_inside(src, at) || (DOWN ? at.y >= src.height + HALO : at.x >= src.width + HALO))) continue;
        uint words[RUNS * RUN_WORDS];
        fetch_cell(words, src, at, true);
        keep_cell(tile, cell, words, src);
    }
}

INLINE void store_tile(local const float4 *tile, raster dst, int2 origin, int item) {
    ROLLED for (int n = item; n < STRIPS * LENGTH; n += ITEMS) {
        const int2 cell = cell_of(n, LENGTH), at = corner_of(cell, origin);
        float v[LAYERS][4];
        UNROLLED(c, LAYERS) read_floats(v[c], LINE(c, cell.x) + cell.y, 4);
        UNROLLED(j, RUNS) {
            uint words[WORDS(4, DOWN ? 1 : CHANNELS, DST_SIZE)] = {0};
#if DOWN
            float run[4] = {v[0][j], v[1][j], v[2][j], v[3][j]};
            if (WEIGHTED) UNROLLED(i, 4 / CHANNELS) unweight(run + i * CHANNELS);
            UNROLLED(i, 4) pack(words, dst, i, 0, run[i]);
#else
            UNROLLED(i, 4) UNROLLED(c, CHANNELS) pack(words, dst, i, c, v[c][i]);
#endif
            if (at.x < dst.width && at.y + j < dst.height) put(words, dst, at.x, at.y + j, 4, true);
        }
    }
}

#if TERMS == 0
// Adds count taps, at most 16, to every sum.
INLINE void add_taps(float *sums, local const float4 *samples, local const float4 *weights, int count) {
    float v[OUTPUTS + 16], w[16];
    read_floats(v, samples, OUTPUTS + (count + 2) / 4 * 4);
    read_floats(w, weights, count + 3);
    UNROLLED(k, count) UNROLLED(j, OUTPUTS) sums[j] += w[k] * v[j + k];
}

INLINE void sum_windows(float *sums, local const float4 *samples, local const float4 *table) {
    UNROLLED(j, OUTPUTS) sums[j] = 0.0f;
    ROLLED for (int k = 0; k < TAPS / 16 * 4; k += 4) add_taps(sums, samples + k, table + k, 16);
    if (TAPS % 16 > 0) add_taps(sums, samples + TAPS / 16 * 4, table + TAPS / 16 * 4, TAPS % 16);
}
#else
// The weights are symmetric, so samples are taken in pairs, from both ends inwards.
INLINE void sum_windows(float *sums, local const float4 *samples, local const float4 *table) {
    const int last = (OUTPUTS + 2 * HALO) / 4 - 1;
    local const float4 *values = table + ENDS / 4, *shares = values + OUTPUTS / 2 * TERMS / 4;
    float terms[TERMS] = {0}, near[4], far[4];
    ROLLED for (int k = ENDS / 4; k <= last / 2; k++, shares += TERMS) {
        float share[4 * TERMS];
        read_floats(near, samples + k, 4), read_floats(far, samples + last - k, 4), read_floats(share, shares, 4 * TERMS);
        UNROLLED(i, 4) UNROLLED(t, TERMS) terms[t] += share[i * TERMS + t] * (t % 2 ? near[i] - far[3 - i] : near[i] + far[3 - i]);
    }
    UNROLLED(pair, OUTPUTS / 4) {
        float value[2 * TERMS];
        read_floats(value, values + pair * TERMS / 2, 2 * TERMS);
        UNROLLED(i, 2) {
            float parity[2] = {0};
            UNROLLED(t, TERMS) parity[t % 2] += value[i * TERMS + t] * terms[t];
            sums[2 * pair + i] = parity[0] + parity[1], sums[OUTPUTS - 1 - 2 * pair - i] = parity[0] - parity[1];
        }
    }
    float w[ENDS];
    read_floats(w, table, ENDS);
    UNROLLED(k, ENDS / 4) {
        read_floats(near, samples + k, 4), read_floats(far, samples + last - k, 4);
        UNROLLED(i, 4) UNROLLED(j, OUTPUTS) if (j <= 4 * k + i) {
            sums[j] += w[4 * k + i - j] * near[i];
            sums[OUTPUTS - 1 - j] += w[4 * k + i - j] * far[3 - i];
        }
    }
}
#endif

// The zeros that pad the weights would spread a NaN or an infinity too far, and a polynomial
// would turn an infinity into NaN. So a sum that is not finite is made again, by the definition.
INLINE void mend_sums(float *sums, local const float *samples, global const float *weights) {
    float probe = 0.0f;
    UNROLLED(j, OUTPUTS) probe += 0.0f * sums[j];
    if (probe != probe) ROLLED for (int j = 0; j < OUTPUTS; j++) {
        float sum = sums[0];
        if (!isfinite(sum)) {
            sum = 0.0f;
            ROLLED for (int k = 0; k <= 2 * RADIUS && sum == sum; k++) sum += weights[k] * samples[HALO - RADIUS + j + k];
        }
        UNROLLED(i, OUTPUTS - 1) sums[i] = sums[i + 1]; // registers cannot be picked by a variable
        sums[OUTPUTS - 1] = sum;
    }
}

// If DOWN, width counts samples and not pixels. The weights themselves follow the table.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void separable(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes, global const float4 *restrict tables,
               int width, int height, int across, GROUP_RANGE)
{
    local float4 tile[LAYERS * STRIPS * PITCH], table[TABLE];
    const int item = get_local_id(0), channels = DOWN ? 1 : CHANNELS;
    const long slice = (long)GROUP_ID(1) * width * height * channels;
    const raster src = raster_of(src_bytes + slice * SRC_SIZE, width, height, channels, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes + slice * DST_SIZE, width, height, channels, DST_FORMAT);
    const int2 origin = (int2)(GROUP_ID(0) % across, GROUP_ID(0) / across) * corner_of((int2)(STRIPS, LENGTH), (int2)0);

    for (int k = item; k < TABLE; k += ITEMS) table[k] = tables[k];
    load_tile(tile, src, corner_of((int2)(0, -HALO / 4), origin), item);
    barrier(CLK_LOCAL_MEM_FENCE);

    local float4 *own = tile + item / BLOCKS * PITCH + item % BLOCKS * (OUTPUTS / 4);
    float sums[OUTPUTS];
    sum_windows(sums, own, table);
    if (SRC_FORMAT == FORMAT_FLOAT32) mend_sums(sums, (local const float *)own, (global const float *)(tables + TABLE));
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLLED(k, OUTPUTS / 4) own[k] = (float4)(sums[4 * k], sums[4 * k + 1], sums[4 * k + 2], sums[4 * k + 3]);
    barrier(CLK_LOCAL_MEM_FENCE);
    store_tile(tile, dst, origin, item);
}
