// Loads through a view, which is how crops, pads and flips cost no pass.
//
// The kernel's own images are `size` pixels large, and the border rule applies at their
// edges first. Pixel (x, y) is then the source's (left + x * step_x, top + y * step_y).
// Outside the source the border rule applies again, unless the view is blank there: the
// samples may then be anything, and view_inside tells the stage so.

typedef struct {
    int left, top, step_x, step_y; // step_x is a constant, as is blank
    bool blank;
    int2 size;
} view;

// The source's place for a pixel. One in a border of zeros gets a place that is there too.
INLINE int2 view_place(view v, int x, int y, bool edges) {
    if (edges) x = border_index(x, v.size.x), y = border_index(y, v.size.y);
    if (BORDER == BORDER_ZERO && edges && (x | y) < 0) return (int2)(-1, -1);
    return (int2)(v.left + x * v.step_x, v.top + y * v.step_y);
}

INLINE float view_inside(raster r, view v, int x, int y, bool edges) {
    const int2 at = view_place(v, x, y, edges);
    return (uint)at.x < (uint)r.width && (uint)at.y < (uint)r.height ? 1.0f : 0.0f;
}

#define RUN_IS_INSIDE 0
#define RUN_IS_BLANK 1
#define RUN_IS_BROKEN 2

// Says where count pixels from (x, y) rightwards lie, and gives the leftmost of their places.
INLINE int view_run(int2 *at, raster r, view v, int x, int y, int count, bool edges) {
    if (edges && (x < 0 || x + count > v.size.x || (uint)y >= (uint)v.size.y)) return RUN_IS_BROKEN;
    *at = view_place(v, v.step_x < 0 ? x + count - 1 : x, y, false);
    const bool has_row = (uint)(*at).y < (uint)r.height;
    if (has_row && (*at).x >= 0 && (*at).x + count <= r.width) return RUN_IS_INSIDE;
    return v.blank && (!has_row || (*at).x + count <= 0 || (*at).x >= r.width) ? RUN_IS_BLANK : RUN_IS_BROKEN;
}

#if LANES == 1
// fetch, with the pixels in the source's order. A run may start at any byte, so it is read
// as the aligned words around it, which are then shifted into place.
INLINE void fetch_view(uint *words, raster r, view v, int x, int y, int count, bool edges) {
    const int pixel = r.channels * r.size, n = WORDS(count, r.channels, r.size);
    int2 at = 0;
    const int run = view_run(&at, r, v, x, y, count, edges);
    global const uchar *first = pixel_address(r, run == RUN_IS_INSIDE ? at.x : 0, run == RUN_IS_INSIDE ? at.y : 0);
    if (run == RUN_IS_BLANK) return;
    if (run == RUN_IS_INSIDE && access_size(r, count) > 1 && (size_t)first % access_size(r, count) == 0) {
        fetch(words, r, at.x, at.y, count, false);
    } else if (run == RUN_IS_INSIDE && pixel % 4 == 0) {
        UNROLLED(k, n) words[k] = ((global const uint *)first)[k];
    } else if (run == RUN_IS_INSIDE && at.x >= 3 && (r.width - at.x) >= (4 * n + 3) / pixel + 1) {
        const uint skipped = (size_t)first % 4;
        global const uint *aligned = (global const uint *)(first - skipped);
        UNROLLED(k, n) words[k] = bytes_from(aligned[k], aligned[k + 1], skipped);
    } else {
        int2 places[16];
        UNROLLED(i, count) places[i] = view_place(v, x + (v.step_x < 0 ? count - 1 - i : i), y, edges);
        fetch_from(words, r, places, count);
    }
}
#else
// load_pixels, with view_inside as one more channel.
INLINE void load_view(real *pixels, raster r, view v, int x, int y) {
    int2 at = 0;
    const int run = view_run(&at, r, v, x, y, LANES, true);
    if (run == RUN_IS_BLANK) {
        UNROLLED(c, r.channels + 1) pixels[c] = 0.0f;
    } else if (run == RUN_IS_INSIDE) {
        load_pixels(pixels, r, at.x, at.y);
        if (v.step_x < 0) UNROLLED(c, r.channels) pixels[c] = pixels[c].sfedcba9876543210;
        pixels[r.channels] = 1.0f;
    } else {
        int2 places[LANES];
        float inside[LANES];
        ROLLED for (int i = 0; i < LANES; i++) places[i] = view_place(v, x + i, y, true), inside[i] = view_inside(r, v, x + i, y, true);
        gather_pixels(pixels, r, places);
        pixels[r.channels] = load_real(inside);
    }
}
#endif
