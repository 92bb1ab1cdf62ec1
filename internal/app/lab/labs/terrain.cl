// Fractal terrain. A level halves the spacing of a grid of heights: it puts a point
// at the centre of every square, and at the middle of every edge. Each is the mean
// of its neighbours plus a random displacement, which shrinks from level to level.
//
//     o - e - o     o  a point of the level before
//     e   c   e     c  the mean of the four corners
//     o - e - o     e  triangle-edge: the mean of the edge's two ends
//                      diamond-square: of those, and of the centres on both sides

// What sets a level apart. Its coordinates x and y run from 0 to `last`. The key comes
// from the seed and the level's number, and the sizes scale the displacements.
#define LEVEL_PARAMETERS int last, uint2 key, float edge_size, float centre_size, int triangle_edge
#define LEVEL last, key, edge_size, centre_size, triangle_edge

// A random whole number from -2^23 to 2^23 - 1. It is a hash of the position, and not
// the next number of a sequence, so points may be made in any order, or made twice.
static float draw(uint x, uint y, uint2 key)
{
    uint h = x * 0xc13fa9a9u + y * 0x91e10da5u + key.x;
    h = (h ^ (h >> 16) ^ key.y) * 0x7feb352du + y;
    h = (h ^ (h >> 15)) * 0x846ca68bu;
    return (float)(as_int(h) >> 8);
}

// The centre of a square with the corners a, b, c and d.
static float centre_point(int x, int y, float a, float b, float c, float d, LEVEL_PARAMETERS)
{
    return ((a + b) + (c + d)) * 0.25f + draw(x, y, key) * centre_size;
}

// The middle of the edge from a to b, between two centres. On the rim, one is missing.
static float edge_point(int x, int y, float a, float b, float before, float after, LEVEL_PARAMETERS)
{
    int line = x % 2 ? y : x;
    float mean = triangle_edge ? (a + b) * 0.5f
               : line == 0     ? (a + b + after) * (1.0f / 3)
               : line == last  ? (a + b + before) * (1.0f / 3)
                               : ((a + b) + (before + after)) * 0.25f;
    return mean + draw(x, y, key) * edge_size;
}

// In place, as in the textbook: the points of a level lie `spacing` apart in the
// finished map. Edges need centres that other work-groups make, so a level takes two
// launches. A work-item owns a square, and a launch writes at most every other element.
#define AT(x, y) map[(clamp(y, 0, last) * (last * spacing + 1) + clamp(x, 0, last)) * spacing]

__kernel void corners_in_place(__global float *map, __global const float *corners, int spacing)
{
    int i = get_global_id(0), last = 1;
    if (i < 4)
        AT(i % 2, i / 2) = corners[i];
}

__kernel void centres_in_place(__global float *map, int spacing, LEVEL_PARAMETERS)
{
    int x = 2 * get_global_id(0) + 1, y = 2 * get_global_id(1) + 1;
    if (x < last && y < last)
        AT(x, y) = centre_point(x, y, AT(x - 1, y - 1), AT(x + 1, y - 1), AT(x - 1, y + 1), AT(x + 1, y + 1), LEVEL);
}

// A square's top and left edges. A last row and column of work-items close the rim.
__kernel void edges_in_place(__global float *map, int spacing, LEVEL_PARAMETERS)
{
    int x = 2 * get_global_id(0), y = 2 * get_global_id(1);
    if (x < last && y <= last)
        AT(x + 1, y) = edge_point(x + 1, y, AT(x, y), AT(x + 2, y), AT(x + 1, y - 1), AT(x + 1, y + 1), LEVEL);
    if (x <= last && y < last)
        AT(x, y + 1) = edge_point(x, y + 1, AT(x, y), AT(x, y + 2), AT(x - 1, y + 1), AT(x + 1, y + 1), LEVEL);
}

// The point at the even coordinates (x, y), from the packed grid of the level before.
#define OLD(x, y) src[clamp(y, 0, last) / 2 * (last / 2 + 1) + clamp(x, 0, last) / 2]

static float centre_from(__global const float *src, int x, int y, LEVEL_PARAMETERS)
{
    return centre_point(x, y, OLD(x - 1, y - 1), OLD(x + 1, y - 1), OLD(x - 1, y + 1), OLD(x + 1, y + 1), LEVEL);
}

// One launch a level, from one packed grid into the next. A work-item owns a point.
// One on an edge does not wait for its two centres: it computes them again. Its
// neighbours own points of another kind, and so take other branches.
__kernel void level_by_point(__global float *dst, __global const float *src, LEVEL_PARAMETERS)
{
    int x = get_global_id(0), y = get_global_id(1), odd_x = x % 2, odd_y = y % 2;
    if (x > last || y > last)
        return;
    float height;
    if (!odd_x && !odd_y)
        height = OLD(x, y);
    else if (odd_x && odd_y)
        height = centre_from(src, x, y, LEVEL);
    else
        height = edge_point(x, y, OLD(x - odd_x, y - odd_y), OLD(x + odd_x, y + odd_y),
                            centre_from(src, x - odd_y, y - odd_x, LEVEL), centre_from(src, x + odd_y, y + odd_x, LEVEL), LEVEL);
    dst[y * (last + 1) + x] = height;
}

// A square each: its top left corner, its top and left edges, and its centre. Off the
// rim all work-items take one path, and four points cost three centres in place of five.
__kernel void level_by_square(__global float *dst, __global const float *src, LEVEL_PARAMETERS)
{
    int x = 2 * get_global_id(0), y = 2 * get_global_id(1);
    if (x > last || y > last)
        return;
    __global float *top = dst + y * (last + 1) + x;
    float corner = OLD(x, y), centre = centre_from(src, x + 1, y + 1, LEVEL);
    top[0] = corner;
    if (x < last)
        top[1] = edge_point(x + 1, y, corner, OLD(x + 2, y), centre_from(src, x + 1, y - 1, LEVEL), centre, LEVEL);
    if (y < last)
        top[last + 1] = edge_point(x, y + 1, corner, OLD(x, y + 2), centre_from(src, x - 1, y + 1, LEVEL), centre, LEVEL);
    if (x < last && y < last)
        top[last + 2] = centre;
}
