// A stand-in for libcuda.so.1. Work runs at the call, on the simulator. A real cubin or PTX loads,
// and its launches do nothing, so from then on every download gives zeros.
//
//   STANDIN_MODEL                       names one of MODELS, whose limits launches must keep
//   STANDIN_GPUS, STANDIN_ARCHITECTURE, STANDIN_DRIVER, STANDIN_MEMORY   change the machine
//   standin_fail(name, skipped, code)   makes one later call of an entry point fail
//   standin_set_busy(is_busy)           says that work is still running
//   standin_is_waited_for()             whether a call has found it running since then
//   standin_calls_with_gil()            the entry points that were called with Python's GIL
//   standin_allocated_bytes()           what has not been freed
#include "device/driver_api.h"
#include "image.h"
#include "simulator.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter" // the signatures are NVIDIA's

#define X(name, ...) CUresult name(__VA_ARGS__);
DRIVER_FUNCTIONS(X)
#undef X

enum { INVALID_VALUE = 1, INVALID_IMAGE = 200, INVALID_CONTEXT = 201 };
enum { KIB = 1024, PAGE = 4096, ALIGNMENT = 256, REGISTERS_PER_UNIT = 65536 };

typedef struct {
    const char *key, *name;
    int architecture, units, threads_per_unit;
    int shared_per_unit, l2; // in KiB
} Model;

static const Model MODELS[] = {
    {"h100", "H100", 90, 132, 2048, 228, 50 * KIB},
    {"rtx", "RTX 4090", 89, 128, 1536, 100, 72 * KIB},
    {"rtx3090", "RTX 3090", 86, 82, 1536, 100, 6 * KIB},
    {"rtx5090", "RTX 5090", 120, 170, 1536, 100, 96 * KIB},
    {"p100", "P100", 60, 56, 2048, 64, 4 * KIB},
    {"t4", "T4", 75, 40, 1024, 64, 4 * KIB},
    // With so few multiprocessors, small arrays get the geometry that large ones get on a real GPU.
    {"tiny", "H100 with two multiprocessors", 90, 2, 2048, 228, KIB},
};

static char primary; // its address is the context, and every other handle
static _Thread_local CUcontext current;
static long long allocated;
static _Atomic int busy, waited_for;
static int skipped_a_launch;
static char calls_with_gil[4096];
static struct {
    char name[64];
    int skipped, code;
} fault;

void standin_fail(const char *name, int skipped, int code) {
    snprintf(fault.name, sizeof fault.name, "%s", name);
    fault.skipped = skipped;
    fault.code = code;
}

void standin_set_busy(int is_busy) {
    waited_for = 0;
    busy = is_busy;
}

int standin_is_waited_for(void) { return waited_for; }
const char *standin_calls_with_gil(void) { return calls_with_gil; }
long long standin_allocated_bytes(void) { return allocated; }

static long long setting(const char *name, long long usual) {
    const char *text = getenv(name);
    return text ? strtoll(text, NULL, 10) : usual;
}

static CUresult progress(void) {
    if (!busy) return CUDA_SUCCESS;
    waited_for = 1;
    return CUDA_ERROR_NOT_READY;
}

static void wait_while_busy(void) {
    while (progress()) usleep(1000);
}

__attribute__((weak)) int PyGILState_Check(void);

static void note_gil(const char *name) {
    if (!PyGILState_Check || !PyGILState_Check() || strstr(calls_with_gil, name)) return;
    const size_t used = strlen(calls_with_gil);
    snprintf(calls_with_gil + used, sizeof calls_with_gil - used, "%s ", name);
}

static CUresult refusal(const char *name, int needs_context) {
    note_gil(name);
    if (strcmp(name, fault.name) == 0 &&
        __atomic_fetch_sub(&fault.skipped, 1, __ATOMIC_RELAXED) == 0)
        return fault.code;
    return needs_context && current != &primary ? INVALID_CONTEXT : CUDA_SUCCESS;
}

// An entry point's result: a refusal if there is one, and only otherwise the expression's value.
#define ANSWER(needs_context, result) (refusal(__func__, needs_context) ?: (result))
#define SUCCEED(effect)                                                                            \
    ({                                                                                             \
        effect;                                                                                    \
        CUDA_SUCCESS;                                                                              \
    })
#define ANYWHERE(effect) ANSWER(0, SUCCEED(effect))
#define IN_CONTEXT(effect) ANSWER(1, SUCCEED(effect))
#define NOTHING (void)0

static const Model *model(void) {
    const char *key = getenv("STANDIN_MODEL");
    if (!key) return &MODELS[0];
    for (size_t k = 0; k < sizeof MODELS / sizeof *MODELS; k++)
        if (strcmp(key, MODELS[k].key) == 0) return &MODELS[k];
    abort();
}

static int architecture(void) {
    return (int)setting("STANDIN_ARCHITECTURE", model()->architecture);
}

static int attribute_value(int attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return architecture() / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return architecture() % 10;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return architecture() > 60;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return model()->units;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return model()->threads_per_unit;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return REGISTERS_PER_UNIT;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
        return model()->shared_per_unit * KIB;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return model()->l2 * KIB;
    default: abort();
    }
}

static long long total_memory(void) { return setting("STANDIN_MEMORY", 1LL << 31); }
static size_t round_up(size_t n, size_t multiple) {
    return (n + multiple - 1) / multiple * multiple;
}

// An allocation holds rubbish and lies between two pages that fault. The page before those has its
// size.
static CUresult allocate(CUdeviceptr *data, size_t bytes) {
    const size_t body = round_up(bytes, PAGE);
    if (allocated + (long long)bytes > total_memory()) return CUDA_ERROR_OUT_OF_MEMORY;
    char *start =
        mmap(NULL, body + 3UL * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
    char *first = start + 2L * PAGE;
    memcpy(start, &bytes, sizeof bytes);
    memset(first, 0xfd, body);
    mprotect(first - PAGE, PAGE, PROT_NONE);
    mprotect(first + body, PAGE, PROT_NONE);
    *data = (CUdeviceptr)(first + body - round_up(bytes, ALIGNMENT));
    allocated += (long long)bytes;
    return CUDA_SUCCESS;
}

static void release(CUdeviceptr data) {
    size_t *start = (size_t *)(data / PAGE * PAGE - 2UL * PAGE);
    allocated -= (long long)*start;
    munmap(start, round_up(*start, PAGE) + 3UL * PAGE);
}

static CUresult load(CUmodule *module, const ImageHeader *image) {
    if (memcmp(image->magic, IMAGE_MAGIC, sizeof image->magic) != 0) {
        *module = &primary;
        const int is_real = memcmp(image, "\177ELF", 4) == 0 || memcmp(image, "//", 2) == 0;
        return is_real ? CUDA_SUCCESS : INVALID_IMAGE;
    }
    char path[] = P_tmpdir "/standin-XXXXXX";
    const int file = mkstemp(path);
    if (file < 0) return INVALID_IMAGE;
    *module = write(file, image + 1, image->bytes) == image->bytes ? dlopen(path, RTLD_NOW) : NULL;
    close(file);
    unlink(path);
    return *module ? CUDA_SUCCESS : INVALID_IMAGE;
}

// Kernels find the simulator's functions here.
__attribute__((constructor)) static void export_simulator(void) {
    dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL | RTLD_NOLOAD);
}

// Stands for the kernel of any real image.
static SimulatedKernel real_kernel = {.max_threads = MAX_BLOCK_THREADS};

static CUresult launch(const CUlaunchConfig *config, const SimulatedKernel *kernel,
                       const void *params) {
    const unsigned blocks = config->grid[0];
    const int threads = (int)config->block[0];
    if (!blocks || blocks >> 31) return INVALID_VALUE;
    if (threads < 1 || threads > MAX_BLOCK_THREADS || threads > kernel->max_threads)
        return INVALID_VALUE;
    if (config->attribute_count && architecture() < 90) return INVALID_VALUE;
    if (kernel == &real_kernel) {
        skipped_a_launch = 1;
        return CUDA_SUCCESS;
    }
    const int bytes = (int)config->shared_bytes;
    if (bytes < kernel->requested_bytes || bytes > kernel->allowed_bytes) return INVALID_VALUE;
    const int finished = simulate(kernel, params, blocks, threads, model()->units);
    return finished ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_TIMEOUT;
}

static CUresult allow_shared(SimulatedKernel *kernel, int bytes) {
    if (architecture() < 70 || bytes >= model()->shared_per_unit * KIB) return INVALID_VALUE;
    kernel->allowed_bytes = bytes;
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
    return ANSWER(0, setting("STANDIN_GPUS", 1) ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE);
}
CUresult cuDriverGetVersion(int *version) {
    return ANYWHERE(*version = (int)setting("STANDIN_DRIVER", 13000));
}
CUresult cuGetErrorString(CUresult error, const char **text) {
    return ANYWHERE(*text = "a stand-in error");
}
CUresult cuDeviceGetCount(int *count) { return ANYWHERE(*count = (int)setting("STANDIN_GPUS", 1)); }
CUresult cuDeviceGet(CUdevice *gpu, int ordinal) { return ANYWHERE(*gpu = ordinal); }
CUresult cuDeviceGetName(char *name, int size, CUdevice gpu) {
    return ANYWHERE(snprintf(name, size, "Stand-in %s", model()->name));
}
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice gpu) {
    return ANYWHERE(*value = attribute_value(attribute));
}
CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice gpu) {
    return ANYWHERE(*bytes = total_memory());
}
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice gpu) {
    return ANYWHERE(*context = &primary);
}
CUresult cuCtxGetCurrent(CUcontext *context) { return ANYWHERE(*context = current); }
CUresult cuCtxSetCurrent(CUcontext context) { return ANYWHERE(current = context); }
CUresult cuMemAlloc_v2(CUdeviceptr *data, size_t bytes) { return ANSWER(1, allocate(data, bytes)); }
CUresult cuMemFree_v2(CUdeviceptr data) { return IN_CONTEXT(release(data)); }
CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
    return IN_CONTEXT(*pool = &primary);
}
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) {
    return IN_CONTEXT(NOTHING);
}
CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t bytes) { return IN_CONTEXT(NOTHING); }
CUresult cuMemAllocFromPoolAsync(CUdeviceptr *data, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
    return ANSWER(1, allocate(data, bytes));
}
CUresult cuMemFreeAsync(CUdeviceptr data, CUstream stream) { return IN_CONTEXT(release(data)); }
CUresult cuMemHostAlloc(void **host, size_t bytes, unsigned flags) {
    return IN_CONTEXT(*host = malloc(bytes));
}
CUresult cuMemsetD8Async(CUdeviceptr data, unsigned char value, size_t bytes, CUstream stream) {
    return IN_CONTEXT(memset((void *)data, value, bytes));
}
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr data, const void *host, size_t bytes, CUstream stream) {
    return IN_CONTEXT(memcpy((void *)data, host, bytes));
}
CUresult cuMemcpyDtoHAsync_v2(void *host, CUdeviceptr data, size_t bytes, CUstream stream) {
    return IN_CONTEXT(skipped_a_launch ? memset(host, 0, bytes)
                                       : memcpy(host, (void *)data, bytes));
}
CUresult cuEventCreate(CUevent *event, unsigned flags) { return IN_CONTEXT(*event = &primary); }
CUresult cuEventRecord(CUevent event, CUstream stream) { return IN_CONTEXT(NOTHING); }
CUresult cuEventSynchronize(CUevent event) { return IN_CONTEXT(NOTHING); }
CUresult cuEventQuery(CUevent event) { return ANSWER(1, progress()); }
CUresult cuEventDestroy_v2(CUevent event) { return IN_CONTEXT(NOTHING); }
CUresult cuStreamQuery(CUstream stream) { return ANSWER(1, progress()); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    return IN_CONTEXT(NOTHING);
}
CUresult cuCtxSynchronize(void) { return IN_CONTEXT(wait_while_busy()); }
CUresult cuCtxGetDevice(CUdevice *gpu) { return ANYWHERE(*gpu = 0); }
CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr data) {
    return IN_CONTEXT(*(int *)value = 0);
}
CUresult cuStreamSynchronize(CUstream stream) { return IN_CONTEXT(NOTHING); }
CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    return ANSWER(1, load(module, image));
}
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    return IN_CONTEXT(*function = module == &primary ? &real_kernel : dlsym(module, name));
}
CUresult cuModuleUnload(CUmodule module) {
    return IN_CONTEXT(module == &primary ? 0 : dlclose(module));
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    return ANSWER(1, allow_shared(function, value));
}
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **params,
                          void **extra) {
    return ANSWER(1, launch(config, function, params[0]));
}
