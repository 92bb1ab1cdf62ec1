// A work-item's column, row and slice in a grid of `columns` x `rows` items a slice.
//
// On a GPU each group is a block of GROUP_WIDTH x GROUP_HEIGHT items. A slice's groups
// lie along the launch's first dimension, since the second may be limited to 65535, and
// the slices along the second. On a CPU a group is one item, and the launch is the grid
// itself: PoCL would compile again for a dimension past 65535.
INLINE int3 grid_place(int columns, int rows, GROUP_RANGE) {
    if (LANES > 1) return (int3)((int)GROUP_ID(0), (int)(GROUP_ID(1) % rows), (int)(GROUP_ID(1) / rows));
    const uint across = (columns + GROUP_WIDTH - 1) / GROUP_WIDTH;
    const uint group = GROUP_ID(0), item = get_local_id(0);
    return (int3)((int)(group % across * GROUP_WIDTH + item % GROUP_WIDTH),
                  (int)(group / across * GROUP_HEIGHT + item / GROUP_WIDTH), (int)GROUP_ID(1));
}

// The samples before slice z of an image.
#define SLICE(z, width, height) ((long)(z) * (width) * (height) * CHANNELS)

#define GRID_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_WIDTH * GROUP_HEIGHT, 1, 1)))

// For the body of a kernel. Such a function takes no restrict parameters: Oclgrind
// cannot run one that has been inlined with them.
#if LANES > 1
#define ONE_COPY OUTLINED
#else
#define ONE_COPY INLINE
#endif

#define SRC_SIZE SIZE_OF(SRC_FORMAT)
#define DST_SIZE SIZE_OF(DST_FORMAT)
#define COLOURS (CHANNELS - HAS_ALPHA)

INLINE void weight_by_alpha(real *pixels) { UNROLLED(c, COLOURS) pixels[c] *= pixels[CHANNELS - 1]; }

// Undoes that after a filter, as the stages' own arithmetic does.
INLINE void unweight(real *pixels) {
    const real alpha = pixels[CHANNELS - 1], reciprocal = 1.0f / fmax(alpha, 1e-30f);
    UNROLLED(c, COLOURS) pixels[c] = alpha > 1e-30f ? pixels[c] * reciprocal : (real)0.0f;
}

// A sample's 16-bit level: within 0..1, or among those of an int16.
INLINE uint level_of(float v, bool is_signed) {
    return is_signed ? bits_of_value(v, FORMAT_INT16) ^ 0x8000 : bits_of_value(v, FORMAT_UINT16);
}
