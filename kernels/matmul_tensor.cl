// The product of halves on NVIDIA's tensor cores. A work-group owns a tile of dst,
// and each warp of 32 work-items (a row of the group) 64 × 64 of its elements.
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
// consecutive. A step of a panel is vector[blocks of 16 lines][2 × 16 terms][32 lanes].
//
// Tensor cores cut off what does not fit a sum rather than round it, and along a
// row of positive terms those errors add up. So each step's 32 terms start from
// zero, and the ordinary units, which would be idle, add them to the sums.

#define WARPS_ACROSS (TILE_COLS / 64)

// A work-item writes one vector.
__kernel void matmul_pack(__global uint4 *restrict panels, __global const ushort *restrict src, long first, long lines,
                          long line_stride, long term_stride, int depth, int steps, int width, int panel_count, int is_b)
{
    const factor f = {src + first * term_stride, lines, line_stride, term_stride, depth};
    long item = item_number();
    uint blocks = width / 16, lane = item % 32, block = item / 64, step = block / blocks, panel = step / steps;
    if (panel >= panel_count)
        return;
    long line = (long)panel * width + block % blocks * 16 + lane / 4;
    int term = step % steps * STEP + (int)(item / 32 % 2) * 16 + lane % 4 * 2;
#define BITS(l, t) (is_inside(f, line + l, term + t) ? (uint)f.elements[index_of(f, line + l, term + t)] : 0u)
#define PAIR(l, t) (BITS(l, t) | BITS(l, t + 1) << 16)
    uint later_line = PAIR(8, 0), later_terms = PAIR(0, 8);
    panels[item] = (uint4)(PAIR(0, 0), is_b ? later_terms : later_line, is_b ? later_line : later_terms, PAIR(8, 8));
}

#ifndef EMULATED
#define KERNEL_LOCALS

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

INLINE void store_pair(__global float *dst, long m, long n, long row, long col, float x, float y)
{
    __global float *out = dst + row * n + col;
    if (row < m && col + 1 < n && (size_t)out % sizeof(float2) == 0) {
        *(__global float2 *)out = (float2)(x, y);
    } else if (row < m && col < n) {
        out[0] = x;
        if (col + 1 < n)
            out[1] = y;
    }
}

__kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1)))
void matmul_tiles(__global float *restrict dst, __global const uint4 *restrict a, __global const uint4 *restrict b,
                  long m, long n, int steps, uint down, uint across)
{
    __local uint4 stages[STAGES * STAGE_VECTORS];
    KERNEL_LOCALS
    int lane = get_local_id(0), warp = get_local_id(1);
    int top = warp / WARPS_ACROSS * 64, left = warp % WARPS_ACROSS * 64;
    __local const uint4 *own_a = stages + top / 16 * 64 + lane, *own_b = stages + A_VECTORS + left / 16 * 64 + lane;
    uint2 tile = tile_position(down, across);
    ring r;
    copier c = {0};
    open_ring(&r, &c, stages, a, b, tile, steps, warp * 32 + lane);

    float4 sums[4][8];
    UNROLLED(i, 4) UNROLLED(j, 8) sums[i][j] = (float4)(0);
    fragment rows = load_fragment(own_a + r.reading, 0), cols[4];
    UNROLLED(j, 4) cols[j] = load_fragment(own_b + r.reading, j);

    ROLLED for (int step = steps; step > 0; step--) {
        fetch_step(&r, &c, stages);
        UNROLLED(i, 4) {
            // Loads run ahead of the arithmetic. During the last 16 rows they are the next step's.
            if (i == 3)
                turn_ring(&r, &c, stages);
            fragment next_rows = load_fragment(own_a + r.reading, (i + 1) % 4);
            UNROLLED(j, 8) {
                float4 part = mma(rows.early, eight_columns(cols[j / 2].early, j % 2), (float4)(0));
                sums[i][j] += mma(rows.late, eight_columns(cols[j / 2].late, j % 2), part);
                if (i == 3 && j % 2 == 1)
                    cols[j / 2] = load_fragment(own_b + r.reading, j / 2);
            }
            rows = next_rows;
        }
    }
    wait_for_all_copies(&c);

    long row = (long)tile.y * TILE_ROWS + top + lane / 4, col = (long)tile.x * TILE_COLS + left + lane % 4 * 2;
    UNROLLED(i, 4) UNROLLED(j, 8) {
        store_pair(dst, m, n, row + i * 16, col + j * 8, sums[i][j].x, sums[i][j].y);
        store_pair(dst, m, n, row + i * 16 + 8, col + j * 8, sums[i][j].z, sums[i][j].w);
    }
}
