// The median of the cells of a window that have data; of an even number, the upper
// of the middle two.
//
// An ordinary median has run before, and is right wherever no gap is near. This kernel
// copies it there, and elsewhere finds the median by radix selection: each count over
// the window fixes one more bit of its key. A work-item owns RUN neighbouring pixels of
// a row, one on a GPU. It is slow, but runs only along the edges of gaps.
//
// All images have 32-bit samples: floats, or the bits of integers.

INLINE uint key_of(uint bits) {
    return IS_FLOAT ? bits ^ ((uint)((int)bits >> 31) | 0x80000000u) : bits ^ (uint)IS_SIGNED << 31;
}

INLINE uint bits_of(uint key) {
    return IS_FLOAT ? key ^ ((uint)((int)~key >> 31) | 0x80000000u) : key ^ (uint)IS_SIGNED << 31;
}

// How many cells of the window have data, with a key of at most the given one.
// The window is around (x, y, z), in the channel w.
ONE_COPY int count_up_to(uint key, global const uint *src, int4 sides, int4 at, int radius, uint gap) {
    const int reach = IS_CUBE ? radius : 0;
    int count = 0;
    ROLLED for (int dz = -reach; dz <= reach; dz++) {
        ROLLED for (int dy = -radius; dy <= radius; dy++) {
            const int row = border_index(at.y + dy, sides.y), slice = border_index(at.z + dz, sides.z);
            ROLLED for (int dx = -radius; dx <= radius; dx++) {
                const int column = border_index(at.x + dx, sides.x);
                const uint bits = (column | row | slice) < 0 ? 0 : src[(((long)slice * sides.y + row) * sides.x + column) * CHANNELS + at.w];
                count += bits != gap && key_of(bits) <= key;
            }
        }
    }
    return count;
}

GRID_KERNEL void gap_median(global uchar *restrict dst_bytes, global const uchar *src_bytes, global const uchar *plain_bytes,
                            global const uchar *near_bytes, int width, int height, int slices, int radius, uint gap, GROUP_RANGE)
{
    global const uint *src = (global const uint *)src_bytes;
    const int3 place = grid_place((width + RUN - 1) / RUN, height, group_range);
    if (place.y >= height) return;
    ROLLED for (int x = place.x * RUN; x < min((place.x + 1) * RUN, width); x++) {
        ROLLED for (int c = 0; c < CHANNELS; c++) {
            const long i = SLICE(place.z, width, height) + ((long)place.y * width + x) * CHANNELS + c;
            uint result = ((global const uint *)plain_bytes)[i];
            if (c < COLOURS && ((global const uint *)near_bytes)[i] != 0 && src[i] != gap) {
                const int4 sides = (int4)(width, height, slices, CHANNELS), at = (int4)(x, place.y, place.z, c);
                const int below = count_up_to(UINT_MAX, src, sides, at, radius, gap) / 2;
                uint key = 0;
                ROLLED for (uint bit = 0x80000000u; bit != 0; bit >>= 1)
                    if (count_up_to(key | (bit - 1), src, sides, at, radius, gap) <= below) key |= bit;
                result = bits_of(key);
            }
            ((global uint *)dst_bytes)[i] = result;
        }
    }
}
