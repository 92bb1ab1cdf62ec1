// Replaces each colour sample by a table's entry for its level: one of 256 if LEVELS is that,
// and else a 16-bit one. stream.cl says what a work-item owns on a GPU; on a CPU it owns a chunk.
//
// A short table is first rounded as the output is, and a GPU keeps that in local memory. A long
// one stays in the cache.

INLINE uint looked_up(uint bits, int sample, global const float *table, local const uint *rounded) {
    if (IS_ALPHA(sample)) return SRC_FORMAT == DST_FORMAT && SRC_SIZE < 4 ? bits : bits_of_value(value_of_bits(bits, SRC_FORMAT), DST_FORMAT);
    if (LEVELS == 256) return rounded[bits];
    return bits_of_value(table[level_of(value_of_bits(bits, SRC_FORMAT), SIGNED_LEVELS)], DST_FORMAT);
}

GRID_KERNEL void lookup(global uchar *restrict dst_bytes, global const uchar *restrict src_bytes,
                        global const float *restrict table, long samples, GROUP_RANGE)
{
    const long first = ((long)GROUP_ID(1) * NUM_GROUPS(0) + GROUP_ID(0)) * CHUNK;
    const raster src = chunk_of(src_bytes, first, samples, SRC_FORMAT), dst = chunk_of(dst_bytes, first, samples, DST_FORMAT);
    const int item = get_local_id(0);
    local uint rounded[256];
#if LANES == 1
    const bool in_runs = is_whole(src) && is_whole(dst);
    uint words[RUNS][RUN_WORDS];
    if (in_runs) UNROLLED(k, RUNS) fetch(words[k], src, RUN_START(k), 0, RUN, false);
#endif
    if (LEVELS == 256) for (int level = item; level < 256; level += ITEMS) rounded[level] = bits_of_value(table[level], DST_FORMAT);
#if LANES == 1
    if (LEVELS == 256) barrier(CLK_LOCAL_MEM_FENCE);
    if (in_runs) {
        UNROLLED(k, RUNS) {
            uint packed[WORDS(RUN, 1, DST_SIZE)] = {0};
            UNROLLED(i, RUN) packed[i * DST_SIZE / 4] += looked_up(bits_in_run(words[k], i), i, table, rounded) << i * DST_SIZE % 4 * 8;
            put(packed, dst, RUN_START(k), 0, RUN, false);
        }
        return;
    }
#endif
    for (int i = item; i < src.width; i += ITEMS) write_bits(dst.bytes, i, DST_SIZE, looked_up(read_bits(src.bytes, i, SRC_SIZE), i, table, rounded));
}
