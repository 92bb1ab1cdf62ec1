// Adds every labelled pixel to its object's row of a table (objecttable.cl).
//
// Atomics in global memory are dear, and dearer still when all go to one large object, so
// pixels are gathered in three steps:
//
//   a work-item   sums one label at a time in registers, over a region of 256 pixels at most;
//   a work-group  has a small table in local memory for the labels of its tile, and lets
//                 those that find no room there go to the large one;
//   the table     takes each row of a group's at the end, a word to a work-item.
//
// A region is read in blocks of 4 x 4, and each block gives up its pixels label by label.
// So where two objects touch, the registers change hands once a block, not twice a row.
//
// On a GPU a region is 4 pixels wide, and a warp's lie side by side: it reads 512 bytes of
// each row at once. On a CPU a group is one work-item, which takes its tile's regions in turn.
//
// What is summed is up to the file before this one, objects.cl or select.cl. It defines:
//
//   task, TASK_PARAMETERS, TASK_ARGUMENTS   the kernel's other arguments
//   sums, begin_sums, add_block, add_sums   the registers, and how they are filled and emptied
//   read_samples, fitting                   a block's samples, and those that the registers can take
//   LOCAL_WORDS, is_maximum, word_in_table  a row of the group's table

#define TILE_REGIONS (REGIONS_ACROSS * REGIONS_DOWN)
#define LOCAL_PROBES 4

INLINE uint pixels_of(const uint *labels, uint label) {
    uint mask = 0;
    UNROLLED(k, BLOCK) mask |= (uint)(labels[k] == label) << k;
    return mask;
}

// Empties the registers into the label's row.
INLINE void flush(table t, GROUPS_OWN uint *own, task k, piece p, int3 region, uint label, const sums *s) {
    row r = {false, own, t.words};
    ROLLED for (int probe = 0; probe < LOCAL_PROBES && !r.is_local; probe++) {
        r.in_group = own + (scrambled(label) + probe) % LOCAL_SLOTS * LOCAL_WORDS;
        const uint owner = local_claim(r.in_group, label);
        r.is_local = owner == 0 || owner == label;
    }
    if (!r.is_local) {
        const int slot = claim_slot(t, label);
        if (slot < 0) return;
        r.in_table = row_in(t, slot);
    }
    add_sums(r, s, k, p, region);
}

INLINE void walk_region(table t, GROUPS_OWN uint *own, task k, global const uchar *label_bytes, piece p, int3 region) {
    uint label = 0;
    sums s = {0};
    ROLLED for (int b = 0; b < REGION_WIDTH * REGION_HEIGHT / BLOCK; b++) {
        const int2 within = 4 * (int2)(b % (REGION_WIDTH / 4), b / (REGION_WIDTH / 4));
        const int3 at = region + (int3)(within, 0);
        uint labels[BLOCK], samples[BLOCK], all_bits = 0;
        read_block(labels, label_bytes, 4, 1, p, at);
        UNROLLED(i, BLOCK) all_bits |= labels[i];
        if (all_bits == 0) continue;
        read_samples(samples, k, p, at);
        ROLLED for (uint left = pixels_of(labels, 0) ^ 0xffff; left != 0;) {
            uint taken = fitting(&s, k, samples, pixels_of(labels, label) & left);
            if (taken == 0) {
                if (label != 0) flush(t, own, k, p, region, label, &s);
                UNROLLED(i, BLOCK) label = left >> i & 1 ? labels[i] : label;
                taken = pixels_of(labels, label) & left;
                begin_sums(&s, k, samples, taken);
                taken = fitting(&s, k, samples, taken);
            }
            add_block(&s, k, p, at, within, samples, taken);
            left ^= taken;
        }
    }
    if (label != 0) flush(t, own, k, p, region, label, &s);
}

#if LANES > 1
#define GROUP_BARRIER (void)0
OUTLINED
#else
#define GROUP_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
INLINE
#endif
void walk_tile(table t, GROUPS_OWN uint *own, GROUPS_OWN int *slots, task k, global const uchar *labels, piece p, int tile, int z, int item) {
    const int width = REGIONS_ACROSS * REGION_WIDTH, across = (p.width + width - 1) / width;
    const int3 corner = (int3)(tile % across * width, tile / across * REGIONS_DOWN * REGION_HEIGHT, z);
    for (int i = item; i < LOCAL_SLOTS * LOCAL_WORDS; i += ITEMS) own[i] = 0;
    if (item == 0) slots[LOCAL_SLOTS] = atomic_or(overflow_flag(t), 0);
    GROUP_BARRIER;
    const bool is_in_vain = slots[LOCAL_SLOTS];
    if (item == 0 && !is_in_vain) atomic_inc(groups_begun(t));
    ROLLED for (int i = item; i < TILE_REGIONS && !is_in_vain; i += ITEMS) {
        const int3 region = corner + (int3)(i % REGIONS_ACROSS * REGION_WIDTH, i / REGIONS_ACROSS * REGION_HEIGHT, 0);
        if (region.x < p.width && region.y < p.height) walk_region(t, own, k, labels, p, region);
    }
    GROUP_BARRIER;
    for (int i = item; i < LOCAL_SLOTS; i += ITEMS) slots[i] = own[i * LOCAL_WORDS] ? claim_slot(t, own[i * LOCAL_WORDS]) : -1;
    GROUP_BARRIER;
    for (int i = item; i < LOCAL_SLOTS * LOCAL_WORDS; i += ITEMS) {
        const int word = i % LOCAL_WORDS, slot = slots[i / LOCAL_WORDS];
        if (own[i] == 0 || word == 0 || slot < 0) continue;
        const row r = {false, own, row_in(t, slot)};
        if (is_maximum(word)) raise_word(r, word_in_table(k, word), own[i]);
        else add_to(r, word_in_table(k, word), own[i]);
    }
}

// The piece starts `skipped` pixels into the buffers.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void tabulate(global uint *words, uint slot_count, int row_words, global const uchar *labels, long skipped,
              int width, int height, int4 origin, TASK_PARAMETERS, GROUP_RANGE)
{
    GROUPS_OWN uint own[LOCAL_SLOTS * LOCAL_WORDS];
    GROUPS_OWN int slots[LOCAL_SLOTS + 1]; // of those rows in the table, and then whether that is full
    const table t = {words, slot_count, row_words};
    const piece p = {width, height, origin};
    const task k = TASK_ARGUMENTS;
    walk_tile(t, own, slots, k, labels + 4 * skipped, p, GROUP_ID(0), GROUP_ID(1), get_local_id(0));
}
