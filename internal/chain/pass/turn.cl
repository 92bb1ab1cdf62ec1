// A quarter turn, shaped for a GPU. It converts nothing, so every sample keeps its bits.
//
// A column of the output is a row of the input, and memory is fast only along rows. So a group
// copies a square of SIDE x SIDE pixels into local memory, and writes it out from there, both along
// rows. A work-item owns one word of every LINES-th row, whatever pixels it belongs to. Rows that do
// not start at a word go a sample at a time.

#define PIXEL (CHANNELS * SRC_SIZE)
// The widest access that never straddles two pixels.
#define UNIT (PIXEL % 4 == 0 ? 4 : PIXEL % 2 == 0 ? 2 : 1)
#define STEP (ANTICLOCKWISE ? 1 : -1)
#define ROW_WORDS (SIDE * PIXEL / 4)
// An odd number of words, so that a column of the square lies in different banks.
#define PITCH (4 * ROW_WORDS + 4)

// Copies `bytes` of each of `rows` rows, in accesses of some size.
INLINE void load_square(local uchar *square, global const uchar *src, long stride, int bytes, int rows, int2 item, int size) {
    ROLLED for (int part = 0; part < 4 / size; part++) {
        const int at = (item.x + part * ROW_WORDS) * size;
        if (at >= bytes) return;
        global const uchar *from = src + item.y * stride + at;
        uint bits[SIDE / LINES]; // all the loads are under way before any is waited for
        UNROLLED(k, SIDE / LINES) bits[k] = k * LINES < rows - item.y ? read_bits(from, 0, size) : 0, from += LINES * stride;
        UNROLLED(k, SIDE / LINES) {
            local uchar *to = square + item.y * PITCH + at + k * LINES * PITCH;
            if (size == 4) *(local uint *)to = bits[k];
            else if (size == 2) *(local ushort *)to = bits[k];
            else *to = bits[k];
        }
    }
}

// Writes the square's columns as rows, in accesses that are put together from pieces. corner is the first pixel.
INLINE void store_square(global uchar *dst, long stride, local const uchar *corner, int bytes, int rows, int2 item, int size, int piece) {
    ROLLED for (int part = 0; part < 4 / size; part++) {
        const uint at = (item.x + part * ROW_WORDS) * size;
        if (at >= bytes) return;
        global uchar *to = dst + item.y * stride + at;
        local const uchar *pieces[4];
        UNROLLED(i, size / piece) pieces[i] = corner + STEP * ((int)((at + i * piece) / PIXEL) * PITCH - item.y * PIXEL) + (at + i * piece) % PIXEL;
        _Pragma("unroll 4") for (int y = item.y; y < rows; y += LINES, to += LINES * stride) {
            uint bits = 0;
            UNROLLED(i, size / piece) {
                bits += (uint)(piece == 4 ? *(local const uint *)pieces[i] : piece == 2 ? *(local const ushort *)pieces[i] : *pieces[i]) << 8 * piece * i;
                pieces[i] -= STEP * LINES * PIXEL;
            }
            write_bits(to, 0, size, bits);
        }
    }
}

// Pixel (x, y) of the output is (left - y, top + x) of the input if ANTICLOCKWISE, and else (left + y, top - x).
kernel __attribute__((reqd_work_group_size(ROW_WORDS * LINES, 1, 1)))
void turn(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes, int width, int height,
          int src_width, int src_height, int left, int top, int across, GROUP_RANGE)
{
    local uint words[SIDE * PITCH / 4];
    local uchar *square = (local uchar *)words;
    const raster src = raster_of(src_bytes + SLICE(GROUP_ID(1), src_width, src_height) * SRC_SIZE, src_width, src_height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes + SLICE(GROUP_ID(1), width, height) * SRC_SIZE, width, height, CHANNELS, SRC_FORMAT);
    const int2 item = (int2)((uint)get_local_id(0) % ROW_WORDS, (uint)get_local_id(0) / ROW_WORDS);
    const int x = GROUP_ID(0) % across * SIDE, y = GROUP_ID(0) / across * SIDE;
    const int columns = min(SIDE, width - x), rows = min(SIDE, height - y);
    const int2 corner = ANTICLOCKWISE ? (int2)(rows - 1, 0) : (int2)(0, columns - 1);

    global const uchar *from = pixel_address(src, left - STEP * y - corner.x, top + STEP * x - corner.y);
    const long src_stride = (long)src_width * PIXEL, stride = (long)width * PIXEL;
    if (((size_t)from | src_stride | rows * PIXEL) % 4 == 0) load_square(square, from, src_stride, rows * PIXEL, columns, item, 4);
    else load_square(square, from, src_stride, rows * PIXEL, columns, item, SRC_SIZE);
    barrier(CLK_LOCAL_MEM_FENCE);

    global uchar *to = pixel_address(dst, x, y);
    local const uchar *first = square + corner.y * PITCH + corner.x * PIXEL;
    if (((size_t)to | stride) % 4 == 0) store_square(to, stride, first, columns * PIXEL, rows, item, 4, UNIT);
    else store_square(to, stride, first, columns * PIXEL, rows, item, SRC_SIZE, SRC_SIZE);
}
