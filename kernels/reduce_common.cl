// How the reductions, the scan and the histogram load an array of ELEMENT, which has
// ELEMENT_BYTES bytes. All three do little arithmetic, so these loads set their speed.
//
// On a GPU a work-group takes a tile of the array, and a work-item a few 16-byte vectors
// of that tile, placed so that the group's loads coalesce. On a CPU a work-item takes
// one contiguous stretch, which the prefetcher can follow.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if defined(__ENDIAN_LITTLE__) || defined(__LITTLE_ENDIAN__)
#define LOW_BYTE_FIRST 1
#else
#define LOW_BYTE_FIRST 0
#endif

typedef ELEMENT element;

// A work-group of any shape is treated as one row.
INLINE int item_in_group(void) { return get_local_id(1) * get_local_size(0) + get_local_id(0); }

#ifdef GROUP_WIDTH
// The GPU schedules work in tiles of VECTORS rows. A row has a 16-byte vector for
// each work-item, so neighbours read neighbouring addresses, and a work-item asks
// for its whole column before it uses any of it.
//
//              item 0   item 1   item 2   ...
//     row 0    a b c d  e f g h  i j k l
//     row 1    ...
#define GROUP_SIZE (GROUP_WIDTH * GROUP_HEIGHT)
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_WIDTH, GROUP_HEIGHT, 1)))
#define LANES (16 / ELEMENT_BYTES)
#define COLUMN (VECTORS * LANES)
#define TILE (GROUP_SIZE * COLUMN)

#if ELEMENT_BYTES == 1
// Bytes travel in words, or compilers would split their vectors.
typedef uint4 vector;
#define BYTE_SHIFT(k) (LOW_BYTE_FIRST ? (k) % 4 * 8 : 24 - (k) % 4 * 8)
INLINE void unpack(element *lanes, vector v) {
    const uint words[4] = {v.x, v.y, v.z, v.w};
    UNROLLED(k, LANES) lanes[k] = words[k / 4] >> BYTE_SHIFT(k);
}
INLINE vector pack(const element *lanes) {
    uint words[4] = {0};
    UNROLLED(k, LANES) words[k / 4] |= (uint)lanes[k] << BYTE_SHIFT(k);
    return (vector)(words[0], words[1], words[2], words[3]);
}
#elif ELEMENT_BYTES == 4
typedef JOIN(ELEMENT, 4) vector;
INLINE void unpack(element *lanes, vector v) { lanes[0] = v.x, lanes[1] = v.y, lanes[2] = v.z, lanes[3] = v.w; }
INLINE vector pack(const element *lanes) { return (vector)(lanes[0], lanes[1], lanes[2], lanes[3]); }
#else
typedef JOIN(ELEMENT, 2) vector;
INLINE void unpack(element *lanes, vector v) { lanes[0] = v.x, lanes[1] = v.y; }
INLINE vector pack(const element *lanes) { return (vector)(lanes[0], lanes[1]); }
#endif

// Where in the tile the k-th element of a work-item's column lies.
INLINE int place_in_tile(int item, int k) { return (k / LANES * GROUP_SIZE + item) * LANES + k % LANES; }

// Whether a tile, with so many elements left from its start on, is all vectors.
// Only memory borrowed from the host can be off a vector boundary.
INLINE bool is_whole(global const element *tile, long left) { return left >= TILE && (size_t)tile % 16 == 0; }

INLINE void read_vectors(element *column, global const element *tile, int item) {
    UNROLLED(row, VECTORS) unpack(column + row * LANES, ((global const vector *)tile)[row * GROUP_SIZE + item]);
}

// Reads a column of any tile. Places past the array's end get the padding.
INLINE void read_column(element *column, global const element *tile, long left, int item, element padding) {
    if (is_whole(tile, left)) {
        read_vectors(column, tile, item);
    } else {
        const int length = min(left, (long)TILE);
        UNROLLED(k, COLUMN) column[k] = place_in_tile(item, k) < length ? tile[place_in_tile(item, k)] : padding;
    }
}

#else
// The CPU schedules give each work-item a stretch of the array.
INLINE long item_number(uint group) {
    return (long)group * get_local_size(0) * get_local_size(1) + item_in_group();
}

typedef JOIN(ELEMENT, 16) element16;
#endif
