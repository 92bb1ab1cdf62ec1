// Erode or dilate over a disc, shaped for a GPU. PICK is the minimum or the maximum.
//
// A disc is a stack of horizontal chords (as in Urbach and Wilkinson's method), which grow
// longer towards its middle. So each row of the image is read once. A run around a sample
// grows outwards, and whenever it has the length of the chords that lie d rows from the
// centre, it goes into the results d rows above and d rows below:
//
//         . . . x . . .      run of 1 -> the results 3 rows above and below
//         . x x x x x .      run of 5 -> those 2 rows above and below, and those 1 row
//         . x x x x x .
//         x x x x x x x      run of 7 -> the result in this row
//
// That is about four comparisons for each pixel of the radius, where the area would take
// three times its square.
//
// A work-group walks down a strip, ROWS rows at a time, which it copies into local memory.
// A work-item owns one word of each row (words_gpu.cl), and keeps the unfinished results of
// its column in registers. Neighbouring work-items read neighbouring words of the tile.
//
// Registers hold the results of STEPS rows on each side. A larger disc takes several trips
// (IN_PARTS), from its top and bottom inwards. Each makes the chords from first_y + STEPS
// to first_y as if first_y were the centre, and hands two images on to the next:
//
//     longer  its longest runs, which reach first_x pixels on each side when the next starts
//     dst     its results; the next reads them as outer, and takes their extreme over STEPS
//             rows on each side, which moves those chords out to their places
//
// A ball is a stack of discs. Those dz slices before and after the centre are alike, so one
// disc serves the extreme of both slices, and is merged into the results so far.
//
// Parameters: STEPS, ROWS, GROUP, IN_PARTS, IS_BALL; REACH, the largest reach, which is how
// far a trip lengthens its runs at each end.

#define PITCH (GROUP + 2 * REACH * CHANNELS)
#define OPEN_ROWS (2 * STEPS + ROWS)

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void rank_filter(__global uchar *dst_bytes, __global const uchar *restrict src_bytes, __global const uchar *restrict outer_bytes,
                 __global uchar *longer_bytes, const int width, const int height, const uint groups_across, const int strip,
                 const int radius_squared, const int first_x, const int first_y, const int reach, const int dz,
                 const int has_outer, const int merges, GROUP_RANGE) {
    __local lanes tile[ROWS * PITCH];

    __global sample *dst = (__global sample *)dst_bytes;
    __global const sample *src = (__global const sample *)src_bytes;
    const int item = get_local_id(0), left = GROUP_ID(0) % groups_across * (GROUP * HALVES), own = left + item;
    const int top = GROUP_ID(0) / groups_across * strip, bottom = min(top + strip, height);
    const int z = GROUP_ID(1), slices = NUM_GROUPS(1), margin = reach * CHANNELS;
#define START(y, z) volume_row_start(y, z, width, height, slices)

    lanes results[OPEN_ROWS]; // from row y - STEPS on
    UNROLLED(n, OPEN_ROWS) results[n] = NEUTRAL;

    for (int y = top - STEPS; y < bottom + STEPS; y += ROWS) {
        lanes outer[ROWS], run[ROWS];
        UNROLLED(row, ROWS) outer[row] = run[row] = NEUTRAL;
        if (IN_PARTS && has_outer)
            UNROLLED(row, ROWS) outer[row] = read_halves((__global const sample *)outer_bytes, START(y + row, z), own, width);

#pragma unroll 1
        for (int n = item; n < GROUP + 2 * margin; n += GROUP) {
            lanes keys[ROWS];
            UNROLLED(row, ROWS) keys[row] = read_halves(src, START(y + row, z - dz), left - margin + n, width);
            if (IS_BALL && dz > 0)
                UNROLLED(row, ROWS) keys[row] = PICK(keys[row], read_halves(src, START(y + row, z + dz), left - margin + n, width));
            UNROLLED(row, ROWS) tile[row * PITCH + n] = keys[row];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        __local const lanes *before = tile + margin + item, *after = before;
        int x = first_x;
        UNROLLED(step, STEPS + 1) {
            const int d = STEPS - step, room = radius_squared - (first_y + d) * (first_y + d);
#pragma unroll 1
            for (; x * x <= room; x++, before -= CHANNELS, after += CHANNELS)
                UNROLLED(row, ROWS) run[row] = PICK(PICK(run[row], before[row * PITCH]), after[row * PITCH]);
            UNROLLED(row, ROWS) {
                const lanes chord = IN_PARTS ? PICK(run[row], outer[row]) : run[row];
                results[STEPS + row - d] = PICK(results[STEPS + row - d], chord);
                results[STEPS + row + d] = PICK(results[STEPS + row + d], chord);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        const int done = y - STEPS;
        if (IS_BALL && merges)
            UNROLLED(row, ROWS)
                if (done + row >= top && done + row < bottom)
                    results[row] = PICK(results[row], read_own_halves(dst, START(done + row, z), own, width));
        UNROLLED(row, ROWS) {
            if (done + row >= top && done + row < bottom) write_halves(dst, START(done + row, z), own, width, results[row]);
            if (IN_PARTS && first_y > 0 && y + row >= top && y + row < bottom)
                write_halves((__global sample *)longer_bytes, START(y + row, z), own, width, run[row]);
        }
        UNROLLED(n, OPEN_ROWS) results[n] = n < 2 * STEPS ? results[(n + ROWS) % OPEN_ROWS] : NEUTRAL;
    }
}
