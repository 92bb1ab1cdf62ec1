// Which pixel each one takes. A hash of the position needs no state, so any
// work-item can ask about any pixel, in any order.

// Lets every bit of h change every other, with MurmurHash3's final constants.
static inline uint scatter_mix(uint h) {
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    return h ^ (h >> 16);
}

// Each half of the hash is a fraction of 65536, which picks an offset along one axis.
static inline int2 stage_scatter(int x, int y, uint radius, uint seed) {
    const uint hash = scatter_mix((uint)x ^ scatter_mix((uint)y ^ scatter_mix(seed + 0x9e3779b9u)));
    const uint choices = 2 * radius + 1;
    return (int2)((int)((hash & 0xffff) * choices >> 16), (int)((hash >> 16) * choices >> 16)) - (int)radius;
}
