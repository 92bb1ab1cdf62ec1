// Erode or dilate over a disc, shaped for a CPU. chords_gpu.cl explains the method and
// the arguments.
//
// A work-item, alone in its group, walks down a strip that is BLOCK samples wide. Its
// unfinished rows of results form a ring, which stays in the cache. The runs grow in
// registers, eight vectors at a time, and a neighbour is an unaligned load.
//
// Parameters: STEPS, REACH, IN_PARTS, IS_BALL; BLOCK, a multiple of eight vectors.

#define VECTORS 8
#define RING_ROWS (2 * STEPS + 1)
#define LINE (BLOCK + 2 * REACH * CHANNELS + LANES)
#define ALIGNED __attribute__((aligned(64)))

INLINE void merge_vector(__local sample *keys, const lanes other) { STORE(__local, keys, PICK(LOAD(__local, keys), other)); }

INLINE void clear_row(__local sample *keys, const int count) {
    for (long i = 0; i < count; i += LANES) STORE(__local, keys + i, (lanes)((sample)NEUTRAL));
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) ALREADY_VECTORS
void rank_filter(__global uchar *dst_bytes, __global const uchar *restrict src_bytes, __global const uchar *restrict outer_bytes,
                 __global uchar *longer_bytes, const int width, const int height, const uint groups_across, const int strip,
                 const int radius_squared, const int first_x, const int first_y, const int reach, const int dz,
                 const int has_outer, const int merges, GROUP_RANGE) {
    __local sample ring[RING_ROWS * BLOCK] ALIGNED, outer[BLOCK] ALIGNED, line[LINE] ALIGNED, spare[LINE] ALIGNED;

    __global sample *dst = (__global sample *)dst_bytes;
    __global const sample *src = (__global const sample *)src_bytes;
    const int left = GROUP_ID(0) % groups_across * BLOCK, count = min(width * CHANNELS - left, BLOCK), right = left + count;
    const int top = GROUP_ID(0) / groups_across * strip, bottom = min(top + strip, height);
    const int z = GROUP_ID(1), slices = NUM_GROUPS(1), margin = reach * CHANNELS;
#define START(y, z) volume_row_start(y, z, width, height, slices)

    clear_row(ring, RING_ROWS * BLOCK);
    clear_row(outer, BLOCK);
    // Row y has the place centre in the ring.
    for (int y = top - STEPS, centre = 0; y < bottom + STEPS; y++, centre = (centre + 1) % RING_ROWS) {
        // The next rows are far away in memory, where the CPU would not look ahead by itself.
        for (int i = left - margin; i < right + margin; i += 512 / BITS) PREFETCH(src + START(y + 2, z - dz) + i);
        for (int i = left; i < right; i += 512 / BITS) PREFETCH(dst + START(y + 2 - STEPS, z) + i);

        copy_row(line, src, START(y, z - dz), left - margin, right + margin, width);
        if (IS_BALL && dz > 0) {
            copy_row(spare, src, START(y, z + dz), left - margin, right + margin, width);
            merge_rows(line, spare, count + 2 * margin);
        }
        if (IN_PARTS && has_outer) copy_row(outer, (__global const sample *)outer_bytes, START(y, z), left, right, width);

        const int nearest = max(max(top - y, y - bottom + 1), 0); // of the strip's rows
        for (long i = 0; i < count; i += VECTORS * LANES) {
            lanes run[VECTORS];
            UNROLLED(v, VECTORS) run[v] = (lanes)((sample)NEUTRAL);
            __local const sample *before = line + margin + i, *after = before;
            PLAIN_LOOP
            for (int d = STEPS, x = first_x; d >= nearest; d--) {
                const int room = radius_squared - (first_y + d) * (first_y + d);
                if (room < 0) continue;
                PLAIN_LOOP
                for (; x * x <= room; x++, before -= CHANNELS, after += CHANNELS)
                    UNROLLED(v, VECTORS) run[v] = PICK(run[v], PICK(LOAD(__local, before + v * LANES), LOAD(__local, after + v * LANES)));
                __local sample *above = ring + (centre - d + (centre < d ? RING_ROWS : 0)) * BLOCK + i;
                __local sample *below = ring + (centre + d - (centre + d < RING_ROWS ? 0 : RING_ROWS)) * BLOCK + i;
                UNROLLED(v, VECTORS) {
                    const lanes chord = IN_PARTS ? PICK(run[v], LOAD(__local, outer + i + v * LANES)) : run[v];
                    merge_vector(above + v * LANES, chord);
                    merge_vector(below + v * LANES, chord);
                }
            }
            if (IN_PARTS) UNROLLED(v, VECTORS) STORE(__local, spare + i + v * LANES, run[v]);
        }
        if (IN_PARTS && first_y > 0 && nearest == 0) write_row((__global sample *)longer_bytes + START(y, z) + left, spare, count);

        __local sample *done = ring + (centre + STEPS + 1) % RING_ROWS * BLOCK;
        if (y - STEPS >= top) {
            if (IS_BALL && merges) {
                copy_row(spare, dst, START(y - STEPS, z), left, right, width);
                merge_rows(done, spare, count);
            }
            write_row(dst + START(y - STEPS, z) + left, done, count);
        }
        clear_row(done, count);
    }
}
