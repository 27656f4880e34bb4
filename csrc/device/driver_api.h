// The part of the CUDA driver's API that is used. A test checks it against NVIDIA's cuda.h.
#ifndef PYGPURED_DRIVER_API_H
#define PYGPURED_DRIVER_API_H

#include <stddef.h>

// X(name, value)
#define DRIVER_CONSTANTS(X)                                                                        \
    X(CUDA_SUCCESS, 0)                                                                             \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                                                                 \
    X(CUDA_ERROR_NO_DEVICE, 100)                                                                   \
    X(CUDA_ERROR_NOT_READY, 600)                                                                   \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                              \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                      \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                \
    X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                                       \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)                                      \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81)                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 82)                                    \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)                                             \
    X(CU_EVENT_DISABLE_TIMING, 2)                                                                  \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                          \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)                                    \
    X(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                                            \
    X(CU_MEM_LOCATION_TYPE_DEVICE, 1)                                                              \
    X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)

// X(name, parameters...). Each returns a CUresult.
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuInit, unsigned flags)                                                                      \
    X(cuDriverGetVersion, int *version)                                                            \
    X(cuGetErrorString, CUresult error, const char **text)                                         \
    X(cuDeviceGetCount, int *count)                                                                \
    X(cuDeviceGet, CUdevice *gpu, int ordinal)                                                     \
    X(cuDeviceGetName, char *name, int size, CUdevice gpu)                                         \
    X(cuDeviceGetAttribute, int *value, CUdevice_attribute attribute, CUdevice gpu)                \
    X(cuDeviceTotalMem_v2, size_t *bytes, CUdevice gpu)                                            \
    X(cuDevicePrimaryCtxRetain, CUcontext *context, CUdevice gpu)                                  \
    X(cuCtxGetCurrent, CUcontext *context)                                                         \
    X(cuCtxSetCurrent, CUcontext context)                                                          \
    X(cuCtxGetDevice, CUdevice *gpu)                                                               \
    X(cuCtxSynchronize, void)                                                                      \
    X(cuPointerGetAttribute, void *value, CUpointer_attribute attribute, CUdeviceptr data)         \
    X(cuMemAlloc_v2, CUdeviceptr *data, size_t bytes)                                              \
    X(cuMemFree_v2, CUdeviceptr data)                                                              \
    X(cuMemPoolCreate, CUmemoryPool *pool, const CUmemPoolProps *properties)                       \
    X(cuMemPoolSetAttribute, CUmemoryPool pool, CUmemPool_attribute attribute, void *value)        \
    X(cuMemPoolTrimTo, CUmemoryPool pool, size_t bytes)                                            \
    X(cuMemAllocFromPoolAsync, CUdeviceptr *data, size_t bytes, CUmemoryPool pool,                 \
      CUstream stream)                                                                             \
    X(cuMemFreeAsync, CUdeviceptr data, CUstream stream)                                           \
    X(cuMemHostAlloc, void **host, size_t bytes, unsigned flags)                                   \
    X(cuMemsetD8Async, CUdeviceptr data, unsigned char value, size_t bytes, CUstream stream)       \
    X(cuMemcpyHtoDAsync_v2, CUdeviceptr data, const void *host, size_t bytes, CUstream stream)     \
    X(cuMemcpyDtoHAsync_v2, void *host, CUdeviceptr data, size_t bytes, CUstream stream)           \
    X(cuEventCreate, CUevent *event, unsigned flags)                                               \
    X(cuEventRecord, CUevent event, CUstream stream)                                               \
    X(cuEventSynchronize, CUevent event)                                                           \
    X(cuEventQuery, CUevent event)                                                                 \
    X(cuEventDestroy_v2, CUevent event)                                                            \
    X(cuStreamQuery, CUstream stream)                                                              \
    X(cuStreamWaitEvent, CUstream stream, CUevent event, unsigned flags)                           \
    X(cuStreamSynchronize, CUstream stream)                                                        \
    X(cuModuleLoadData, CUmodule *module, const void *image)                                       \
    X(cuModuleGetFunction, CUfunction *function, CUmodule module, const char *name)                \
    X(cuModuleUnload, CUmodule module)                                                             \
    X(cuFuncSetAttribute, CUfunction function, CUfunction_attribute attribute, int value)          \
    X(cuLaunchKernelEx, const CUlaunchConfig *config, CUfunction function, void **params,          \
      void **extra)

#ifndef CUDA_VERSION
#define X(name, value) name = (value),
enum { DRIVER_CONSTANTS(X) };
#undef X

typedef int CUresult, CUdevice;
typedef int CUdevice_attribute, CUfunction_attribute, CUmemPool_attribute, CUpointer_attribute;
typedef unsigned long long CUdeviceptr;
typedef void *CUcontext, *CUstream, *CUevent, *CUmodule, *CUfunction, *CUmemoryPool;
#endif

typedef struct {
    int allocation_type, handle_types, location_type, location;
    char unused[72];
} PoolProperties;

typedef struct {
    int id, padding;
    long long value[8];
} LaunchAttribute;

typedef struct {
    unsigned grid[3], block[3], shared_bytes;
    CUstream stream;
    LaunchAttribute *attributes;
    unsigned attribute_count;
} LaunchConfig;

#ifndef CUDA_VERSION
typedef PoolProperties CUmemPoolProps;
typedef LaunchConfig CUlaunchConfig;
#endif

#endif
