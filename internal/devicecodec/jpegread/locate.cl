// Finds where each block of a scan begins, and its mean, without decoding the scan in order
// (Weissenberger and Schmidt, arXiv 2111.09219).
//
// The scan is cut into pieces of some 64 bytes. A work-item owns one, and a work-group GROUP
// in a row. To decode a piece one must know the state in which the one before it ends: the
// bit, the coefficient, and the block of the unit. But a decoder that starts in a wrong state
// soon falls into step with the right one, and stays so. Hence:
//
//   synchronise  guesses the states, and corrects each from the piece before until none changes
//   tally        counts each piece's blocks, sums their steps in mean, and scans the group
//   carry        scans the groups
//   locate       now knows each block's number and mean, notes them, and checks everything

typedef struct {
    uint start, end; // in bits; a token belongs to the piece in which it begins
    uint interval; // the restart markers before it
    bool opens, closes; // whether it is the first and the last of its interval
} piece;

// The list ends with two empty pieces, which stand for all past the last.
INLINE piece piece_at(SCAN, uint i) {
    i = min(i, NUM_PIECES);
    const uint2 own = PIECES[i], next = PIECES[i + 1];
    const piece p = {own.x, next.x, own.y, i == 0 || PIECES[i - 1].y != own.y, next.y != own.y};
    return p;
}

typedef struct {
    reader in;
    uint k, member; // the next coefficient, and the block of the unit
} cursor;

// A state is a cursor in one word, with its position counted from the edge of a piece.
INLINE uint state_of(cursor c, uint edge) { return (c.in.position - edge) | c.k << 8 | c.member << 16; }

INLINE cursor cursor_at(SCAN, uint edge, uint state) {
    const cursor c = {reader_at(SCAN_ARGUMENTS, edge + (state & 255)), state >> 8 & 255, state >> 16};
    return c;
}

INLINE uint component_of(SCAN, cursor c) { return MEMBERS >> 2 * c.member & 3; }

INLINE uint next_token(SCAN, cursor c) {
    return token_at(SCAN_ARGUMENTS, component_of(SCAN_ARGUMENTS, c), c.k, peek(c.in));
}

INLINE cursor pass(SCAN, cursor c, uint bits, uint coefficients) {
    c.in = skip(SCAN_ARGUMENTS, c.in, bits);
    c.k += coefficients;
    if (c.k >= 64) {
        c.k = 0;
        c.member = c.member + 1 == UNIT_BLOCKS ? 0 : c.member + 1;
    }
    return c;
}

// Returns the state in which a piece ends. Where the blocks of a flat area all have the same bits,
// its pieces can only be corrected one after another, so it passes such units whole.
INLINE uint skim(SCAN, piece p, uint state) {
    cursor c = cursor_at(SCAN_ARGUMENTS, p.start, state);
    while (c.in.position < p.end) {
        const uint token = next_token(SCAN_ARGUMENTS, c);
        const bool flat = peek(c.in) == FLAT_UNITS && (c.k | c.member) == 0 && FLAT_BITS && c.in.position + 32 <= p.end;
        c = pass(SCAN_ARGUMENTS, c, flat ? FLAT_BITS : LENGTH(token), flat ? 0 : ADVANCE(token));
    }
    return state_of(c, p.end);
}

#define NO_STATE 0xffffffffu

// An area of one colour repeats a few bits, in which a decoder can stay out of step for ever.
// But those bits are known. Returns the state at which they begin near a piece's start, if they do.
INLINE uint find_flat_units(SCAN, piece p) {
    reader r = reader_at(SCAN_ARGUMENTS, p.start);
    for (uint state = 0; state < 32; state++, r = skip(SCAN_ARGUMENTS, r, 1))
        if (peek(r) == FLAT_UNITS) return state;
    return NO_STATE;
}

// Each piece has the states in which it begins and ends. Work-groups cannot wait for each other,
// so a correction passes to the next group only in the next round, which is another launch.
kernel void synchronise(SCAN, global uint2 *restrict states, global const uint2 *restrict earlier,
                        global uint *restrict faults, const uint round, GROUP_RANGE) {
    local uint ends[GROUP], last_change;
    const uint item = get_local_id(0), i = GROUP_ID(0) * GROUP + item;
    const piece p = piece_at(SCAN_ARGUMENTS, i);
    uint2 own = NO_STATE;
    uint wanted = 0;
    bool follows = !p.opens; // or else it keeps the state that it has
    if (round > 0) {
        own = earlier[i];
        if (follows) wanted = earlier[i - 1].y;
    } else if (follows) {
        const uint flat = find_flat_units(SCAN_ARGUMENTS, p);
        follows = flat == NO_STATE;
        wanted = follows ? 0 : flat;
    }
    if (i == 0) faults[0] = faults[1] = 0;
    if (item == 0) last_change = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    // Work-item n cannot change after turn n + 1, so this ends.
    uint turn = 0;
    bool changing;
    do {
        turn++;
        if (wanted != own.x) {
            own = (uint2)(wanted, skim(SCAN_ARGUMENTS, p, wanted));
            atomic_max(&last_change, turn);
        }
        ends[item] = own.y;
        barrier(CLK_LOCAL_MEM_FENCE);
        changing = last_change == turn;
        if (follows && item > 0) wanted = ends[item - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (changing);
    states[i] = own;
}

// A sum has the steps in mean of three components, and in w the blocks that have begun. Means
// start again at a restart marker, so a sum that reaches back to one takes nothing from before it.
#define ANCHORED 0x80000000u

INLINE uint4 join(uint4 before, uint4 after) { return after.w & ANCHORED ? after : before + after; }

INLINE uint4 anchor_of(SCAN, piece p) { return (uint4)(0, 0, 0, ANCHORED | p.interval * INTERVAL_BLOCKS); }

INLINE uint4 with_block(uint4 sum, uint component, uint step) {
    return sum + (uint4)(component == 0 ? step : 0, component == 1 ? step : 0, component == 2 ? step : 0, 1);
}

// Leaves the inclusive scan of the group's sums in shared (Hillis and Steele).
INLINE void scan_group(local uint4 *shared, uint item, uint4 sum) {
    shared[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint reach = 1; reach < GROUP; reach *= 2) {
        if (item >= reach) sum = join(shared[item - reach], sum);
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void tally(SCAN, global uint4 *restrict sums, global const uint2 *restrict states, GROUP_RANGE) {
    local uint4 shared[GROUP];
    const uint item = get_local_id(0), i = GROUP_ID(0) * GROUP + item;
    const piece p = piece_at(SCAN_ARGUMENTS, i);
    uint4 sum = p.opens ? anchor_of(SCAN_ARGUMENTS, p) : (uint4)0;
    for (cursor c = cursor_at(SCAN_ARGUMENTS, p.start, p.opens ? 0 : states[i - 1].y); c.in.position < p.end;) {
        const uint token = next_token(SCAN_ARGUMENTS, c);
        if (c.k == 0) sum = with_block(sum, component_of(SCAN_ARGUMENTS, c), value_of(token, peek(c.in)));
        c = pass(SCAN_ARGUMENTS, c, LENGTH(token), ADVANCE(token));
    }
    scan_group(shared, item, sum);
    sums[i] = shared[item];
}

// One work-group gives each group of pieces the sum of all before it. A work-item owns a run of them.
kernel void carry(global uint4 *restrict carries, global const uint4 *restrict sums, const uint groups) {
    local uint4 shared[GROUP];
    const uint item = get_local_id(0), run = (groups + GROUP - 1) / GROUP;
    const uint from = item * run, to = min(from + run, groups);
    uint4 sum = 0;
    for (uint g = from; g < to; g++) sum = join(sum, sums[g * GROUP + GROUP - 1]);
    scan_group(shared, item, sum);
    sum = item > 0 ? shared[item - 1] : (uint4)0;
    for (uint g = from; g < to; g++) {
        carries[g] = sum;
        sum = join(sum, sums[g * GROUP + GROUP - 1]);
    }
}

// Whether an interval's last block may end here. Spare bytes can follow it, but only
// after padding of ones or of zeros, as in the Go decoder's bitReader.finish.
INLINE bool may_end(piece p, reader r) {
    const uint mask = ~(0xffffffffu >> (-r.position & 7)), padding = peek(r) & mask;
    if (p.closes && r.position + 8 > p.end) return r.position <= p.end;
    return padding == 0 || padding == mask;
}

// Gives each block the position of its second token, and its mean. An interval's first piece is
// right, and so is each that follows a right one which ends as was thought. So unless a fault is
// noted, every block has been found, and all its tokens are sound.
kernel void locate(SCAN, global uint2 *restrict blocks, global uint *restrict faults, global const uint2 *restrict states,
                   global const uint4 *restrict sums, global const uint4 *restrict carries, GROUP_RANGE) {
    const uint i = GROUP_ID(0) * GROUP + get_local_id(0);
    if (i >= NUM_PIECES) return;
    const piece p = piece_at(SCAN_ARGUMENTS, i);
    const uint limit = min((p.interval + 1) * INTERVAL_BLOCKS, ALL_BLOCKS);
    uint4 sum = p.opens ? anchor_of(SCAN_ARGUMENTS, p) : join(carries[(i - 1) / GROUP], sums[i - 1]);
    sum.w &= ~ANCHORED;
    if (sum.w > limit) return; // in spare bytes

    cursor c = cursor_at(SCAN_ARGUMENTS, p.start, p.opens ? 0 : states[i - 1].y);
    bool sound = true;
    while (c.in.position < p.end && (c.k > 0 || sum.w < limit)) {
        const uint token = next_token(SCAN_ARGUMENTS, c), component = component_of(SCAN_ARGUMENTS, c);
        if (c.k == 0) {
            sum = with_block(sum, component, value_of(token, peek(c.in)));
            const uint4 mean = sum & with_block(0, component, ~0u); // in one lane; an index would put sum in memory
            blocks[sum.w - 1] = (uint2)(c.in.position + LENGTH(token), mean.x | mean.y | mean.z);
        }
        sound &= c.k + ADVANCE(token) <= 64 || ADVANCE(token) == END_OF_BLOCK;
        c = pass(SCAN_ARGUMENTS, c, LENGTH(token), ADVANCE(token));
    }
    const bool complete = c.k == 0 && sum.w == limit;
    sound &= complete ? may_end(p, c.in) : !p.closes && state_of(c, p.end) == states[i].y;
    if (!sound) atomic_or(&faults[0], 1);
}
