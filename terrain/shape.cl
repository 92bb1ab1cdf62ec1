// Makes ridged, warped and island land from octaves of gradient noise, as shape.go does.
// Each octave is weighted by the height so far, so lowlands are smoother than peaks.
//
// A work-item owns one point, and reads no memory. A work-group owns a piece of a row, so
// its stores are neighbours. Positions are in fixed point, with 2³² to the feature size:
// far from the world's origin, floats would be too coarse.

INLINE float lerp(float a, float b, float t) { return a + product(b - a, t); }

INLINE float fade(float t) { return product(t, t) * (3.0f - (t + t)); }

// The plane of random slope through the lattice point x, y, at dx, dy from that point.
INLINE float ramp(uint x, uint y, uint key, float dx, float dy) {
    uint h;
    SCRAMBLE(h, x, y, key);
    return product(as_int(h << 16) >> 16, dx) + product(as_int(h) >> 16, dy);
}

// Gradient noise with 2^octave squares to the feature size, within ± 1.
static float noise(ulong u, ulong v, int octave, uint seed, uint salt, int wrap) {
    const uint key = seed + salt * 0x9e3779b9u, mask = wrap ? (1u << octave) - 1 : ~0u;
    u = (u << octave) + key * 0x2c1b3c6du;
    v = (v << octave) + key * 0x297a2d39u;
    const uint left = (uint)(u >> 32) & mask, right = (left + 1) & mask, up = (uint)(v >> 32) & mask, down = (up + 1) & mask;
    const float fx = (float)((uint)u >> 12) * 0x1p-20f, fy = (float)((uint)v >> 12) * 0x1p-20f;
    const float top = lerp(ramp(left, up, key, fx, fy), ramp(right, up, key, fx - 1.0f, fy), fade(fx));
    const float bottom = lerp(ramp(left, down, key, fx, fy - 1.0f), ramp(right, down, key, fx - 1.0f, fy - 1.0f), fade(fx));
    return lerp(top, bottom, fade(fy)) * 0x1p-15f;
}

#define NOISE(octave, salt) noise(u, v, octave, key, salt, wrap)
#define BEND(salt) ((ulong)(long)(int)((NOISE(2, salt) + product(NOISE(3, salt + 1), 0.375f)) * warp) << 8)

kernel void shape(global float *map, int width, int height, int level, long left, long top, uint key, int wrap, int ridged,
                  float warp, float amplitude, float decay, float island_x, float island_y, GROUP_RANGE) {
    const int x = COLUMN, y = ROW;
    if (x >= width || y >= height) return;
    ulong u = (ulong)(left + x) << (32 - level), v = (ulong)(top + y) << (32 - level);
    if (warp != 0.0f) {
        const ulong du = BEND(64), dv = BEND(66);
        u += du;
        v += dv;
    }
    float sum = NOISE(1, 1);
    if (island_x != 0.0f) {
        const float dx = product(x, island_x) - 1.0f, dy = product(y, island_y) - 1.0f;
        const float inland = fmax(1.0f - (product(dx, dx) + product(dy, dy)), 0.0f);
        const float shelf = inland * fmin(inland * 4.0f, 1.0f); // which meets the sea's floor without a crease
        const float bays = NOISE(2, 68) + NOISE(3, 69) * 0.5f;
        sum = product(shelf, clamp((0.875f + sum) + bays, 0.25f, 1.5f)) - 0.5f;
    }
    float rise = 0.75f;
    for (int octave = 2; octave < level; octave++) {
        float n = NOISE(octave, octave);
        // Each octave bends the next, so that no lattice shows.
        const long bend = (int)(n * 0x1p30f) >> octave;
        u += bend;
        v -= bend;
        if (ridged) {
            const float crest = 1.0f - fabs(n);
            n = product(crest * crest, 1.25f) - 0.75f;
        }
        sum += product(n * rise, clamp(sum + 0.5f, 0.25f, 1.0f));
        rise *= decay;
    }
    map[(long)y * width + x] = ((sum + 4.0f) - 4.0f) * amplitude;
}
