// Copies what a view shows of an image: a crop, a pad or a flip. It converts nothing, so
// it is as fast as memory, and every sample keeps its bits.
//
// On a GPU a work-item owns 16 aligned bytes of each of ROWS rows of the output, wherever
// the pixels begin, so a warp's stores fill whole lines. It reads the aligned 16-byte words
// around their source, and shifts those into place in registers. A mirrored row takes
// whole pixels, reverses them, and shifts again. On a CPU a work-item owns a stretch of a row.

#define PIXEL (CHANNELS * SRC_SIZE)

typedef struct {
    raster src;
    int left, row; // the source's place for the row's first pixel
    uint4 fill;
} view_row;

// Writes one sample of a row, whatever lies outside the source.
INLINE void move_sample(global uchar *row, view_row v, int x, int c) {
    int2 at = (int2)(MIRRORS ? v.left - x : v.left + x, v.row);
    uint bits = 0;
    if (!FILLS) at = (int2)(border_index(at.x, v.src.width), border_index(at.y, v.src.height));
    if ((uint)at.x < (uint)v.src.width && (uint)at.y < (uint)v.src.height) bits = read_bits(pixel_address(v.src, at.x, at.y), c, SRC_SIZE);
    else if (FILLS) bits = bits_of_value(as_float(c == 0 ? v.fill.x : c == 1 ? v.fill.y : c == 2 ? v.fill.z : v.fill.w), SRC_FORMAT);
    write_bits(row + (long)x * PIXEL, c, SRC_SIZE, bits);
}

#if LANES == 1
// The pixels that 16 bytes can touch, and the bytes that are read for them.
#define TOUCHED (16 % PIXEL == 0 ? 16 / PIXEL : (15 + 2 * PIXEL - SRC_SIZE) / PIXEL)
#define WANTED (MIRRORS ? TOUCHED * PIXEL : 16)
#define MIRRORED(byte) ((TOUCHED - 1 - (byte) / PIXEL % TOUCHED) * PIXEL + (byte) % PIXEL)
#define READS ((WANTED + 30) / 16)

// As a call, this has both words read first. A compiler might else choose between their
// addresses, which would take the array out of the registers.
INLINE uint either(uint first, uint second, bool takes_second) { return takes_second ? second : first; }

// Drops fewer than 16 bytes from the start of count words. Registers cannot be picked by a
// variable, so they move by two words, by one, and then by bytes.
INLINE void drop_bytes(uint *words, int count, uint bytes) {
    UNROLLED(k, count - 2) words[k] = either(words[k], words[k + 2], bytes & 8);
    UNROLLED(k, count - 1) words[k] = either(words[k], words[k + 1], bytes & 4);
    if (PIXEL % 4 != 0) UNROLLED(k, count - 1) words[k] = bytes_from(words[k], words[k + 1], bytes % 4);
}

// The 16 bytes of the output, of which the first is that byte of its pixel.
INLINE uint4 arranged(uint *words, uint skipped, uint byte) {
    drop_bytes(words, 4 * READS, skipped);
    if (!MIRRORS) return (uint4)(words[0], words[1], words[2], words[3]);
    uint reversed[8] = {0};
    UNROLLED(k, (WANTED + 3) / 4) {
        const int4 at = (int4)(MIRRORED(4 * k), MIRRORED(4 * k + 1), MIRRORED(4 * k + 2), MIRRORED(4 * k + 3));
        reversed[k] = PIXEL % 4 == 0 ? words[at.x / 4] : picked_bytes(words, at);
    }
    if (16 % PIXEL != 0) drop_bytes(reversed, 8, byte & (PIXEL == 3 ? 3 : PIXEL == 6 ? 6 : 12));
    return (uint4)(reversed[0], reversed[1], reversed[2], reversed[3]);
}

INLINE void move_block(raster dst, view_row v, int step_y, int column, int top) {
    const long row_bytes = (long)dst.width * PIXEL, src_bytes = (long)v.src.width * v.src.height * PIXEL;
    uint words[ROWS][4 * READS], skipped[ROWS], byte[ROWS];
    long start[ROWS];
    bool is_read[ROWS];
    // All the loads are under way before any is waited for.
    UNROLLED(j, ROWS) {
        const int row = v.row + (top + j) * step_y;
        start[j] = 16L * column - (long)(((size_t)dst.bytes + (top + j) * row_bytes) % 16);
        const int x = (uint)start[j] / PIXEL, first = MIRRORS ? v.left - x - (TOUCHED - 1) : v.left + x;
        byte[j] = (uint)start[j] % PIXEL;
        long from = ((long)row * v.src.width + first) * PIXEL + (MIRRORS ? 0 : byte[j]);
        skipped[j] = ((size_t)v.src.bytes + from) % 16, from -= skipped[j];
        is_read[j] = top + j < dst.height && start[j] >= 0 && start[j] + 16 <= row_bytes && (size_t)dst.bytes % (PIXEL & -PIXEL) == 0 &&
                     (uint)row < (uint)v.src.height && first >= 0 && first + TOUCHED <= v.src.width && from >= 0 && from + 16 * READS <= src_bytes;
        UNROLLED(k, READS) {
            const uint4 four = is_read[j] && 16 * k < skipped[j] + WANTED ? ((global const uint4 *)(v.src.bytes + from))[k] : (uint4)0;
            words[j][4 * k] = four.x, words[j][4 * k + 1] = four.y, words[j][4 * k + 2] = four.z, words[j][4 * k + 3] = four.w;
        }
    }
    uint left_over = 0;
    UNROLLED(j, ROWS) {
        if (is_read[j]) *(global uint4 *)(pixel_address(dst, 0, top + j) + start[j]) = arranged(words[j], skipped[j], byte[j]);
        else left_over |= 1 << j;
    }
    // The ends of rows, and what lies outside the source, go a sample at a time.
    ROLLED for (int y = top; left_over != 0 && y < dst.height; y++, left_over >>= 1) {
        global uchar *row = pixel_address(dst, 0, y);
        const long first = 16L * column - (long)((size_t)row % 16);
        const int end = left_over & 1 ? min(first + 16, row_bytes) / SRC_SIZE : 0;
        const view_row own = {v.src, v.left, v.row + y * step_y, v.fill};
        ROLLED for (int sample = max(first, 0L) / SRC_SIZE; sample < end; sample++) move_sample(row, own, sample / CHANNELS, sample % CHANNELS);
    }
}
#else
INLINE void move_block(raster dst, view_row v, int step_y, int column, int y) {
    global uchar *row = pixel_address(dst, 0, y);
    v.row += y * step_y;
    const int end = min((column + 1) * RUN, dst.width);
    ROLLED for (int x = column * RUN; x < end;) {
        const int first = MIRRORS ? v.left - x : v.left + x;
        if ((uint)v.row >= (uint)v.src.height || (uint)first >= (uint)v.src.width) {
            UNROLLED(c, CHANNELS) move_sample(row, v, x, c);
            x++;
            continue;
        }
        const int count = min(end - x, MIRRORS ? first + 1 : v.src.width - first);
        global const uchar *from = pixel_address(v.src, first, v.row);
        global uchar *to = row + (long)x * PIXEL;
        int done = 0;
        if (!MIRRORS) for (; done + 16 <= count; done += 16) UNROLLED(k, PIXEL) STORE16(global, uchar, to + done * PIXEL + 16 * k, LOAD16(global, uchar, from + done * PIXEL + 16 * k));
        for (; done < count; done++) UNROLLED(c, CHANNELS) write_bits(to + done * PIXEL, c, SRC_SIZE, read_bits(from + (MIRRORS ? -done : done) * PIXEL, c, SRC_SIZE));
        x += count;
    }
}
#endif

GRID_KERNEL void move(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes, int columns, int width, int height,
                      int src_width, int src_height, int left, int top, int step_y, uint4 fill, GROUP_RANGE)
{
    const int3 place = grid_place(columns, (height + ROWS - 1) / ROWS, group_range);
    const view_row v = {raster_of(src_bytes + SLICE(place.z, src_width, src_height) * SRC_SIZE, src_width, src_height, CHANNELS, SRC_FORMAT), left, top, fill};
    const raster dst = raster_of(dst_bytes + SLICE(place.z, width, height) * SRC_SIZE, width, height, CHANNELS, SRC_FORMAT);
    if (place.x < columns) move_block(dst, v, step_y, place.x, place.y * ROWS);
}
