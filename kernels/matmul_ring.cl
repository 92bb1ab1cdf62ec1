// What the two tiled GPU kernels of the matrix product share: the order of their tiles,
// and the software pipeline that brings the factors into local memory. That is double
// buffering, or with NVIDIA's asynchronous copies (cp.async) a ring of more buffers,
// which are called stages.
//
// Both factors are first packed into panels. A panel is the rows of a, or the columns
// of b, that one tile of dst needs, in the order in which its work-group will use
// them. The main loop takes STEP terms at a time, and that step's part of a panel is
// one contiguous run of 16-byte vectors, whatever the shapes. So the loop has neither
// edges nor strides. Both factors are padded with zeros: past the last term 0 is
// multiplied by 0, never by an infinity, and sums past the edge of dst are not stored.
//
//   packed a:  | panel 0: step 0 | step 1 | ... | panel 1: step 0 | ...
//   a stage:   | one step of a's panel | the same step of b's panel |
//
// While a group multiplies one stage, the next steps are being copied into the others.
// The copies run STAGES - 1 steps past a panel's end, and the buffers allow for that.
// Devices without PTX test this through testdata/matmul_emulation.cl, which imitates
// cp.async and mma.
//
//   VECTOR                a type of 16 bytes
//   TILE_ROWS, TILE_COLS  a work-group's part of dst
//   STEP                  terms in a step
//   A_VECTORS, B_VECTORS  vectors in a step of each panel; 0 for one that stays out of the ring
//   GROUP_X, GROUP_Y      the work-group's shape
//   STAGES                2, or with ASYNC more
//   ASYNC                 whether there is cp.async
//   IN_FLIGHT             with ASYNC: STAGES - 2, or one less to have two stages ready
//   BAND                  see tile_position

typedef VECTOR vector;

#define GROUP_SIZE (GROUP_X * GROUP_Y)
#define STAGE_VECTORS (A_VECTORS + B_VECTORS)
#define A_COPIES ((A_VECTORS + GROUP_SIZE - 1) / GROUP_SIZE)
#define B_COPIES ((B_VECTORS + GROUP_SIZE - 1) / GROUP_SIZE)

// A step's copies are begun and committed, and later on ended and waited for.
#if defined(EMULATED)
// The tests bring their own.
#elif ASYNC
// The hardware copies from global to local memory, with no registers between.
typedef int copier;

INLINE void begin_copy(copier *c, int slot, __local vector *to, __global const vector *from)
{
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"((uint)(size_t)to), "l"((ulong)from) : "memory");
}

INLINE void commit_copies(copier *c) { __asm__ volatile("cp.async.commit_group;" : : : "memory"); }

INLINE void end_copy(copier *c, int slot, __local vector *to) {}

#define QUOTE(text) #text
#define QUOTED(macro) QUOTE(macro)
// Waits until only the newest IN_FLIGHT steps are on their way.
INLINE void wait_for_copies(copier *c) { __asm__ volatile("cp.async.wait_group " QUOTED(IN_FLIGHT) ";" : : : "memory"); }

INLINE void wait_for_all_copies(copier *c) { __asm__ volatile("cp.async.wait_group 0;" : : : "memory"); }
#else
// Registers hold the next step while this one is multiplied.
typedef struct { vector held[A_COPIES + B_COPIES]; } copier;

INLINE void begin_copy(copier *c, int slot, __local vector *to, __global const vector *from) { c->held[slot] = *from; }
INLINE void commit_copies(copier *c) {}
INLINE void end_copy(copier *c, int slot, __local vector *to) { *to = c->held[slot]; }
INLINE void wait_for_copies(copier *c) {}
INLINE void wait_for_all_copies(copier *c) {}
#endif

// A work-item's view of the ring.
typedef struct {
    __global const vector *a, *b; // its first vectors of the next step to fetch
    int item;
    int reading, writing; // where two stages start
} ring;

INLINE int next_stage(const ring *r) { return r->reading == (STAGES - 1) * STAGE_VECTORS ? 0 : r->reading + STAGE_VECTORS; }

INLINE bool has_copy(const ring *r, int i, int vectors) { return (i + 1) * GROUP_SIZE <= vectors || i * GROUP_SIZE + r->item < vectors; }

// Starts to fill the stage that the group has last left.
INLINE void fetch_step(ring *r, copier *c, __local vector *stages)
{
    __local vector *to = stages + r->writing + r->item;
    UNROLLED(i, A_COPIES)
        if (has_copy(r, i, A_VECTORS))
            begin_copy(c, i, to + i * GROUP_SIZE, r->a + i * GROUP_SIZE);
    UNROLLED(i, B_COPIES)
        if (has_copy(r, i, B_VECTORS))
            begin_copy(c, A_COPIES + i, to + A_VECTORS + i * GROUP_SIZE, r->b + i * GROUP_SIZE);
    commit_copies(c);
    r->a += A_VECTORS;
    r->b += B_VECTORS;
}

// Moves on to the next stage. The work-item must have read all that it needs of this one.
INLINE void turn_ring(ring *r, copier *c, __local vector *stages)
{
    __local vector *to = stages + r->writing + r->item;
    UNROLLED(i, A_COPIES)
        if (has_copy(r, i, A_VECTORS))
            end_copy(c, i, to + i * GROUP_SIZE);
    UNROLLED(i, B_COPIES)
        if (has_copy(r, i, B_VECTORS))
            end_copy(c, A_COPIES + i, to + A_VECTORS + i * GROUP_SIZE);
    wait_for_copies(c);
    barrier(CLK_LOCAL_MEM_FENCE);
    r->writing = r->reading;
    r->reading = next_stage(r);
}

// Makes the first step of a tile's panels ready to be read.
INLINE void open_ring(ring *r, copier *c, __local vector *stages, __global const vector *a, __global const vector *b,
                      uint2 tile, int steps, int item)
{
    r->a = a + (long)tile.y * steps * A_VECTORS + item;
    r->b = b + (long)tile.x * steps * B_VECTORS + item;
    r->item = item;
    r->reading = (STAGES - 1) * STAGE_VECTORS;
    UNROLLED(stage, STAGES - 1) {
        r->writing = stage * STAGE_VECTORS;
        fetch_step(r, c, stages);
    }
    turn_ring(r, c, stages);
}

// Returns the work-group's panels of b (x) and of a (y). Tiles are numbered down
// the columns of a band of BAND rows of tiles. Those that run at one time then
// form a square, which has the fewest panels to share through the cache.
INLINE uint2 tile_position(uint down, uint across, GROUP_RANGE)
{
    uint number = GROUP_ID(0), band = min((uint)BAND, down);
    uint top = number / across / band * band, height = min(band, down - top);
    number -= top * across;
    return (uint2)(number / height, top + number % height);
}

// A factor as packing sees it: `lines` rows of a or columns of b, with `depth` terms each.
typedef struct {
    __global const INPUT *elements;
    long lines, line_stride, term_stride;
    int depth;
} factor;

INLINE bool is_inside(factor f, long line, int term) { return line < f.lines && term < f.depth; }
INLINE long index_of(factor f, long line, int term) { return line * f.line_stride + term * f.term_stride; }
