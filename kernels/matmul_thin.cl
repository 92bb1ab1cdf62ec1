// Thin matrix products and batches: what both schedules share. It follows matmul.cl.
//
// Where a side is short, an element of the larger factor is used only a few times, and
// packing it would cost more than the product. So these kernels read the factors where
// they lie, through strides, which also serves transposed views and batches.
//
// A small result has too few elements to keep a device busy. Its sums are then cut into
// slices of `depth` terms (split-K). Each slice has its own copy of the result, and
// matmul_fold adds those up in a fixed order:
//
//     parts[slice][matrix of the batch][row][column]
//
//   GROUP_SIZE  work-items in a group

// How a factor lies in its buffer, in elements. Its lines are the rows of a, or the columns of b.
typedef struct {
    long offset, matrix, line, term;
} strides;

#define PRODUCT_PARAMETERS \
    __global REAL *restrict parts, __global const INPUT *a, long4 a_strides, __global const INPUT *b, long4 b_strides, \
        long count, long m, long k, long n, long slices, int depth

// One slice of one product of the batch.
typedef struct {
    __global REAL *dst;
    __global const INPUT *a, *b;
    strides in_a, in_b;
    int terms;
} slice;

INLINE strides strides_of(long4 v) { return (strides){v.x, v.y, v.z, v.w}; }

INLINE slice slice_of(long number, PRODUCT_PARAMETERS)
{
    const long first = number / count * depth, matrix = number % count;
    const strides in_a = strides_of(a_strides), in_b = strides_of(b_strides);
    return (slice){parts + number * m * n, a + in_a.offset + matrix * in_a.matrix + first * in_a.term,
                   b + in_b.offset + matrix * in_b.matrix + first * in_b.term, in_a, in_b, (int)min(k - first, (long)depth)};
}
#define SLICE(number) slice_of(number, parts, a, a_strides, b, b_strides, count, m, k, n, slices, depth)

// A work-group owns `width` neighbouring elements of dst. The work-items of one element
// take its slices in turn, with Kahan's compensation, and then add their sums as a tree.
__kernel void matmul_fold(__global REAL *restrict dst, __global const REAL *restrict parts, long size, long slices, int width,
                          GROUP_RANGE)
{
    __local REAL sums[GROUP_SIZE];
    const int item = get_local_id(0), height = GROUP_SIZE / width;
    const long i = (long)GROUP_ID(0) * width + item % width;
    REAL sum = 0, lost = 0;
    for (long s = item / width; s < slices && i < size; s += 4 * height) {
        REAL term = 0;
        UNROLLED(j, 4) term += s + j * height < slices ? parts[(s + j * height) * size + i] : 0;
        term += lost;
        const REAL after = sum + term;
        lost = isfinite(after) ? term - (after - sum) : 0;
        sum = after;
    }
    sums[item] = sum;
    for (int distance = GROUP_SIZE / 2; distance >= width; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < distance)
            sums[item] = sum += sums[item + distance];
    }
    if (item < width && i < size)
        dst[i] = sum;
}
