// The GPU schedule of a fused kernel. A team of work-items shares a unit, and its members take the
// turns in rotation. Along rows a team's members are neighbours, and down columns the teams are, so
// in both cases neighbours read neighbouring addresses. A member asks for its whole batch before it
// uses any of it. The team then merges its totals by a tree in local memory.
//
// If there are too few units to fill the device, the turns are cut into parts. Each part leaves
// its totals in `partials`, and merge_parts merges those. No step depends on timing, so a result
// is the same from run to run.
//
// A kernel of several passes uses a row's results on that row again. If the row is RESIDENT, the
// team's batches hold all of it, and it stays in their registers between the passes.

#define TEAM_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

typedef struct {
    int size, member;
    int apart; // from one member to the next, in work-items
    index unit;
    bool exists; // or else it repeats the last unit, and writes nothing
} team;

// A team has 2^shift members.
INLINE team team_of(uint group, int shift, index units) {
    const int item = get_local_id(0), size = REDUCES ? 1 << shift : 1, teams = REDUCES ? GROUP >> shift : GROUP;
    const index unit = (index)group * teams + (BY_ROWS ? item >> shift : item & (teams - 1));
    const int member = !REDUCES ? 0 : BY_ROWS ? item & (size - 1) : item * size / GROUP;
    return (team){size, member, BY_ROWS ? 1 : teams, LESSER(unit, units - 1), unit < units};
}

// Leaves the team's totals with its first member, or with all if another pass follows. A level of
// the tree merges four into one, since its barrier costs more than its arithmetic.
INLINE void merge_team(int pass, totals *own, team us, local totals *shared) {
    local totals *mine = shared + get_local_id(0);
    copy_to_local(pass, mine, own);
    for (int left = us.size; left > 1; left /= 4) {
        const int others = GREATER(left / 4, 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (us.member < others) {
            UNROLLED(k, 3) if (k == 0 || left >= 4) merge_local(pass, own, mine + (k + 1) * others * us.apart);
            copy_to_local(pass, mine, own);
        }
    }
    if (pass + 1 < PASSES) {
        barrier(CLK_LOCAL_MEM_FENCE);
        copy_from_local(pass, own, mine - us.member * us.apart);
    }
}

// `aligned` says that every offset and stride keeps contiguous vectors on their boundaries.
TEAM_KERNEL void fused(KERNEL_PARAMETERS, global uchar *partials, INDEX units, INDEX turns, INDEX part, int shift, int aligned, GROUP_RANGE) {
    local totals shared[REDUCES ? GROUP : 1];
    const team us = team_of(GROUP_ID(0), shift, units);
    const index start = REDUCES ? (index)GROUP_ID(1) * part : 0;
    const bool on_boundaries = aligned && POINTERS_ALIGNED;
    batch b = batch_of(us.unit, ARGUMENTS);
    b.gap = us.size, b.end = REDUCES ? LESSER(start + part, turns) : 1;
    inputs in;
    totals own;
    results known;
    clear(&own);
    UNROLLED(pass, PASSES) {
        for (b.first = start + us.member; RESIDENT || b.first < b.end; b.first += STEPS * b.gap) {
            bool whole = on_boundaries;
            UNROLLED(s, STEPS) whole &= spot_at(&b, s).left == LANES;
            if (pass == 0 || !RESIDENT) {
                if (whole) load(&in, &b, true, ARGUMENTS);
                else load(&in, &b, false, ARGUMENTS);
            }
            compute(pass, &in, &b, &own, &known, us.exists, whole, ARGUMENTS);
            if (RESIDENT) break;
        }
        if (pass >= REDUCES) break;
        merge_team(pass, &own, us, shared);
        const bool owned = us.exists && us.member == 0;
        if (PASSES == 1 && NUM_GROUPS(1) > 1) {
            if (owned) ((global totals *)partials)[(long)GROUP_ID(1) * units + us.unit] = own;
        } else if (owned || pass + 1 < PASSES) {
            finish(pass, &own, &known, &b, owned, ARGUMENTS);
        }
    }
}

#if REDUCES && PASSES == 1
TEAM_KERNEL void merge_parts(KERNEL_PARAMETERS, global const uchar *partials, INDEX units, INDEX parts, int shift, GROUP_RANGE) {
    local totals shared[GROUP];
    const team us = team_of(GROUP_ID(0), shift, units);
    const batch b = batch_of(us.unit, ARGUMENTS);
    totals own;
    results known;
    clear(&own);
    // There are few work-groups, so the time is that of their waits for memory, which unrolling overlaps.
    _Pragma("unroll 4") for (index i = us.member; i < parts; i += us.size) {
        merge_global(0, &own, (global const totals *)partials + (long)i * units + us.unit);
    }
    merge_team(0, &own, us, shared);
    if (us.exists && us.member == 0) finish(0, &own, &known, &b, true, ARGUMENTS);
}
#endif
