// CUB's algorithms behind one C signature, and a kernel that does nothing.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

// With the length of the longest segment, CUB gives short segments a thread or a warp each, and
// not a block. Its Python interface takes that hint, and in C++ only the dispatcher does.
template <typename T>
static cudaError_t sum_segments(void *scratch, size_t bytes, const T *x, T *out, long count,
                                const long *offsets, [[maybe_unused]] size_t longest) {
#if CCCL_VERSION >= 3006000
    return cub::detail::segmented_reduce::dispatch(scratch, bytes, x, out, count, offsets,
                                                   offsets + 1, cuda::std::plus<>{}, T{}, longest,
                                                   nullptr);
#else // the linter reads a toolkit's headers
    return cub::DeviceSegmentedReduce::Sum(scratch, bytes, x, out, count, offsets, offsets + 1);
#endif
}

#define EXPORT(name, T, call)                                                                      \
    extern "C" int name(void *scratch, const T *x, T *out, const long *offsets, size_t bytes,      \
                        long count, long segments, size_t longest) {                               \
        return call;                                                                               \
    }
#define EXPORT_ALL(dtype, T)                                                                       \
    EXPORT(sum_##dtype, T, cub::DeviceReduce::Sum(scratch, bytes, x, out, int(count)))             \
    EXPORT(cumsum_##dtype, T, cub::DeviceScan::InclusiveSum(scratch, bytes, x, out, int(count)))   \
    EXPORT(segments_##dtype, T, sum_segments(scratch, bytes, x, out, segments, offsets, longest))

EXPORT_ALL(float32, float)
EXPORT_ALL(float64, double)
EXPORT(sort_float32, float, cub::DeviceRadixSort::SortKeys(scratch, bytes, x, out, int(count)))
EXPORT(sort_segments_float32, float,
       cub::DeviceSegmentedSort::SortKeys(scratch, bytes, x, out, int(count), int(segments),
                                          offsets, offsets + 1))

// y = a * y + b is a scan of pairs (a, b), of which only the second halves are stored.
struct ReadStep {
    const float *a, *b;
    __host__ __device__ float2 operator()(int i) const { return {a[i], b[i]}; }
};
struct JoinSteps {
    __host__ __device__ float2 operator()(float2 first, float2 second) const {
        return {first.x * second.x, second.x * first.y + second.y};
    }
};
struct ValueOfStep {
    __host__ __device__ float operator()(float2 step) const { return step.y; }
};

extern "C" int recurrence_float32(void *scratch, const float *a, float *out, const float *b,
                                  size_t bytes, long count, long /*segments*/, size_t /*longest*/) {
    const auto steps =
        thrust::make_transform_iterator(thrust::make_counting_iterator(0), ReadStep{a, b});
    const auto values = thrust::make_transform_output_iterator(out, ValueOfStep{});
    return cub::DeviceScan::InclusiveScan(scratch, bytes, steps, values, JoinSteps{}, int(count));
}

extern "C" int cccl_version() { return CCCL_VERSION; }

__global__ void nothing() {}

extern "C" int launch_nothing(int times) {
    while (times--) nothing<<<1, 32>>>();
    return cudaDeviceSynchronize();
}
