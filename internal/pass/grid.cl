// A work-item's column and row in a grid that is `columns` items wide.
//
// The launch is one-dimensional, since GPUs limit the second dimension to as
// few as 65535 groups. Each group is a block of GROUP_WIDTH x GROUP_HEIGHT
// items; on a CPU it is one item.
INLINE int2 grid_place(int columns) {
    const uint across = (columns + GROUP_WIDTH - 1) / GROUP_WIDTH;
    const uint group = get_group_id(0), item = get_local_id(0);
    return (int2)((int)(group % across * GROUP_WIDTH + item % GROUP_WIDTH),
                  (int)(group / across * GROUP_HEIGHT + item / GROUP_WIDTH));
}

#define GRID_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_WIDTH * GROUP_HEIGHT, 1, 1)))
#define HAS_ALPHA (CHANNELS % 2 == 0)
#define COLOURS (CHANNELS - HAS_ALPHA)

// Weighting colour by alpha and undoing it, for a pixel of floats or of reals.
#define WEIGHT_BY_ALPHA(pixel) UNROLLED(c, COLOURS) (pixel)[c] *= (pixel)[CHANNELS - 1]
#define UNWEIGHT(pixel, type) \
    UNROLLED(c, COLOURS) (pixel)[c] = (pixel)[CHANNELS - 1] > 1e-30f ? (pixel)[c] * (1.0f / (pixel)[CHANNELS - 1]) : (type)0.0f
