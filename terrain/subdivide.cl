// Midpoint displacement, by the diamond-square or the triangle-edge rule, with many
// levels fused into one launch by overlapped tiling. The package's documentation
// states the rules.
//
// A launch computes a window of one level's grid from a coarser level, or from the
// seed alone. The levels between never reach global memory, so each point is written
// once. Maps up to n = 11 take one launch. Larger ones first store a coarser level.
//
// A work-group owns a tile of TILE_COLS × TILE_ROWS points. A tile depends only
// on the squares under it and a thin halo, at every level, so the group works
// down from a few coarse points, back and forth between two arrays, and then
// copies the tile out row by row. Neighbouring groups repeat each other's halos
// rather than wait: a point's draw depends on nothing but its position.
//
// A square gives four points of the next level:
//
//     corner   top edge       The top edge needs the centre above, and the
//     left     centre         left edge the centre to the left.
//
// A work-item owns LANES columns of squares, RUN squares deep. Walking down, it
// keeps the centre above, and it computes the one to the left again: that is
// cheaper than another barrier. Neighbouring work-items take neighbouring columns.
//
// The GPU schedule has GROUP_SIZE work-items with one lane each, and its arrays
// in local memory. The CPU schedule has one work-item with 16 lanes, private
// arrays that stay in the cache, and no barriers.

#if LANES == 1
#define SPACE local
#define WORK_ITEM ((int)get_local_id(0))
#define SYNCHRONISE() barrier(CLK_LOCAL_MEM_FENCE)
#define SLACK 0
#else
#define SPACE private
#define WORK_ITEM 0
#define SYNCHRONISE()
#define SLACK 48 // for the lanes past a row's end, whose results are never used
#endif

// One array holds the tile and every second level before it; one, the others.
#define FINE_PITCH (TILE_COLS + SLACK)
#define COARSE_PITCH (TILE_COLS / 2 + 4 + SLACK)
#define COARSE_ROWS (TILE_ROWS / 2 + 4)

// The squares that must be split at some level, in the coordinates of the level before.
typedef struct {
    long left, top;
    int across, down;
} squares;

// The squares for the tile at (x, y), which is across squares wide, depth levels
// before its own. Each step back adds a square on each side, and then halves.
INLINE squares squares_for(long x, long y, int across, int depth) {
    const int halo = (1 << depth) - 1;
    squares s;
    s.left = ((x >> 1) - halo) >> depth;
    s.top = ((y >> 1) - halo) >> depth;
    s.across = (int)((((x >> 1) + across - 1 + halo) >> depth) - s.left) + 1;
    s.down = (int)((((y >> 1) + TILE_ROWS / 2 - 1 + halo) >> depth) - s.top) + 1;
    return s;
}

INLINE void store_in_turns(SPACE float *at, real even, real odd) {
#if LANES == 1
    *(SPACE float2 *)at = (float2)(even, odd);
#else
    STORE(SPACE, at, (real)(even.s0, odd.s0, even.s1, odd.s1, even.s2, odd.s2, even.s3, odd.s3,
                            even.s4, odd.s4, even.s5, odd.s5, even.s6, odd.s6, even.s7, odd.s7));
    STORE(SPACE, at + 16, (real)(even.s8, odd.s8, even.s9, odd.s9, even.sa, odd.sa, even.sb, odd.sb,
                                 even.sc, odd.sc, even.sd, odd.sd, even.se, odd.se, even.sf, odd.sf));
#endif
}

// Splits count squares, from the one whose corner is at from, and becomes (x, y).
INLINE void split_column(level l, SPACE float *to, int to_pitch, SPACE const float *from, int from_pitch, word x, uint y, int count) {
    real top_beside = LOAD(SPACE, from - 1), top_left = LOAD(SPACE, from), top_right = LOAD(SPACE, from + 1);
    real above = centre_of(l, LOAD(SPACE, from - from_pitch), LOAD(SPACE, from - from_pitch + 1), top_left, top_right, x + 1u, y - 1u);
    for (int i = 0; i < count; i++, y += 2, to += 2 * to_pitch) {
        from += from_pitch;
        const real bottom_beside = LOAD(SPACE, from - 1), bottom_left = LOAD(SPACE, from), bottom_right = LOAD(SPACE, from + 1);
        const real centre = centre_of(l, top_left, top_right, bottom_left, bottom_right, x + 1u, y + 1u);
        const real top = displace(edge_mean(l, top_left, top_right, above, centre, (word)(y)), draw(l, x + 1u, y), l.edge_step);
        store_in_turns(to, top_left, top);
        const real beside = centre_of(l, top_beside, top_left, bottom_beside, bottom_left, x - 1u, y + 1u);
        const real left = displace(edge_mean(l, top_left, bottom_left, beside, centre, x), draw(l, x, y + 1u), l.edge_step);
        store_in_turns(to + to_pitch, left, centre);
        above = centre, top_beside = bottom_beside, top_left = bottom_left, top_right = bottom_right;
    }
}

// Splits the squares. The points of from are those of the level before, which
// start one or two columns and rows ahead of the first square.
INLINE void split(level l, squares s, SPACE float *to, int to_pitch, SPACE const float *from, int from_pitch, int run) {
    from += (2 - (int)(s.top & 1)) * from_pitch + 2 - (int)(s.left & 1);
    const uint columns = (s.across + LANES - 1) / LANES, runs = (s.down + run - 1) / run;
    for (uint task = WORK_ITEM; task < columns * runs; task += GROUP_SIZE) {
        const int i = task % columns * LANES, j = task / columns * run;
        const uint x = 2 * ((uint)s.left + i), y = 2 * ((uint)s.top + j);
        const int count = s.down % run == 0 ? run : min(run, s.down - j);
        // Few columns touch the rim, and the others get a form without its tests.
        const bool near_rim = ((x - 1) & l.rim_mask) + 2 * LANES > l.rim_mask || ((y - 1) & l.rim_mask) + 2 * count > l.rim_mask;
        level inland = l;
        inland.has_rim = 0;
        SPACE float *first = to + 2 * (j * to_pitch + i);
        if (!TRIANGLE_EDGE && l.has_rim && near_rim)
            split_column(l, first, to_pitch, from + j * from_pitch + i, from_pitch, x + 2u * LANE_NUMBERS, y, count);
        else
            split_column(inland, first, to_pitch, from + j * from_pitch + i, from_pitch, x + 2u * LANE_NUMBERS, y, count);
    }
}

// Copies the part of the tile that lies in dst. The tile's corner is at (x, y) of dst.
INLINE void copy_out(global float *dst, int width, int height, int x, int y, SPACE const float *tile) {
    const int first_row = max(-y, 0), end_row = min(height - y, TILE_ROWS);
    const int first_col = max(-x, 0), end_col = min(width - x, TILE_COLS);
#if LANES == 1
    const int across = min(GROUP_SIZE, TILE_COLS), down = GROUP_SIZE / across;
    for (int i = first_col + WORK_ITEM % across; i < end_col; i += across) {
        int j = first_row + WORK_ITEM / across;
        for (global float *at = dst + (long)(y + j) * width + (x + i); j < end_row; j += down, at += down * width)
            *at = tile[j * FINE_PITCH + i];
    }
#else
    for (int j = first_row; j < end_row; j++) {
        global float *at = dst + (long)(y + j) * width + (x + first_col);
        int i = first_col;
        for (; i + LANES <= end_col; i += LANES, at += LANES) STORE(global, at, LOAD(SPACE, tile + j * FINE_PITCH + i));
        for (; i < end_col; i++) *at++ = tile[j * FINE_PITCH + i];
    }
#endif
}

// dst is the window at (left, top) of dst_level. Unless src_level is 0, src is
// the window of that level which dst depends on. step belongs to src_level.
kernel void subdivide(global float *dst, int dst_level, long left, long top, int width, int height,
                      global const float *src, int src_level, long src_left, long src_top, int src_width, int src_height,
                      ulong key, int topology, float step, float decay, float diagonal,
                      int has_corners, float top_left, float top_right, float bottom_left, float bottom_right, GROUP_RANGE) {
    SPACE float fine[TILE_ROWS * FINE_PITCH] __attribute__((aligned(64)));
    SPACE float coarse[COARSE_ROWS * COARSE_PITCH] __attribute__((aligned(64)));
    // Tiles start at even coordinates, so that they hold whole squares.
    const long x = (left & ~1L) + (long)GROUP_ID(0) * TILE_COLS, y = (top & ~1L) + (long)GROUP_ID(1) * TILE_ROWS;
    // The CPU's tiles are too wide to compute what overhangs dst.
    const int tile_across = LANES == 1 ? TILE_COLS / 2 : min((int)(left + width - x + 1), TILE_COLS) / 2;

    int depth = dst_level - src_level;
    SPACE float *points = depth & 1 ? coarse : fine;
    int pitch = depth & 1 ? COARSE_PITCH : FINE_PITCH;
    squares s = squares_for(x, y, tile_across, depth);
    if (src_level > 0) {
        // Where the tile overhangs dst, any heights will do.
        const int src_x = (int)(2 * s.left - src_left), src_y = (int)(2 * s.top - src_top);
        for (uint task = WORK_ITEM, across = 2 * s.across; task < across * 2 * s.down; task += GROUP_SIZE) {
            const int i = task % across, j = task / across;
            points[j * pitch + i] = src[clamp(src_y + j, 0, src_height - 1) * src_width + clamp(src_x + i, 0, src_width - 1)];
        }
    } else {
        const level l = level_of(0, key, topology, step, diagonal);
        for (uint task = WORK_ITEM, columns = (2 * s.across + LANES - 1) / LANES; task < columns * 2 * s.down; task += GROUP_SIZE) {
            const uint i = task % columns * LANES, j = task / columns;
            const word column = 2 * (uint)s.left + i + LANE_NUMBERS;
            const real given = (column & 1u) == 0u ? (real)(j & 1 ? bottom_left : top_left) : (real)(j & 1 ? bottom_right : top_right);
            const real drawn = displace((real)(0.0f), draw(l, column, 2 * (uint)s.top + j), step);
            STORE(SPACE, points + j * pitch + i, has_corners ? given : drawn);
        }
    }
    SYNCHRONISE();

    for (depth--; depth > 0; depth--) {
        SPACE float *next = depth & 1 ? coarse : fine;
        const int next_pitch = depth & 1 ? COARSE_PITCH : FINE_PITCH;
        step *= decay;
        split(level_of(dst_level - depth, key, topology, step, diagonal), squares_for(x, y, tile_across, depth), next, next_pitch, points, pitch, COARSE_RUN);
        points = next, pitch = next_pitch;
        SYNCHRONISE();
    }
    // The last level is three quarters of the work, and on a GPU its sizes are constants.
    s.left = x >> 1, s.top = y >> 1, s.across = tile_across, s.down = TILE_ROWS / 2;
    split(level_of(dst_level, key, topology, step * decay, diagonal), s, fine, FINE_PITCH, coarse, COARSE_PITCH, RUN);
    SYNCHRONISE();
    copy_out(dst, width, height, (int)(x - left), (int)(y - top), fine);
}
