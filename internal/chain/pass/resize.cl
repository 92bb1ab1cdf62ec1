// Resizes an image of 8- or 16-bit samples along both axes at once, shaped for a GPU.
// resize_tables.go describes the tables, whose weights already hold the border rule.
//
// First the columns: a work-item owns 16 bytes of a row, whatever pixels they belong to, and 4
// results down each sample. It reads every input row that those depend on once, with a single
// load. The results go to local memory, the 4 rows of a sample as one float4. Then the rows:
// a work-item owns a run of 1, 2 or 4 neighbouring output pixels, in those 4 rows.

#define ITEMS (GROUP_WIDTH * GROUP_HEIGHT)
#define SAMPLES (16 / SRC_SIZE)
// A gap after each item's samples puts its neighbours' in other banks.
#define SPREAD(sample) ((sample) + (sample) / SAMPLES)

// How 16 bytes are read: at once if they are aligned, else as the five words around them, or
// where those pass an end of the image, as the bytes that do not.
enum { AT_ONCE, BY_WORDS, BY_BYTES };

INLINE void fetch_bytes(uint *words, global const uchar *at, global const uchar *end, int way) {
    if (way == AT_ONCE) {
        const uint4 v = *(global const uint4 *)at;
        words[0] = v.x, words[1] = v.y, words[2] = v.z, words[3] = v.w;
    } else if (way == BY_WORDS) {
        UNROLLED(k, 5) words[k] = ((global const uint *)(at - (size_t)at % 4))[k];
    } else {
        const int last = min((long)(end - at) - 1, 15L);
        UNROLLED(k, 4) words[k] = 0;
        UNROLLED(k, 16) words[k / 4] |= (uint)at[min(k, last)] << k % 4 * 8;
    }
}

// Sums count rows, from `at` down. Several are asked for before they are used.
INLINE void sum_rows(float sums[4][SAMPLES], raster src, global const uchar *at, int count, global const float4 *weights, int way) {
    const int ahead = way == BY_BYTES ? 1 : AHEAD;
    const uint stride = src.width * SRC_SIZE;
    global const uchar *end = pixel_address(src, 0, src.height);
    uint words[AHEAD][5] = {{0}};
    float4 next[AHEAD] = {0};
#define ROW(k) (at + (ulong)(uint)min(k, count - 1) * stride)
    // Without the test, a compiler would merge these loads with the loop's, just before their use.
    UNROLLED(k, ahead) if (k < count) fetch_bytes(words[k], ROW(k), end, way), next[k] = weights[k];
    ROLLED for (int row = 0; row < count; row += ahead) UNROLLED(k, ahead) {
        if (way == BY_WORDS) UNROLLED(i, 4) words[k][i] = bytes_from(words[k][i], words[k][i + 1], (size_t)ROW(row + k) % 4);
        float v[SAMPLES];
        UNROLLED(i, SAMPLES) v[i] = unpack(words[k], src, i, 0);
        if (WEIGHTED) UNROLLED(i, SAMPLES / CHANNELS) weight_by_alpha(v + i * CHANNELS);
        const float w[4] = {next[k].x, next[k].y, next[k].z, next[k].w};
        UNROLLED(j, 4) UNROLLED(i, SAMPLES) sums[j][i] += w[j] * v[i];
        fetch_bytes(words[k], ROW(row + k + ahead), end, way), next[k] = weights[row + k + ahead];
    }
}

// Makes a run of pixels from (x, y) rightwards, in 4 rows, of count pixels from a sample of the line on.
INLINE void sum_columns(raster dst, int x, int y, int run, local const float4 *line, uint sample, int count, global const float4 *weights) {
    float4 sums[4][CHANNELS];
    UNROLLED(i, run) UNROLLED(c, CHANNELS) sums[i][c] = 0.0f;
    _Pragma("unroll 2") for (int k = 0; k < count; k++, sample += CHANNELS) {
        const float4 four = weights[k];
        const float w[4] = {four.x, four.y, four.z, four.w};
        UNROLLED(c, CHANNELS) {
            const float4 v = line[SPREAD(sample + c)];
            UNROLLED(i, run) sums[i][c] += w[i] * v;
        }
    }
    UNROLLED(j, 4) {
        uint words[WORDS(4, CHANNELS, DST_SIZE)] = {0};
        UNROLLED(i, run) {
            float pixel[CHANNELS];
            UNROLLED(c, CHANNELS) pixel[c] = j == 0 ? sums[i][c].x : j == 1 ? sums[i][c].y : j == 2 ? sums[i][c].z : sums[i][c].w;
            if (WEIGHTED) unweight(pixel);
            UNROLLED(c, CHANNELS) pack(words, dst, i, c, pixel[c]);
        }
        if (y + j < dst.height) put(words, dst, x, y + j, run, true);
    }
}

// Of the parts that src and dst hold, `in` and `out` give the corner, the width and the height.
// A group has lines of 2^line_bits items, each of which makes `runs` runs. Those are arguments,
// so that one program serves a batch of any sizes. NVIDIA's compiler would ignore its cap on
// registers if it were told the group's size.
kernel void resize(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                   global const int4 *restrict columns, global const float4 *restrict column_weights,
                   global const int4 *restrict rows, global const float4 *restrict row_weights,
                   int4 in, int4 out, int line_bits, int run, int runs, int across, GROUP_RANGE)
{
    local float4 lines[SPREAD(ITEMS * SAMPLES)];
    const raster src = raster_of(src_bytes + SLICE(GROUP_ID(1), in.z, in.w) * SRC_SIZE, in.z * CHANNELS, in.w, 1, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes + SLICE(GROUP_ID(1), out.z, out.w) * DST_SIZE, out.z, out.w, CHANNELS, DST_FORMAT);
    const int item = get_local_id(0), line = item >> line_bits, column = item - (line << line_bits);
    const int left = GROUP_ID(0) % across * runs * run, y = (GROUP_ID(0) / across * (ITEMS >> line_bits) + line) * 4;
    columns += (out.x + left) / run;
    runs = y < out.w ? min(runs, (out.z - left + run - 1) / run) : 0;
    const int first = (columns[0].x - in.x) * CHANNELS / SAMPLES * SAMPLES, sample = first + column * SAMPLES;

    if (runs > 0 && sample < (columns[runs - 1].x + columns[runs - 1].y - in.x) * CHANNELS) {
        const int4 block = rows[(out.y + y) / 4];
        global const uchar *at = pixel_address(src, sample, block.x - in.y);
        float sums[4][SAMPLES] = {{0}};
        if (runs_are_aligned(src, SAMPLES)) sum_rows(sums, src, at, block.y, row_weights + block.z, AT_ONCE);
        else if (at - src.bytes >= (size_t)at % 4 && pixel_address(src, sample, block.x - in.y + block.y - 1) + 20 <= pixel_address(src, 0, in.w))
            sum_rows(sums, src, at, block.y, row_weights + block.z, BY_WORDS);
        else sum_rows(sums, src, at, block.y, row_weights + block.z, BY_BYTES);
        UNROLLED(i, SAMPLES) lines[item * (SAMPLES + 1) + i] = (float4)(sums[0][i], sums[1][i], sums[2][i], sums[3][i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    local const float4 *own = lines + (item - column) * (SAMPLES + 1);
    ROLLED for (int k = column; k < runs; k += 1 << line_bits) {
        const int4 block = columns[k];
        // The loops over a run unroll only where its length is written out.
#define SUM_COLUMNS(n) sum_columns(dst, left + k * n, y, n, own, (block.x - in.x) * CHANNELS - first, block.y, column_weights + block.z)
        if (run == 4) SUM_COLUMNS(4);
        else if (run == 2) SUM_COLUMNS(2);
        else SUM_COLUMNS(1);
    }
}
