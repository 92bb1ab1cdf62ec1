// code_tiles turns pixels into Huffman codes. A work-group owns a tile: a run of units within one band,
// which is the units between two restart markers. It writes the tile's bits to a slot of their own,
// since nobody knows yet where they belong in the file. Coefficients never leave local memory.
//
// While pixels are read, a work-item owns 2 × 2 of them, so that neighbours read neighbouring bytes.
// After that it owns a block. It codes the block twice: to count its bits, and then, once the
// counts before it give their place, to write them.
//
// A block's mean is coded as a step from the last one. So a group also transforms the unit before its tile.

// A string of bits in global memory, from the top of each word down. With no words, it only counts.
typedef struct {
    global uint *words;
    uint length;
    ulong recent; // the last bits, at the low end
} Bits;

// A word may be shared with the blocks before and after, hence the atomic.
INLINE void put(Bits *b, uint code, uint length) {
    if (b->words) {
        b->recent = b->recent << length | code;
        uint pending = b->length % 32 + length;
        if (pending >= 32) atomic_or(b->words + b->length / 32, (uint)(b->recent >> (pending - 32)));
    }
    b->length += length;
}

INLINE void flush(Bits *b) {
    if (b->length % 32) atomic_or(b->words + b->length / 32, (uint)b->recent << (32 - b->length % 32));
}

// Puts a value that follows a run of fewer than 16 zeros.
INLINE void put_value(Bits *b, local const uint *book, uint run, int value) {
    uint size = 32 - clz(abs(value)), entry = book[16 * run + size];
    put(b, entry >> 5 | ((value + (value >> 31)) & ((1u << size) - 1)), entry % 32);
}

INLINE void put_block(Bits *b, local const short *block, ulong nonzero, int last_mean, local const Tables *tables, uint is_chroma) {
    local const uint *ac = tables->ac[is_chroma];
    put_value(b, tables->dc[is_chroma], 0, block[0] - last_mean);
    uint k = 0;
    for (ulong ahead = nonzero << 1; ahead != 0;) {
        uint run = min((uint)clz(ahead), 15u); // 15 zeros before a zero have a symbol too
        k += run + 1, ahead <<= run + 1;
        put_value(b, ac, run, block[tables->places[k]]);
    }
    if (k < 63) put_value(b, ac, 0, 0); // the end of the block
}

INLINE uint is_chroma(uint block, uint unit_blocks) { return unit_blocks > 1 && block % unit_blocks >= unit_blocks - 2; }

// The mean of the last block of the same component, or 0 if that lies before the block first.
INLINE int last_mean(local const short *blocks, uint block, uint unit_blocks, uint first) {
    uint back = unit_blocks != 6 || block % 6 >= 4 ? unit_blocks : block % 6 == 0 ? 3 : 1;
    return block - back >= first ? blocks[(block - back) * PITCH] : 0;
}

// totals[0] is set if any pixel is transparent. Each slot gets 8 ones after its bits.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void code_tiles(global uint *slots, global uint *tile_bits, global uint *totals, global const uint *table_words,
                global const uchar *pixels, const uint width, const uint height, const uint channels,
                const uint unit_blocks, const uint units_across, const uint first_band, const uint band_units,
                const uint all_units, const uint band_tiles, const uint tile_units, GROUP_RANGE) {
    local uint table_copy[sizeof(Tables) / 4];
    local short blocks[BLOCKS * PITCH];
    local ulong nonzero[BLOCKS];
    local uint lengths[BLOCKS], total;

    const uint item = get_local_id(0), tile = GROUP_ID(0);
    const uint band_start = (first_band + tile / band_tiles) * band_units, start = band_start + tile % band_tiles * tile_units;
    const uint units = min(tile_units, min(band_start + band_units, all_units) - start);
    // The tile's blocks are from unit_blocks to end. Those of the unit before are needed from first on.
    const uint first = start == band_start ? unit_blocks : 0, end = (units + 1) * unit_blocks;

    for (uint i = item; i < sizeof(Tables) / 4; i += GROUP) table_copy[i] = table_words[i];
    local const Tables *tables = (local const Tables *)table_copy;
    if (item == 0) total = 0;
    const Picture picture = {pixels, width, height, channels};
    const uint shift = unit_blocks == 6 ? 3 : 2, side = 2 << shift; // a unit has 2^shift squares each way
    uint transparent = 0;
    for (uint i = item + (first ? 1 << 2 * shift : 0); i < (units + 1) << 2 * shift; i += GROUP) {
        uint u = i >> 2 * shift, unit = start + u - 1;
        separate(blocks + u * unit_blocks * PITCH, unit_blocks, picture, unit % units_across * side, unit / units_across * side,
                 2 * i & (side - 1), 2 * (i >> shift) & (side - 1), &transparent);
    }
    if (transparent) atomic_or(totals, 1u);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint b = first + item; b < end; b += GROUP) nonzero[b] = transform(blocks + b * PITCH, tables, is_chroma(b, unit_blocks));
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint b = unit_blocks + item; b < end; b += GROUP) {
        Bits counted = {0, 0, 0};
        put_block(&counted, blocks + b * PITCH, nonzero[b], last_mean(blocks, b, unit_blocks, first), tables, is_chroma(b, unit_blocks));
        lengths[b] = counted.length;
        atomic_add(&total, counted.length);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    global uint *slot = slots + (size_t)tile * SLOT_WORDS;
    for (uint i = item; i < total / 32 + 2; i += GROUP) slot[i] = 0;
    if (item == 0) tile_bits[tile] = total;
    barrier(CLK_GLOBAL_MEM_FENCE);

    for (uint b = unit_blocks + item; b < end; b += GROUP) {
        Bits bits = {slot, 0, 0};
        for (uint before = unit_blocks; before < b; before++) bits.length += lengths[before];
        put_block(&bits, blocks + b * PITCH, nonzero[b], last_mean(blocks, b, unit_blocks, first), tables, is_chroma(b, unit_blocks));
        if (b == end - 1) put(&bits, 0xff, 8);
        flush(&bits);
    }
}
