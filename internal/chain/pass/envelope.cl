// A later step of a distance transform, down the columns or along z: what both schedules share.
//
// Each pixel j of a line knows g(j), its squared distance to the nearest site by the axes so far.
// Seen from pixel i, that site costs g(j) + (i - j)^2: a parabola in i. The answer is the lower
// envelope of all the parabolas (Felzenszwalb and Huttenlocher, 2012). They have one shape, so
// any two cross once, and those on the envelope lie in the order of j:
//
//         \   a   /\       /  \    c    /        b is hidden if it crosses c
//          \     /  \  b  /    \       /         no later than it crosses a
//           \___/    \___/      \_____/
//
// Costs are integers, with weights for the spacing of slices, and the first of equals wins.
// So the result does not depend on how the envelope was put together.

#define NONE UINT_MAX
#define CHANNELS (EXPANDS ? 2 : 1)

// See region.Axis. Lines lie side by side in sheets: `stride` of them, and then the next sheet.
#define AXIS_PARAMETERS int length, int stride, int sheets, long across, long along, int squares
#define AXIS {src, length, stride, across, along, squares}

typedef struct {
    global const uint *first; // the line's first pixel
    int length, stride;
    long across, along;
    int squares;
} line;

typedef struct {
    int at; // negative if there is no such site
    long g;
} site;

INLINE uint stored_at(line l, int i) { return l.first[(long)i * l.stride * CHANNELS]; }

INLINE site site_of(line l, int i, uint stored) {
    const site s = {i, l.squares ? (long)((ulong)stored * stored) : (long)stored};
    return s;
}

INLINE site site_at(line l, int i) { return site_of(l, i, i < 0 ? 0 : stored_at(l, i)); }

INLINE long cost(line l, site s, int i) { return l.across * s.g + l.along * ((long)(i - s.at) * (i - s.at)); }

INLINE bool is_hidden(line l, site a, site b, site c) {
    const long middle = cost(l, b, 0);
    return (middle - cost(l, a, 0)) * (c.at - b.at) >= (cost(l, c, 0) - middle) * (b.at - a.at);
}

// OpenCL lets sqrt be three units off. After a step of Newton's, the signs of two exact
// residuals tell whether a neighbour is nearer (Tuckerman's test).
INLINE float nearest_sqrt(float v) {
    float root = sqrt(v);
    if (CLANG_FOR_CPU || v == 0.0f) return root;
    root = fma(fma(-root, root, v), 0.5f / root, root);
    const float below = as_float(as_uint(root) - 1), above = as_float(as_uint(root) + 1);
    return fma(root, above, -v) < 0.0f ? above : fma(root, below, -v) >= 0.0f ? below : root;
}

#define RESULT_PARAMETERS long most, float spacing, int is_last

// Writes what pixel i of a line makes of its nearest site. `first` is the line's first pixel in the image.
INLINE void put_nearest(global uint *dst, long first, line l, int i, site s, RESULT_PARAMETERS) {
    const long pixel = first + (long)i * l.stride;
    const bool found = s.at >= 0 && (!EXPANDS || cost(l, s, i) <= most);
    const uint label = EXPANDS && found ? l.first[(long)s.at * l.stride * CHANNELS + 1] : 0;
    if (!is_last) {
        dst[pixel * CHANNELS] = found ? (uint)cost(l, s, i) : NONE;
        if (EXPANDS) dst[pixel * CHANNELS + 1] = label;
    } else if (EXPANDS) {
        dst[pixel] = label;
    } else {
        const float step = (float)(i - s.at) * spacing;
        dst[pixel] = found ? as_uint(nearest_sqrt(fma(step, step, (float)s.g))) : 0x7f800000;
    }
}
