// count_bytes and join_tiles put the tiles' bits end to end, as the bytes of the file. A band starts
// on a whole byte and ends with a marker. A zero follows each 0xff, lest it be taken for one.
//
// A work-group owns the bytes that start in one tile, and a work-item a run of those. The first kernel
// counts them. The host then knows the file's size, and the second kernel where each byte goes.

// The sum of n values, for all the group's work-items. sum is the caller's own, and is used once.
INLINE uint sum_of(global const uint *values, uint n, local uint *sum) {
    if (get_local_id(0) == 0) *sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint part = 0;
    for (uint i = get_local_id(0); i < n; i += GROUP) part += values[i];
    if (part) atomic_add(sum, part);
    barrier(CLK_LOCAL_MEM_FENCE);
    return *sum;
}

// A work-item's run of bytes, by their first bits in the slot.
typedef struct {
    global const uint *slot;
    uint bits, from, to;
    bool ends_band;
} Run;

INLINE Run run_of(global const uint *slots, global const uint *tile_bits, uint tile, uint tiles, uint band_tiles, local uint *sum) {
    uint in_band = tile % band_tiles, bits = tile_bits[tile];
    uint taken = -sum_of(tile_bits + tile - in_band, in_band, sum) % 8; // by the last byte of the tile before
    uint share = ((bits + 7) / 8 + GROUP - 1) / GROUP * 8, from = taken + (uint)get_local_id(0) * share;
    Run run = {slots + (size_t)tile * SLOT_WORDS, bits, from, min(from + share, bits), in_band == band_tiles - 1 || tile == tiles - 1};
    return run;
}

// The last byte is filled up from the next tile, or at a band's end keeps the ones that follow in the slot.
INLINE uint byte_at(Run run, uint bit) {
    uint byte = ((ulong)run.slot[bit / 32] << 32 | run.slot[bit / 32 + 1]) >> (56 - bit % 32) & 0xff;
    if (bit + 8 > run.bits && !run.ends_band) byte &= (run.slot[SLOT_WORDS] >> 24 | 0xff00) >> (run.bits - bit);
    return byte;
}

INLINE uint stuffed_size(Run run) {
    uint size = 0;
    for (uint bit = run.from; bit < run.to; bit += 8) size += byte_at(run, bit) == 0xff ? 2 : 1;
    return size;
}

// totals[1 + b] gets the bytes of the launch's band b.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void count_bytes(global uint *tile_bytes, global uint *totals, global const uint *slots, global const uint *tile_bits,
                 const uint band_tiles, GROUP_RANGE) {
    local uint bits_before, size;
    const uint tile = GROUP_ID(0);
    if (get_local_id(0) == 0) size = 0;
    Run run = run_of(slots, tile_bits, tile, NUM_GROUPS(0), band_tiles, &bits_before);
    atomic_add(&size, stuffed_size(run));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        tile_bytes[tile] = size;
        atomic_add(totals + 1 + tile / band_tiles, size + (run.ends_band ? 2 : 0));
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void join_tiles(global uchar *file, global const uint *tile_bytes, global const uint *totals, global const uint *slots,
                global const uint *tile_bits, const uint band_tiles, const uint first_band, const uint all_bands, GROUP_RANGE) {
    local uint sums[3], sizes[GROUP];
    const uint item = get_local_id(0), tile = GROUP_ID(0), band = tile / band_tiles, in_band = tile % band_tiles;
    Run run = run_of(slots, tile_bits, tile, NUM_GROUPS(0), band_tiles, &sums[0]);
    sizes[item] = stuffed_size(run);
    uint at = sum_of(totals + 1, band, &sums[1]);
    at += sum_of(tile_bytes + tile - in_band, in_band, &sums[2]);
    for (uint before = 0; before < item; before++) at += sizes[before];

    for (uint bit = run.from; bit < run.to; bit += 8) {
        uint byte = byte_at(run, bit);
        file[at++] = byte;
        if (byte == 0xff) file[at++] = 0;
    }
    if (run.ends_band && item == GROUP - 1) {
        const uint restart = 0xd0, end_of_image = 0xd9;
        file[at] = 0xff;
        file[at + 1] = first_band + band == all_bands - 1 ? end_of_image : restart + (first_band + band) % 8;
    }
}
