// Contrast-limited adaptive histogram equalisation, in three launches. clahe.go in package
// local has the same arithmetic in Go.
//
//     count_tiles   a work-group counts some rows of one tile, and adds that to the tile's histogram
//     make_tables   a work-group clips one histogram, and sums it into the tile's table
//     blend_tables  a work-item owns a run of a row, and blends each pixel's entries in four tables
//
// The tables are stored in pairs, each tile's entry beside that of the tile to its right. One load then
// gets both, which halves the gathering that takes most of a CPU's time.

#define ITEMS (GROUP_WIDTH * GROUP_HEIGHT)
#define TOP (BINS - 1.0f)

INLINE integer nearest_level(real v) { return as_integer(fma(fmin(fmax(v, 0.0f), 1.0f), (real)TOP, (real)0x1p23f)) - 0x4b000000; }

// A sample's level, or BINS if it has no data.
INLINE uint level_at(global const uchar *row, int x) {
    if (SRC_FORMAT != FORMAT_FLOAT32) return read_bits(row, x, SRC_SIZE);
    const float v = ((global const float *)row)[x];
    return v == v ? bits_of_value(v, BINS == 256 ? FORMAT_UINT8 : FORMAT_UINT16) : BINS;
}

// The last tiles reach past the image, which is reflected to fill them.
INLINE int reflected(int i, int n) {
    if (i >= n) i %= max(2 * n - 2, 1);
    return i < n ? i : 2 * n - 2 - i;
}

// 256 counters fit in local memory. A CPU has four sets, so that a run of one level does not wait on one counter.
#define SETS (LANES > 1 ? 4 : 1)
#define OWN_BINS (BINS == 256 ? BINS + 1 : 1)

INLINE void count_one(global uint *counts, local uint *own, uint level) {
    if (BINS > 256 && level < BINS) atomic_inc(counts + level);
    else if (BINS == 256 && ITEMS > 1) atomic_inc(own + level);
    else if (BINS == 256) own[level]++;
}

// A tile is counted in blocks, of `block` pixels across and down.
GRID_KERNEL void count_tiles(global uint *counts, global const uchar *restrict src, int width, int height,
                             int tiles, int2 tile, int2 block, GROUP_RANGE)
{
    local uint own[SETS * OWN_BINS];
    const int item = get_local_id(0), across = (tile.x + block.x - 1) / block.x;
    const int2 corner = (int2)((int)GROUP_ID(1) % tiles, (int)GROUP_ID(1) / tiles) * tile;
    const int2 from = corner + (int2)((int)GROUP_ID(0) % across, (int)GROUP_ID(0) / across) * block, to = min(from + block, corner + tile);
    counts += (size_t)GROUP_ID(1) * BINS;
    for (int k = item; k < SETS * OWN_BINS; k += ITEMS) own[k] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int y = from.y + item / GROUP_WIDTH; y < to.y; y += GROUP_HEIGHT) {
        global const uchar *row = src + (long)reflected(y, height) * width * SRC_SIZE;
        int x = from.x + item % GROUP_WIDTH;
        for (; x + 3 * GROUP_WIDTH < min(to.x, width); x += 4 * GROUP_WIDTH) {
            uint levels[4];
            UNROLLED(k, 4) levels[k] = level_at(row, x + k * GROUP_WIDTH);
            UNROLLED(k, 4) count_one(counts, own + k % SETS * OWN_BINS, levels[k]);
        }
        for (; x < to.x; x += GROUP_WIDTH) count_one(counts, own, level_at(row, reflected(x, width)));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (BINS == 256) for (int level = item; level < BINS; level += ITEMS) {
        uint count = 0;
        UNROLLED(k, SETS) count += own[k * OWN_BINS + level];
        if (count > 0) atomic_add(counts + level, count);
    }
}

INLINE uint sum_of(local const uint *sums, int count) {
    uint sum = 0;
    for (int k = 0; k < count; k++) sum += sums[k];
    return sum;
}

// Each work-item owns a stretch of the levels. No bin keeps more than `share` / 2^32 of the tile's pixels.
GRID_KERNEL void make_tables(global uint *restrict pairs, global const uint *restrict counts, int tiles, ulong share, GROUP_RANGE) {
    local uint counted[ITEMS], kept[ITEMS];
    const int item = get_local_id(0), first = item * (BINS / ITEMS), end = first + BINS / ITEMS;
    const int across = GROUP_ID(0) % tiles, down = GROUP_ID(0) / tiles;
    counts += (size_t)GROUP_ID(0) * BINS;
    uint sum = 0;
    for (int level = first; level < end; level++) sum += counts[level];
    counted[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint area = sum_of(counted, ITEMS), limit = max((uint)(area * share >> 32), 1u);
    sum = 0;
    for (int level = first; level < end; level++) sum += min(counts[level], limit);
    kept[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    // What was clipped goes evenly to all the bins, and the rest to bins that are `step` apart.
    const uint clipped = area - sum_of(kept, ITEMS), each = clipped / BINS, rest = clipped % BINS, step = BINS / max(rest, 1u);
    global ushort *halves = (global ushort *)(pairs + (size_t)(down * (tiles + 1) + across) * BINS);
    sum = sum_of(kept, item) + first * each;
    for (int level = first; level < end; level++) {
        sum += min(counts[level], limit) + each;
        const ulong scaled = (ulong)(sum + min(level / step + 1, rest)) * (BINS - 1), whole = scaled / max(area, 1u);
        const ushort entry = area == 0 ? level : whole + (2 * (scaled - whole * area) + whole % 2 > area); // a tie goes to the even one
        halves[2 * level + 1] = halves[2 * (BINS + level)] = entry;
        if (across == 0) halves[2 * level] = entry;
        if (across == tiles - 1) halves[2 * (BINS + level) + 1] = entry;
    }
}

#if LANES > 1
#define LANE_NUMBERS (real)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define TO_REAL(v) CONVERT16(float, v)
#define TO_INTEGER(v) CONVERT16(int, v)
#define ENTRIES(t, i) (integer)(t[i.s0], t[i.s1], t[i.s2], t[i.s3], t[i.s4], t[i.s5], t[i.s6], t[i.s7], \
                                t[i.s8], t[i.s9], t[i.sa], t[i.sb], t[i.sc], t[i.sd], t[i.se], t[i.sf])
#else
#define LANE_NUMBERS 0.0f
#define TO_REAL(v) (float)(v)
#define TO_INTEGER(v) (int)(v)
#define ENTRIES(t, i) t[i]
#endif

INLINE real blend_pair(integer pair, real part) {
    const real left = TO_REAL(pair & 0xffff), right = TO_REAL(pair >> 16 & 0xffff);
    return fma(part, right - left, left);
}

// `scale` is tiles for each pixel. Between the centres of the tiles k - 1 and k, a place is k and a fraction.
ONE_COPY void blend_run(global uchar *dst_bytes, global const uchar *src_bytes, global const int *pairs,
                        int width, int height, int tiles, float2 scale, int left, int y)
{
    const raster src = raster_of(src_bytes, width, height, 1, SRC_FORMAT), dst = raster_of(dst_bytes, width, height, 1, DST_FORMAT);
    const float down = fma((float)y, scale.y, 0.5f);
    global const int *upper = pairs + (size_t)clamp((int)down - 1, 0, tiles - 1) * (tiles + 1) * BINS;
    global const int *lower = pairs + (size_t)min((int)down, tiles - 1) * (tiles + 1) * BINS;
    ROLLED for (int k = 0; k < RUN; k++) {
        const int x = left + k * GROUP_WIDTH * LANES;
        if (x >= width) return;
        real v;
        load_pixels(&v, src, x, y);
        const real across = fma((float)x + LANE_NUMBERS, (real)scale.x, (real)0.5f), part = across - TO_REAL(TO_INTEGER(across));
        const integer entry = min(TO_INTEGER(across), (integer)tiles) * BINS + nearest_level(v);
        const real above = blend_pair(ENTRIES(upper, entry), part), below = blend_pair(ENTRIES(lower, entry), part);
        v = fma((real)(down - (int)down), below - above, above) * (1.0f / TOP);
        store_pixels(&v, dst, x, y);
    }
}

GRID_KERNEL void blend_tables(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes, global const uint *restrict pairs,
                              int width, int height, int tiles, float2 scale, int columns, GROUP_RANGE)
{
    const int3 place = grid_place(columns, height, group_range);
    const int left = (place.x / GROUP_WIDTH * GROUP_WIDTH * RUN + place.x % GROUP_WIDTH) * LANES;
    if (place.y < height) blend_run(dst_bytes, src_bytes, (global const int *)pairs, width, height, tiles, scale, left, place.y);
}
