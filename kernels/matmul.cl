// The matrix product (GEMM): dst[r][c] is the sum over t of a[r][t] * b[t][c], where a
// is m × k and b is k × n. In these files a "term" is one value of t. Each element of
// a factor is needed by a whole row or column of dst, so speed comes from using it
// many times once it has been loaded.
//
// This file is in every product's program. It holds what they share, and two
// simple kernels. The launcher chooses among these:
//
//   NAIVE             A work-item owns an element of dst, and reads global memory.
//   LOCAL             The same, from tiles that its work-group keeps in local memory.
//   matmul_thin.cl    Products with a short side, such as a matrix by a vector, and batches.
//   matmul_gpu.cl     Register blocking, for other products on a GPU.
//   matmul_tensor.cl  Tensor cores, for halves on NVIDIA from compute capability 8.0.
//   matmul_cpu.cl     Cache blocking, for other products on a CPU.
//
// The last three first pack both factors into padded panels, so that all shapes share
// one main loop. Without tensor cores, packing also turns halves into float32.
//
// One long float32 sum drifts when its terms all round the same way, so this is
// blocked summation on three levels. Terms are added in runs of RUN (256 by default),
// runs are added into a slab (8,192 terms), and matmul_gather adds up the slabs with
// Kahan's compensation. A longer run or slab can exceed the promised error. A kernel's
// `first` and `depth` are its slab's first term and number of terms.
//
//   REAL    float or double: the type of sums and of dst
//   INPUT   the factors' type: REAL, or ushort with HALVES defined
//   RUN     a power of two

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifdef __clang__
#define ROLLED _Pragma("clang loop unroll(disable)")
#else
#define ROLLED _Pragma("unroll 1")
#endif

#ifdef HALVES
#define READ(matrix, i) vload_half(0, (__global const half *)((matrix) + (i)))
#else
#define READ(matrix, i) (matrix)[i]
#endif

// Work-groups may have any shape, and are numbered along dimension 0.
INLINE long item_number(GROUP_RANGE)
{
    return ((long)GROUP_ID(0) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

// Adds a slab's product to dst, an element a work-item. What rounding loses is
// kept, and goes in with the next slab (Kahan's summation).
__kernel void matmul_gather(__global REAL *restrict dst, __global REAL *restrict lost,
                            __global const REAL *restrict slab, long count, GROUP_RANGE)
{
    long i = item_number(group_range);
    if (i >= count)
        return;
    REAL before = dst[i], term = slab[i] + lost[i], after = before + term;
    dst[i] = after;
    lost[i] = isfinite(after) ? term - (after - before) : 0; // or an infinity would turn into NaN
}

#ifdef NAIVE
// A work-item owns one element of dst, and a work-group a tile of its own shape.
// Every multiplication costs two loads from global memory.
__kernel void matmul_naive(__global REAL *restrict dst, __global const INPUT *a, __global const INPUT *b,
                           long m, long k, long n, long first, int depth, GROUP_RANGE)
{
    uint across = (n + get_local_size(0) - 1) / get_local_size(0), tile = GROUP_ID(0);
    long row = (long)(tile / across) * get_local_size(1) + get_local_id(1);
    long col = (long)(tile % across) * get_local_size(0) + get_local_id(0);
    if (row >= m || col >= n)
        return;
    REAL total = 0;
    for (int run = 0; run < depth; run += RUN) {
        REAL sum = 0;
        for (long t = first + run; t < first + min(run + RUN, depth); t++)
            sum += READ(a, row * k + t) * READ(b, t * n + col);
        total += sum;
    }
    dst[row * n + col] = total;
}
#endif

#ifdef LOCAL
// As above, but the work-group first copies STEP terms of its rows of a and its
// columns of b to local memory, so that one global load serves a whole row or
// column of work-items. Past the last term both copies hold zeros.
//
//   GROUP_X, GROUP_Y  the work-group's shape
//   STEP              a power of two, at most RUN
__kernel void matmul_local(__global REAL *restrict dst, __global const INPUT *a, __global const INPUT *b,
                           long m, long k, long n, long first, int depth, GROUP_RANGE)
{
    __local REAL a_tile[GROUP_Y][STEP], b_tile[STEP][GROUP_X];
    uint across = (n + GROUP_X - 1) / GROUP_X, tile = GROUP_ID(0);
    int x = get_local_id(0), y = get_local_id(1);
    long row = (long)(tile / across) * GROUP_Y + y, col = (long)(tile % across) * GROUP_X + x;

    REAL total = 0, sum = 0;
    for (int done = 0; done < depth; done += STEP) {
        for (int t = x; t < STEP; t += GROUP_X)
            a_tile[y][t] = row < m && done + t < depth ? READ(a, row * k + first + done + t) : 0;
        for (int t = y; t < STEP; t += GROUP_Y)
            b_tile[t][x] = col < n && done + t < depth ? READ(b, (first + done + t) * n + col) : 0;
        barrier(CLK_LOCAL_MEM_FENCE);

        bool new_run = done % RUN == 0;
        total += new_run ? sum : 0;
        sum = new_run ? 0 : sum;
        for (int t = 0; t < STEP; t++)
            sum += a_tile[y][t] * b_tile[t][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && col < n)
        dst[row * n + col] = total + sum;
}
#endif
