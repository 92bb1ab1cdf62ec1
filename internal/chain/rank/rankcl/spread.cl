// Lengthens the windows of an erode or a dilate along one axis. The source has the extremes
// of windows with some side, and several such windows, side by side, cover a longer one:
//
//     |<-- side -->|<-- side -->|
//                         |<-- side -->|      the last may overlap
//           |<- reach ->|<- reach ->|         from the first centre to the last
//
// So a side grows sevenfold for seven reads, and the cost is the logarithm of the size.
// Under every border rule but wrap, a centre outside the image moves to the edge: the
// window there has all that the rule brings in, zeros too.
//
// A work-group owns ROWS rows of a block of samples. On a GPU a work-item has one word in
// each of them, and on a CPU the one work-item goes row by row. The cache serves the
// repeated reads. (along_x, along_y) is the axis.

#define PARAMETERS                                                                                    \
    __global uchar *restrict dst_bytes, __global const uchar *restrict src_bytes, const int width,    \
    const int height, const uint groups_across, const int along_x, const int along_y, const int reach, \
    const int side, GROUP_RANGE

#ifdef GROUP

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void rank_filter(PARAMETERS) {
    const long slice = (long)GROUP_ID(1) * height * (width * CHANNELS);
    __global sample *dst = (__global sample *)dst_bytes + slice;
    __global const sample *src = (__global const sample *)src_bytes + slice;
    const int own = GROUP_ID(0) % groups_across * (GROUP * HALVES) + get_local_id(0);
    const int top = GROUP_ID(0) / groups_across * ROWS;

    lanes extreme[ROWS];
    UNROLLED(row, ROWS) extreme[row] = NEUTRAL;
    for (int step = -reach; step < reach + side; step += side) {
        const int offset = min(step, reach), i = own + offset * along_x * CHANNELS;
        UNROLLED(row, ROWS)
            extreme[row] = PICK(extreme[row], read_halves(src, row_start(top + row + offset * along_y, width, height), i, width));
    }
    UNROLLED(row, ROWS)
        if (top + row < height) write_halves(dst, row_start(top + row, width, height), own, width, extreme[row]);
}

#else

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) ALREADY_VECTORS
void rank_filter(PARAMETERS) {
    __local sample extreme[BLOCK] __attribute__((aligned(64))), other[BLOCK] __attribute__((aligned(64)));

    const long slice = (long)GROUP_ID(1) * height * (width * CHANNELS);
    __global sample *dst = (__global sample *)dst_bytes + slice;
    __global const sample *src = (__global const sample *)src_bytes + slice;
    const int left = GROUP_ID(0) % groups_across * BLOCK, count = min(width * CHANNELS - left, BLOCK);
    const int top = GROUP_ID(0) / groups_across * ROWS;

    for (int y = top; y < min(top + ROWS, height); y++) {
        for (int step = -reach; step < reach + side; step += side) {
            const int offset = min(step, reach), i = left + offset * along_x * CHANNELS;
            copy_row(step == -reach ? extreme : other, src, row_start(y + offset * along_y, width, height), i, i + count, width);
            if (step > -reach) merge_rows(extreme, other, count);
        }
        write_row(dst + row_start(y, width, height) + left, extreme, count);
    }
}

#endif
