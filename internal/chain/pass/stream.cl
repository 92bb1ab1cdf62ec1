// For kernels that take an image as one long row of samples, whatever its shape.
//
// On a GPU a work-item owns RUNS runs of RUN samples, a group's width apart. A run is one
// access of up to 16 bytes, so a warp's accesses coalesce, and all are under way at once.

#define ITEMS (GROUP_WIDTH * GROUP_HEIGHT)
#define RUN (16 / (SRC_SIZE > DST_SIZE ? SRC_SIZE : DST_SIZE))
#define RUN_WORDS WORDS(RUN, 1, SRC_SIZE)
#define CHUNK (ITEMS * RUNS * RUN)
#define RUN_START(k) (((k) * ITEMS + (int)get_local_id(0)) * RUN)
// A run holds whole pixels if they have alpha.
#define IS_ALPHA(sample) (HAS_ALPHA && (sample) % CHANNELS == CHANNELS - 1)

// A group's samples from `first` on, of so many in all.
INLINE raster chunk_of(global const uchar *bytes, long first, long samples, int format) {
    return raster_of(bytes + first * SIZE_OF(format), (int)min(samples - first, (long)CHUNK), 1, 1, format);
}

#if LANES == 1
INLINE bool is_whole(raster chunk) { return chunk.width == CHUNK && runs_are_aligned(chunk, RUN); }

INLINE uint bits_in_run(const uint *words, int i) {
    return SRC_SIZE == 4 ? words[i] : low_bytes_from(0, words[i * SRC_SIZE / 4], i * SRC_SIZE % 4, SRC_SIZE);
}
#endif
