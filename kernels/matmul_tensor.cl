// The matrix product of halves on NVIDIA's tensor cores, through the PTX instruction
// mma.sync. It follows matmul.cl and matmul_ring.cl. A work-group owns a tile of dst,
// and each warp of 32 work-items (a row of the group) 128 × 32 of its elements.
//
// Only a passes through local memory, where the ring can then be five stages deep in
// 48 KB. No two warps share a part of b, so that goes straight to their registers.
//
// One mma instruction has the warp multiply 16 × 16 of a by 16 × 8 of b. The
// matrices are spread over the work-items' registers, two halves a register. With
// g = lane / 4 and t = lane % 4 * 2, a lane has
//
//   of a  x: [g][t, t+1]   y: [g+8][t, t+1]   z: [g][t+8, t+9]   w: [g+8][t+8, t+9]
//   of b  x: [t, t+1][g]   y: [t+8, t+9][g]
//   sums  x, y: [g][t, t+1]                   z, w: [g+8][t, t+1]
//
// Packing stores the factors in just this order, so that one 16-byte load gives a
// lane its part of a, or of two matrices of b side by side, and a warp's loads are
// consecutive. Plain loads thus do the work of ldmatrix. With "lines" for the rows of
// a or the columns of b, one step's part of a panel is laid out as
//
//   vector[blocks of 16 lines][2 × 16 terms][32 lanes]
//
// A product stays the same if both factors have their terms in another order, and
// columns can be put back in order when they are stored. So both are permuted to suit
// memory. Of a step's 32 terms, a lane has 8 consecutive ones. Of 32 columns, which
// make four matrices of b, it has 4 consecutive ones, one in each matrix.
//
// Tensor cores truncate their sums where other units round them, and along a
// row of positive terms those errors add up. So each step's 32 terms start from
// zero, and the ordinary units, which would be idle, add them to the sums.
//
// The number of steps must be even.
//
//   ORDERED  0 leaves the order of instructions to the assembler

// A lane's share of 32 lines × 32 terms is 4 lines, each with 4 pairs of terms.
typedef struct { uint pairs[4][4]; } share;

// Reads a share anywhere, with zeros past the factor's edges.
INLINE void read_halves(share *s, factor f, long line, int line_step, int term)
{
#define BITS(l, t) (is_inside(f, l, t) ? (uint)f.elements[index_of(f, l, t)] : 0u)
    UNROLLED(i, 4) UNROLLED(p, 4)
        s->pairs[i][p] = BITS(line + i * line_step, term + 2 * p) | BITS(line + i * line_step, term + 2 * p + 1) << 16;
}

// Reads a share of a: from every eighth row, 16 bytes.
INLINE void read_rows(share *s, factor f, long row, int term)
{
    __global const ushort *from = f.elements + index_of(f, row, term);
    if (!is_inside(f, row + 24, term + 7) || (size_t)from % 16 != 0) {
        read_halves(s, f, row, 8, term);
        return;
    }
    UNROLLED(i, 4) {
        uint4 v = *(__global const uint4 *)(from + i * 8 * f.line_stride);
        s->pairs[i][0] = v.x, s->pairs[i][1] = v.y, s->pairs[i][2] = v.z, s->pairs[i][3] = v.w;
    }
}

// Reads a share of b: from eight rows, 8 bytes. A pair is made from two rows.
INLINE void read_columns(share *s, factor f, long col, int term)
{
    __global const ushort *from = f.elements + index_of(f, col, term);
    if (!is_inside(f, col + 3, term + 7) || (size_t)from % 8 != 0 || f.term_stride % 4 != 0) {
        read_halves(s, f, col, 1, term);
        return;
    }
    UNROLLED(p, 4) {
        uint2 upper = *(__global const uint2 *)(from + 2 * p * f.term_stride);
        uint2 lower = *(__global const uint2 *)(from + (2 * p + 1) * f.term_stride);
        uint2 even = (upper & 0xffffu) | lower << 16, odd = upper >> 16 | (lower & 0xffff0000u);
        s->pairs[0][p] = even.x, s->pairs[1][p] = odd.x, s->pairs[2][p] = even.y, s->pairs[3][p] = odd.y;
    }
}

// A warp packs a step of a strip of 32 lines. Neighbouring warps follow the rows of src.
__kernel void matmul_pack(__global uint4 *restrict panels, __global const ushort *restrict src, long start, long lines,
                          long line_stride, long term_stride, int depth, int steps, int width, int panel_count, int is_b,
                          GROUP_RANGE)
{
    const factor f = {src + start, lines, line_stride, term_stride, depth};
    long item = item_number(group_range);
    uint lane = item % 32, warp = item / 32, in_panel = width / 32, strips = panel_count * in_panel;
    uint strip = is_b ? warp % strips : warp / steps, step = is_b ? warp / strips : warp % steps;
    if (strip >= strips || step >= steps)
        return;

    share s;
    int g = lane / 4, term = step * STEP + lane % 4 * 8;
    if (is_b)
        read_columns(&s, f, (long)strip * 32 + g / 2 * 4 + g % 2 * 16, term); // see store_sums
    else
        read_rows(&s, f, (long)strip * 32 + g, term);

    __global uint4 *to = panels + (((long)(strip / in_panel) * steps + step) * in_panel + strip % in_panel) * 128 + lane;
    UNROLLED(block, 2) UNROLLED(late, 2) {
        const uint *one = s.pairs[2 * block] + 2 * late, *other = s.pairs[2 * block + 1] + 2 * late;
        to[block * 64 + late * 32] = (uint4)(one[0], is_b ? one[1] : other[0], is_b ? other[0] : one[1], other[1]);
    }
}

#ifndef EMULATED
#define KERNEL_LOCALS

// NVIDIA's assembler would reorder a whole step: it puts off the loads that are
// meant to run ahead, and runs out of registers. It moves nothing past a signal
// to the profiler's counters, which has no other effect.
INLINE void keep_order(void)
{
    if (ORDERED)
        __asm__ volatile("pmevent 1;" : : : "memory");
}

// Returns a + b. The compiler would put off a plain addition, and hold both terms meanwhile.
INLINE float4 add_now(float4 a, float4 b)
{
    float sum[4] = {a.x, a.y, a.z, a.w};
    const float term[4] = {b.x, b.y, b.z, b.w};
    UNROLLED(i, 4) __asm__ volatile("add.f32 %0, %0, %1;" : "+f"(sum[i]) : "f"(term[i]));
    return (float4)(sum[0], sum[1], sum[2], sum[3]);
}

INLINE void bring_to_cache(__global const uint4 *at, int wanted)
{
    __asm__ volatile("{\n"
                     ".reg .pred wanted;\n"
                     "setp.ne.s32 wanted, %1, 0;\n"
                     "@wanted prefetch.global.L2 [%0];\n"
                     "}"
                     : : "l"((ulong)at), "r"(wanted));
}

// Returns a × b + sums.
INLINE float4 mma(uint4 a, uint2 b, float4 sums)
{
    float x, y, z, w;
    __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
                     : "=f"(x), "=f"(y), "=f"(z), "=f"(w)
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y),
                       "f"(sums.x), "f"(sums.y), "f"(sums.z), "f"(sums.w));
    return (float4)(x, y, z, w);
}
#endif

// A lane's part of a step of 16 lines.
typedef struct { uint4 early, late; } fragment;

INLINE fragment load_fragment(__local const uint4 *first, int block)
{
    const fragment f = {first[block * 64], first[block * 64 + 32]};
    return f;
}

INLINE uint2 eight_columns(uint4 v, int which) { return which == 0 ? (uint2)(v.x, v.y) : (uint2)(v.z, v.w); }

// Returns a step's product of 16 rows and one of the matrices of 8 columns.
#define STEP_PRODUCT(rows, cols, j) \
    mma(rows.late, eight_columns(cols[(j) / 2].late, (j) % 2), mma(rows.early, eight_columns(cols[(j) / 2].early, (j) % 2), (float4)(0)))

INLINE void store_four(__global float *dst, long m, long n, long row, long col, float4 v)
{
    __global float *out = dst + row * n + col;
    if (row < m && col + 3 < n && (size_t)out % sizeof(float4) == 0) {
        // A store needs four registers in a row. Without a copy, the sums would
        // have to lie so throughout the main loop, and some would spill.
        *(__global float4 *)out = add_now(v, (float4)(0));
    } else if (row < m) {
        const float each[4] = {v.x, v.y, v.z, v.w};
        UNROLLED(i, 4)
            if (col + i < n)
                out[i] = each[i];
    }
}

// Stores 16 × 32 elements from the sums of four matrices. Their even columns make
// the left half and their odd ones the right, so four lanes write 64 bytes in a row.
INLINE void store_sums(__global float *dst, long m, long n, long top, long left, int lane, const float4 *s)
{
    long row = top + lane / 4, col = left + lane % 4 * 4;
    store_four(dst, m, n, row, col, (float4)(s[0].x, s[1].x, s[2].x, s[3].x));
    store_four(dst, m, n, row, col + 16, (float4)(s[0].y, s[1].y, s[2].y, s[3].y));
    store_four(dst, m, n, row + 8, col, (float4)(s[0].z, s[1].z, s[2].z, s[3].z));
    store_four(dst, m, n, row + 8, col + 16, (float4)(s[0].w, s[1].w, s[2].w, s[3].w));
}

// A warp owns all the tile's rows in 32 columns. No other warp wants its part of
// b, so that needs no local memory, which leaves room for a deep ring of a.
#define BLOCKS (TILE_ROWS / 16)
#define B_STEP (TILE_COLS / 16 * 64)

INLINE fragment fetch_fragment(__global const uint4 *first, int block)
{
    const fragment f = {first[block * 64], first[block * 64 + 32]};
    return f;
}

__kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1)))
void matmul_tiles(__global float *restrict dst, __global const uint4 *restrict a, __global const uint4 *b,
                  long m, long n, int steps, uint down, uint across, GROUP_RANGE)
{
    __local uint4 stages[STAGES * STAGE_VECTORS];
    KERNEL_LOCALS
    int lane = get_local_id(0), warp = get_local_id(1);
    uint2 tile = tile_position(down, across, group_range);
    __global const uint4 *own_b = b + (long)tile.x * steps * B_STEP + warp * 128 + lane;
    fragment cols[2][2]; // for even and for odd steps
    UNROLLED(j, 2) cols[0][j] = fetch_fragment(own_b, j);
    ring r;
    copier c = {0};
    open_ring(&r, &c, stages, a, b, tile, steps, warp * 32 + lane);

    // Loads run one block of 16 rows ahead of the tensor cores, and additions one
    // behind, even across the barrier: the ring has two stages ready at a time.
    float4 sums[BLOCKS][4], products[4];
    UNROLLED(j, 4) products[j] = (float4)(0);
    UNROLLED(i, BLOCKS) UNROLLED(j, 4) sums[i][j] = (float4)(0);
    fragment rows = load_fragment(stages + r.reading + lane, 0);

    ROLLED for (int step = steps; step > 0; step -= 2) {
        UNROLLED(odd, 2) {
            fetch_step(&r, &c, stages);
            UNROLLED(i, BLOCKS) {
                fragment next_rows = load_fragment(stages + (i + 1 < BLOCKS ? r.reading : next_stage(&r)) + lane, (i + 1) % BLOCKS);
                float4 *behind = sums[(i + BLOCKS - 1) % BLOCKS];
                UNROLLED(j, 4) {
                    behind[j] = add_now(behind[j], products[j]);
                    products[j] = STEP_PRODUCT(rows, cols[odd], j);
                }
                rows = next_rows;
                keep_order();
                // A warp waits for all its global loads at once. So the next step's
                // begin no sooner than this step's have been used.
                if (i == 0) {
                    own_b += B_STEP;
                    UNROLLED(j, 2) cols[!odd][j] = fetch_fragment(own_b, j);
                }
                // That is time enough for the cache, but not for memory. Of the
                // tiles that share the panel, the top one asks further ahead.
                if (i == 1)
                    bring_to_cache(own_b + (STAGES - 2) * B_STEP + lane * 3, tile.y % BAND == 0);
            }
            turn_ring(&r, &c, stages);
            keep_order();
        }
    }
    wait_for_all_copies(&c);

    UNROLLED(j, 4) sums[BLOCKS - 1][j] += products[j];
    UNROLLED(i, BLOCKS) store_sums(dst, m, n, (long)tile.y * TILE_ROWS + i * 16, (long)tile.x * TILE_COLS + warp * 32, lane, sums[i]);
}
