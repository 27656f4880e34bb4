// A GPU, through the driver's API.
#include "device/device.h"
#include "device/driver.h"
#include "device/readback.h"
#include "device/transfer.h"

enum { OLDEST_ARCHITECTURE = 60, OVERLAPS_LAUNCHES = 90 };

static CUmemoryPool pool; // NULL on a GPU that has no pools

static bool allocate(i64 bytes, void **data) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    readback_discard();
    CUdeviceptr address = 0;
    const CUresult result = pool ? UNCHECKED(cuMemAllocFromPoolAsync(&address, bytes, pool, STREAM))
                                 : UNCHECKED(cuMemAlloc_v2(&address, bytes));
    *data = result ? NULL : (void *)address;
    return result == CUDA_ERROR_OUT_OF_MEMORY ||
           driver_check(result, pool ? "cuMemAllocFromPoolAsync" : "cuMemAlloc");
}

// Freeing cannot raise. Whatever made it fail will fail the next call too.
static void release(void *data) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (context.usable && pool) UNCHECKED(cuMemFreeAsync((CUdeviceptr)data, STREAM));
    else if (context.usable) UNCHECKED(cuMemFree_v2((CUdeviceptr)data));
}

static bool map_host(i64 bytes, void **memory) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    return context.usable ? CALL(cuMemHostAlloc, memory, bytes, 0) : driver_refuse();
}

static bool trim(void) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    if (!pool) return true;
    return transfer_wait() && CALL(cuMemPoolTrimTo, pool, 0);
}

static bool clear(void *data, i64 bytes) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    readback_discard();
    return CALL(cuMemsetD8Async, (CUdeviceptr)data, 0, bytes, STREAM);
}

static void unload(Kernel kernel) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (context.usable) UNCHECKED(cuModuleUnload(kernel.module));
}

static bool load(const char *image, i64 Py_UNUSED(bytes), Kernel *kernel) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    if (!CALL(cuModuleLoadData, &kernel->module, image)) return false;
    if (CALL(cuModuleGetFunction, &kernel->function, kernel->module, "kernel")) return true;
    unload(*kernel);
    return false;
}

static bool launch(const Launch *launch) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    if (launch->shared_bytes &&
        !CALL(cuFuncSetAttribute, launch->kernel.function,
              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, launch->shared_bytes))
        return false;
    readback_note_launch();
    LaunchAttribute overlap = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value = {1}};
    const LaunchConfig config = {.grid = {launch->blocks, 1, 1},
                                 .block = {launch->threads, 1, 1},
                                 .shared_bytes = launch->shared_bytes,
                                 .stream = STREAM,
                                 .attributes = &overlap,
                                 .attribute_count = device.architecture >= OVERLAPS_LAUNCHES};
    return CALL(cuLaunchKernelEx, &config, launch->kernel.function, (void *[]){launch->params},
                NULL);
}

// A pool of our own, which keeps freed memory until it is trimmed.
static bool make_pool(int ordinal) {
    SCOPED_CONTEXT const ContextScope context = driver_enter_context();
    if (!context.usable) return driver_refuse();
    const PoolProperties properties = {.allocation_type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location_type = CU_MEM_LOCATION_TYPE_DEVICE,
                                       .location = ordinal};
    if (!pool && !CALL(cuMemPoolCreate, &pool, &properties)) return false;
    return CALL(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(u64){ULLONG_MAX});
}

static bool describe(CUdevice gpu, Device *found, int *has_pools) {
    int major = 0, minor = 0;
    const struct {
        CUdevice_attribute attribute;
        int *value;
    } wanted[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &found->units},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &found->shared_per_unit},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, &found->registers_per_unit},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &found->threads_per_unit},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &found->l2_bytes},
        {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, has_pools},
    };
    for (size_t k = 0; k < Py_ARRAY_LENGTH(wanted); k++)
        if (!CALL(cuDeviceGetAttribute, wanted[k].value, wanted[k].attribute, gpu)) return false;
    size_t bytes = 0;
    if (!CALL(cuDeviceTotalMem_v2, &bytes, gpu)) return false;
    if (!CALL(cuDeviceGetName, found->model, sizeof found->model, gpu)) return false;
    if (!CALL(cuDriverGetVersion, &found->driver_version)) return false;
    found->architecture = major * 10 + minor;
    found->memory_limit = (i64)bytes;
    return found->architecture >= OLDEST_ARCHITECTURE ||
           FAIL(PyExc_RuntimeError,
                "%s has compute capability %d.%d, and pygpured needs 6.0. Choose another GPU with "
                "PYGPURED_DEVICE=cuda:N, or set it to cpu",
                found->model, major, minor);
}

bool cuda_open(int ordinal, const char **absent) {
    static const Backend BACKEND = {
        .allocate = allocate,
        .free = release,
        .map_host = map_host,
        .trim = trim,
        .clear = clear,
        .upload = transfer_up,
        .download = transfer_down,
        .try_download = transfer_try_down,
        .load = load,
        .unload = unload,
        .launch = launch,
        .wait = transfer_wait,
    };
    if (!driver_open(absent)) return false;
    if (*absent) return true;
    int count = 0, has_pools = 0;
    if (!CALL(cuDeviceGetCount, &count)) return false;
    if (ordinal >= count)
        return FAIL(PyExc_RuntimeError,
                    "there is no cuda:%d, since the driver finds %d GPUs. Check PYGPURED_DEVICE "
                    "and CUDA_VISIBLE_DEVICES",
                    ordinal, count);

    Device found = {.backend = &BACKEND, .is_gpu = true, .ordinal = ordinal};
    PyOS_snprintf(found.name, sizeof found.name, "cuda:%d", ordinal);
    CUdevice gpu = 0;
    if (!CALL(cuDeviceGet, &gpu, ordinal) || !describe(gpu, &found, &has_pools)) return false;
    if (!CALL(cuDevicePrimaryCtxRetain, &driver.context, gpu)) return false;
    if (has_pools && !make_pool(ordinal)) return false;
    device = found;
    return true;
}
