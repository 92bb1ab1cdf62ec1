// The unit normal and the steepness at each point, from central differences, as normals.go has them.
//
// A work-item owns one point, and stores its four floats at once. A work-group owns a few
// rows, whose reads overlap in the cache.

// 1 ÷ √x, which devices round as they please: a guess from the bits, then Newton's method.
INLINE float inverse_length(float x) {
    float r = as_float(0x5f3759df - (as_int(x) >> 1));
    for (int i = 0; i < 3; i++) r = r * (1.5f - product(x * r, r) * 0.5f);
    return r;
}

// Beside a gap, the difference is one-sided. Rounding to 2⁻⁴⁰ keeps denormal numbers out of the squares.
INLINE float gradient(float before, float here, float after, float per_spacing) {
    const float rise = (is_finite(after) ? after : here) - (is_finite(before) ? before : here);
    const float slope = product(rise, is_finite(before) && is_finite(after) ? per_spacing * 0.5f : per_spacing);
    return is_finite(here) ? (clamp(slope, -0x1p30f, 0x1p30f) + 0x1p-16f) - 0x1p-16f : 0.0f;
}

// border has what lies beyond the map: a row above, a row below, a column to the left and one to the right.
// If the map wraps, its periods are above 0, and the neighbours come from the other side.
kernel void normals(global const float *restrict map, int width, int height, int period_x, int period_y, global const float *restrict border,
                    float per_spacing, global float *restrict out, GROUP_RANGE) {
    const int x = COLUMN, y = ROW;
    if (x >= width || y >= height) return;
    global const float *at = map + (long)y * width + x;
    const float above = y > 0 ? at[-width] : period_y ? at[(long)(period_y - 1) * width] : border[x];
    const float below = y < height - 1 ? at[width] : period_y ? at[(long)(1 - period_y) * width] : border[width + x];
    const float left = x > 0 ? at[-1] : period_x ? at[period_x - 1] : border[2 * width + y];
    const float right = x < width - 1 ? at[1] : period_x ? at[1 - period_x] : border[2 * width + height + y];
    const float dx = gradient(left, *at, right, per_spacing), dy = gradient(above, *at, below, per_spacing);
    const float squared = product(dx, dx) + product(dy, dy), z = inverse_length(squared + 1.0f);
    vstore4((float4)(-(dx * z), dy * z, z, squared * inverse_length(squared)), (long)y * width + x, out);
}
