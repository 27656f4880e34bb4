// CUB's algorithms behind one C signature, and a kernel that does nothing.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>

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
                        long count, size_t longest) {                                              \
        return call;                                                                               \
    }
#define EXPORT_ALL(dtype, T)                                                                       \
    EXPORT(sum_##dtype, T, cub::DeviceReduce::Sum(scratch, bytes, x, out, int(count)))             \
    EXPORT(cumsum_##dtype, T, cub::DeviceScan::InclusiveSum(scratch, bytes, x, out, int(count)))   \
    EXPORT(segments_##dtype, T, sum_segments(scratch, bytes, x, out, count, offsets, longest))

EXPORT_ALL(float32, float)
EXPORT_ALL(float64, double)

extern "C" int cccl_version() { return CCCL_VERSION; }

__global__ void nothing() {}

extern "C" int launch_nothing(int times) {
    while (times--) nothing<<<1, 32>>>();
    return cudaDeviceSynchronize();
}
