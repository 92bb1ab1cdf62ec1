// Tensor cores. One instruction, mma, makes the 32 work-items of a warp multiply a
// 16 x 16 matrix of halves by a 16 x 8 one, and add that to 16 x 8 floats: 2,048
// products. OpenCL has no name for it, so it is written in NVIDIA's assembly, PTX.
//
// The matrices are spread over the warp's registers, two halves in each. Lane
// 4 * line + pair holds, with k = 2 * pair:
//
//     of a      rows line and line + 8,   terms k, k + 1 and k + 8, k + 9
//     of b      column line,              the same terms
//     of sums   rows line and line + 8,   columns k and k + 1
//
// Each row of a work-group is a warp, and owns 64 x 32 elements of dst. To keep the
// kernel short, its tiles must divide n, and the factors come straight from global
// memory. The library's kernel passes them through local memory, and loads ahead.

#define DOWN 4   // a warp's blocks of 16 rows
#define ACROSS 4 // and of 8 columns

#ifndef mma // a test supplies its own, on devices without tensor cores
// Returns a * b + sums.
static inline __attribute__((always_inline)) float4 mma(uint4 a, uint2 b, float4 sums)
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

// Two halves that lie side by side, and two that lie one above the other.
static uint beside(__global const ushort *first) { return *(__global const uint *)first; }
static uint above(__global const ushort *first, int n) { return first[0] | (uint)first[n] << 16; }

__kernel void matmul_tensor(__global float *dst, __global const ushort *a, __global const ushort *b, int n)
{
    int line = get_local_id(0) / 4, k = get_local_id(0) % 4 * 2;
    int top = get_global_id(1) * 16 * DOWN, left = get_group_id(0) * 8 * ACROSS;
    float4 sums[DOWN][ACROSS] = {{(float4)(0)}};

    for (int first = 0; first < n; first += 16) {
        uint2 from_b[ACROSS];
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
            __global const ushort *column = b + (first + k) * n + left + 8 * j + line;
            from_b[j] = (uint2)(above(column, n), above(column + 8 * n, n));
        }
#pragma unroll
        for (int i = 0; i < DOWN; i++) {
            __global const ushort *row = a + (top + 16 * i + line) * n + first + k;
            uint4 from_a = (uint4)(beside(row), beside(row + 8 * n), beside(row + 8), beside(row + 8 * n + 8));
#pragma unroll
            for (int j = 0; j < ACROSS; j++)
                sums[i][j] = mma(from_a, from_b[j], sums[i][j]);
        }
    }

#pragma unroll
    for (int i = 0; i < DOWN; i++)
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
            __global float *row = dst + (top + 16 * i + line) * n + left + 8 * j + k;
            vstore2(sums[i][j].lo, 0, row);
            vstore2(sums[i][j].hi, 0, row + 8 * n);
        }
}
