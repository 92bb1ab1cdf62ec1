// A rank filter by the definition: a work-item owns one sample, and finds its
// result bit by bit, by counting the window's values below a guess.
#if BITS == 8
typedef uchar sample;
#elif BITS == 16
typedef ushort sample;
#else
typedef uint sample;
#endif

__kernel void rank_filter(__global uchar *dst, __global const uchar *src, int width, int height) {
    const int x = get_global_id(0) / CHANNELS, c = get_global_id(0) % CHANNELS, y = get_global_id(1);
    uint found = 0;
    for (uint bit = 1u << (BITS - 1); bit; bit >>= 1) {
        int below = 0;
        for (int j = 0; j < SIZE; j++)
            for (int i = 0; i < SIZE; i++) {
                const int row = border_index(y + j - SIZE / 2, height), col = border_index(x + i - SIZE / 2, width);
                uint key = row < 0 || col < 0 ? 0 : ((__global const sample *)src)[((long)row * width + col) * CHANNELS + c];
                if (BITS == 32) key = (key ^ ((uint)((int)key >> 31) | 0x80000000u)) - 0x7fffffu;
                below += key < (found | bit);
            }
        if (below <= SMALLER) found |= bit;
    }
    if (BITS == 32) {
        found += 0x7fffffu;
        found ^= (uint)((int)~found >> 31) | 0x80000000u;
    }
    ((__global sample *)dst)[((long)y * width + x) * CHANNELS + c] = found;
}
