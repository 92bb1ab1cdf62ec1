// Turns the planes of samples into upright pixels: stretches the chroma, converts the colours,
// and mirrors or transposes. The integers are those of the Go decoder's chroma.go and color.go.
//
// A work-group owns a square tile. It reads along the planes' rows and writes along the upright
// picture's, with the tile in local memory between, since memory is fast only along rows.

#define TILE 32
enum { MIRROR_X = 1, MIRROR_Y = 2, TRANSPOSE = 4 };

// The parts of the vector that describes a plane.
#define OFFSET(plane) plane.s0
#define STRIDE(plane) plane.s1
#define SAMPLES(plane) plane.s23
#define STRETCH(plane) plane.s45 // the pixels that a sample covers
#define INTERPOLATED(plane) plane.s6

// A sample that covers two pixels lies between them, so a pixel takes 3/4 of the nearer sample
// and 1/4 of the farther. Halves round up and down by turns.
INLINE int sample_at(global const uchar *planes, int8 plane, int2 pixel) {
    global const uchar *samples = planes + OFFSET(plane);
    const int2 stretch = STRETCH(plane);
    if (!INTERPOLATED(plane)) {
        if (stretch.x * stretch.y > 1) pixel /= stretch;
        return samples[pixel.y * STRIDE(plane) + pixel.x];
    }
    const int2 halved = stretch - 1, odd = pixel & 1, near = pixel >> halved;
    const int2 far = clamp(near + (2 * odd - 1) * halved, (int2)0, SAMPLES(plane) - 1);
    global const uchar *near_row = samples + near.y * STRIDE(plane), *far_row = samples + far.y * STRIDE(plane);
    const int rounding = !halved.x ? 4 + 4 * odd.y : !halved.y ? 4 + 4 * odd.x : 8 - odd.x;
    return (9 * near_row[near.x] + 3 * (near_row[far.x] + far_row[near.x]) + far_row[far.x] + rounding) >> 4;
}

INLINE int3 from_ycbcr(int3 v) {
    const int cb = v.y - 128, cr = v.z - 128;
    const int3 chroma = ((int3)(91881 * cr, -22554 * cb - 46802 * cr, 116130 * cb) + (1 << 15)) >> 16;
    return clamp(v.x + chroma, (int3)0, (int3)255);
}

// size is that of the picture as it is stored. Tiles are counted after the mirrors, and before the transposition.
kernel void paint(global uchar *restrict pixels, global const uchar *restrict planes, global const uint *restrict faults,
                  const int8 first, const int8 second, const int8 third, const int2 size,
                  const int channels, const int is_ycbcr, const int moves, GROUP_RANGE) {
    local uint tile[TILE][TILE + 1]; // a column then lies in all the banks
    const int2 corner = (int2)(GROUP_ID(0), GROUP_ID(1)) * TILE;
    const uint count = faults[0] | faults[1] ? 0 : TILE * TILE;
    for (uint i = get_local_id(0); i < count; i += GROUP) {
        int2 at = corner + (int2)(i % TILE, i / TILE);
        if (at.x >= size.x || at.y >= size.y) continue;
        if (moves & MIRROR_X) at.x = size.x - 1 - at.x;
        if (moves & MIRROR_Y) at.y = size.y - 1 - at.y;
        int3 v = sample_at(planes, first, at);
        if (channels > 1) v.yz = (int2)(sample_at(planes, second, at), sample_at(planes, third, at));
        if (is_ycbcr) v = from_ycbcr(v);
        tile[i / TILE][i % TILE] = v.x | v.y << 8 | v.z << 16;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const bool turned = moves & TRANSPOSE;
    const int2 upright = turned ? size.yx : size, origin = turned ? corner.yx : corner;
    for (uint i = get_local_id(0); i < count; i += GROUP) {
        const int x = i % TILE, y = i / TILE;
        if (origin.x + x >= upright.x || origin.y + y >= upright.y) continue;
        const uint v = tile[turned ? x : y][turned ? y : x];
        global uchar *pixel = pixels + ((origin.y + y) * upright.x + origin.x + x) * channels;
        pixel[0] = v;
        if (channels > 1) pixel[1] = v >> 8, pixel[2] = v >> 16;
    }
}
