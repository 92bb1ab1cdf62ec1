// The bilateral filter (Tomasi and Manduchi, 1998): a mean over a disc, in which a pixel's
// weight is 2^(by_place * distance^2 + by_colour * difference^2).
//
// Each pixel is read by every disc that covers it, so a tile of the image is first converted to
// floats, a plane for each channel, and the discs read that. On a GPU a work-group keeps the tile
// in local memory. A work-item owns OUTPUTS pixels of a column, and each sample that it reads
// serves all their discs. On a CPU a work-item owns the tile, which stays in its cache.

#define PLANES (COLOURS + BY_ALPHA)
#define LEAST_EXPONENT -100.0f
#define FAINTEST_OWN 0x1p-8f // the centre always counts, so that the weights never sum to 0

// 2^t for t <= 0. It may be anything tiny below LEAST_EXPONENT.
INLINE real falloff(real t) {
#if HAS_PTX
    __asm__("ex2.approx.ftz.f32 %0, %1;" : "=f"(t) : "f"(t));
    return t;
#elif LANES == 1
    return exp2(t);
#else
    // 2^n for the nearest whole n, which adding 1.5 * 2^23 leaves in the low bits, times Taylor's series for the rest.
    // For a result of 8 bits a fitted cubic does, which is within 1e-4.
    t = t > LEAST_EXPONENT ? t : (real)LEAST_EXPONENT;
    const real shifted = t + 0x1.8p23f, f = t - (shifted - 0x1.8p23f);
    const real series = DST_SIZE == 1 ? 0.99992807f + f * (0.69326099f + f * (0.24261112f + f * 0.05517167f)) :
                        1.0f + f * (0.693147181f + f * (0.240226507f + f * (0.0555041087f + f * (0.00961812911f + f * 0.00133335581f))));
    return as_real(as_integer(series) + (as_integer(shifted) << 23));
#endif
}

// The sums are of differences from the centre, which the weight needs anyway. The last is that of the weights.
INLINE void start_sums(real *sums, const real *own) {
    UNROLLED(c, COLOURS) sums[c] = 0.0f;
    sums[COLOURS] = BY_ALPHA ? fmax(own[CHANNELS - 1], FAINTEST_OWN) : (real)1.0f;
}

INLINE void add_neighbour(real *sums, const real *own, const real *theirs, float place, float by_colour) {
    real differences[COLOURS], difference = fabs(theirs[0] - own[0]);
    UNROLLED(c, COLOURS) differences[c] = theirs[c] - own[c];
    UNROLLED(c, COLOURS - 1) difference += fabs(differences[c + 1]);
    const real exponent = by_colour * difference * difference + place;
    real weight = falloff(exponent);
#if BY_ALPHA
    weight *= theirs[COLOURS];
#endif
#if !FINITE
    weight = exponent > LEAST_EXPONENT ? weight : (real)0.0f;
    UNROLLED(c, COLOURS) differences[c] = exponent > LEAST_EXPONENT ? differences[c] : (real)0.0f;
#endif
    UNROLLED(c, COLOURS) sums[c] += weight * differences[c];
    sums[COLOURS] += weight;
}

INLINE void store_mean(real *own, const real *sums, raster dst, int x, int y) {
    const real share = 1.0f / sums[COLOURS];
    UNROLLED(c, COLOURS) own[c] += sums[c] * share;
    store_pixels(own, dst, x, y);
}

#if LANES == 1

#define PITCH (GROUP_WIDTH + 2 * RADIUS)
#define CELLS (TILED ? PITCH * (GROUP_HEIGHT * OUTPUTS + 2 * RADIUS) : 1)

// A small disc is unrolled, and the compiler drops the places that lie outside it.
#if UNROLLS
#define EACH_OFFSET UNROLLED
#else
#define EACH_OFFSET(i, count) ROLLED for (int i = 0; i < (count); i++)
#endif

GRID_KERNEL void bilateral(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                           float by_place, float by_colour, int width, int height, GROUP_RANGE)
{
    local float tile[CHANNELS][CELLS];
    const int3 place = grid_place(width, (height + OUTPUTS - 1) / OUTPUTS, group_range);
    const raster src = raster_of(src_bytes + SLICE(place.z, width, height) * SRC_SIZE, width, height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes + SLICE(place.z, width, height) * DST_SIZE, width, height, CHANNELS, DST_FORMAT);
    const int x = place.x, y = place.y * OUTPUTS;
#if TILED
    const uint item = get_local_id(0), column = item % GROUP_WIDTH, row = item / GROUP_WIDTH * OUTPUTS;
    for (uint cell = item; cell < CELLS; cell += GROUP_WIDTH * GROUP_HEIGHT) {
        float pixel[CHANNELS];
        const int2 at = (int2)(x - RADIUS + (int)(cell % PITCH - column), y - RADIUS + (int)(cell / PITCH - row));
        gather_pixels(pixel, src, &at);
        UNROLLED(c, CHANNELS) tile[c][cell] = pixel[c];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int centre = (row + RADIUS) * PITCH + column + RADIUS;
#define READ(pixel, dx, dy) UNROLLED(c, CHANNELS) (pixel)[c] = tile[c][centre + (dy) * PITCH + (dx)]
#else // the tile would not fit, and the cache has to serve
#define READ(pixel, dx, dy) load_pixels(pixel, src, x + (dx), y + (dy))
#endif
    if (x >= width || y >= height) return;

    float own[OUTPUTS][CHANNELS], sums[OUTPUTS][COLOURS + 1];
    UNROLLED(j, OUTPUTS) {
        READ(own[j], 0, j);
        start_sums(sums[j], own[j]);
    }
    EACH_OFFSET(across, 2 * RADIUS + 1) EACH_OFFSET(down, 2 * RADIUS + OUTPUTS) {
        float theirs[CHANNELS];
        READ(theirs, across - RADIUS, down - RADIUS);
        UNROLLED(j, OUTPUTS) {
            const int dx = across - RADIUS, dy = down - RADIUS - j, distance = dx * dx + dy * dy;
            if (distance > 0 && distance <= RADIUS * RADIUS) add_neighbour(sums[j], own[j], theirs, by_place * distance, by_colour);
        }
    }
    UNROLLED(j, OUTPUTS) if (y + j < height) store_mean(own[j], sums[j], dst, x, y + j);
}

#else

#define PITCH ((TILE_WIDTH + 2 * RADIUS + LANES - 1) / LANES * LANES)

OUTLINED void bilateral_tile(global uchar *dst_bytes, global const uchar *src_bytes, float by_place, float by_colour,
                             int width, int height, int left, int top)
{
    const raster src = raster_of(src_bytes, width, height, CHANNELS, SRC_FORMAT);
    const raster dst = raster_of(dst_bytes, width, height, CHANNELS, DST_FORMAT);
    const int columns = min(TILE_WIDTH, width - left), rows = min(OUTPUTS, height - top);
    float tile[OUTPUTS + 2 * RADIUS][CHANNELS][PITCH] __attribute__((aligned(64)));
    for (int y = 0; y < rows + 2 * RADIUS; y++) ROLLED for (int x = 0; x < PITCH; x += LANES) {
        real pixels[CHANNELS];
        load_pixels(pixels, src, left - RADIUS + x, top - RADIUS + y);
        UNROLLED(c, CHANNELS) store_real(tile[y][c] + x, pixels[c]);
    }
    for (int y = 0; y < rows; y++) ROLLED for (int x = 0; x < columns; x += LANES) {
        real own[CHANNELS], sums[COLOURS + 1];
        UNROLLED(c, CHANNELS) own[c] = load_real(tile[y + RADIUS][c] + x + RADIUS);
        start_sums(sums, own);
        ROLLED for (int dy = -RADIUS, reach = 0; dy <= RADIUS; dy++) {
            while (dy <= 0 && (reach + 1) * (reach + 1) + dy * dy <= RADIUS * RADIUS) reach++;
            while (reach * reach + dy * dy > RADIUS * RADIUS) reach--;
            ROLLED for (int dx = -reach; dx <= reach; dx++) {
                real theirs[CHANNELS];
                UNROLLED(c, PLANES) theirs[c] = load_real(tile[y + RADIUS + dy][c] + x + RADIUS + dx);
                if (dx != 0 || dy != 0) add_neighbour(sums, own, theirs, by_place * (dx * dx + dy * dy), by_colour);
            }
        }
        store_mean(own, sums, dst, left + x, top + y);
    }
}

GRID_KERNEL void bilateral(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                           float by_place, float by_colour, int width, int height, GROUP_RANGE)
{
    const int3 place = grid_place((width + TILE_WIDTH - 1) / TILE_WIDTH, (height + OUTPUTS - 1) / OUTPUTS, group_range);
    bilateral_tile(dst_bytes + SLICE(place.z, width, height) * DST_SIZE, src_bytes + SLICE(place.z, width, height) * SRC_SIZE,
                   by_place, by_colour, width, height, place.x * TILE_WIDTH, place.y * OUTPUTS);
}

#endif
