// CUB's algorithms with C linkage, for peer_cub.py. Each is slow to compile, so
// that script builds the four parts side by side.
//
// All take the same arguments, run on the default stream and return a
// cudaError_t. As in CUB, a call with no scratch only sets scratch_bytes.

#include <cub/version.cuh>

#define ALGORITHM(name, Out, In) \
    extern "C" int name(void *scratch, size_t *scratch_bytes, Out *out, const In *a, const In *b, int n, int bins, double low, double high)

extern "C" int version() { return CUB_VERSION; }

extern "C" const char *describe(int status) { return cudaGetErrorString(static_cast<cudaError_t>(status)); }

#if defined(REDUCE)
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

ALGORITHM(sum_float32, float, float) { return cub::DeviceReduce::Sum(scratch, *scratch_bytes, a, out, n); }

struct Product {
    const float *a, *b;
    __host__ __device__ float operator()(int i) const { return a[i] * b[i]; }
};

ALGORITHM(dot_float32, float, float)
{
    auto products = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Product{a, b});
    return cub::DeviceReduce::Sum(scratch, *scratch_bytes, products, out, n);
}

#elif defined(SCAN)
#include <cub/device/device_scan.cuh>

ALGORITHM(scan_float32, float, float) { return cub::DeviceScan::InclusiveSum(scratch, *scratch_bytes, a, out, n); }

#elif defined(HISTOGRAM)
#include <cub/device/device_histogram.cuh>

ALGORITHM(histogram_uint8, int, unsigned char)
{
    return cub::DeviceHistogram::HistogramEven(scratch, *scratch_bytes, a, out, bins + 1, int(low), int(high), n);
}

ALGORITHM(histogram_float32, int, float)
{
    return cub::DeviceHistogram::HistogramEven(scratch, *scratch_bytes, a, out, bins + 1, float(low), float(high), n);
}

#elif defined(SORT)
#include <cub/device/device_radix_sort.cuh>

ALGORITHM(sort_uint32, unsigned, unsigned) { return cub::DeviceRadixSort::SortKeys(scratch, *scratch_bytes, a, out, n); }

ALGORITHM(sort_float32, float, float) { return cub::DeviceRadixSort::SortKeys(scratch, *scratch_bytes, a, out, n); }
#endif
