// CUB's algorithms behind one C signature, and a kernel that does nothing.
#include <cub/cub.cuh>

#define EXPORT(name, T, call)                                                                      \
    extern "C" int name(void *scratch, const T *x, T *out, const long *offsets, size_t bytes,      \
                        long count) {                                                              \
        return call;                                                                               \
    }
#define EXPORT_ALL(dtype, T)                                                                       \
    EXPORT(sum_##dtype, T, cub::DeviceReduce::Sum(scratch, bytes, x, out, int(count)))             \
    EXPORT(cumsum_##dtype, T, cub::DeviceScan::InclusiveSum(scratch, bytes, x, out, int(count)))   \
    EXPORT(segments_##dtype, T,                                                                    \
           cub::DeviceSegmentedReduce::Sum(scratch, bytes, x, out, count, offsets, offsets + 1))

EXPORT_ALL(float32, float)
EXPORT_ALL(float64, double)

__global__ void nothing() {}

extern "C" int launch_nothing(int times) {
    while (times--) nothing<<<1, 32>>>();
    return cudaDeviceSynchronize();
}
