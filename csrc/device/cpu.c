// The CPU device. Kernels are shared objects, and everything has finished when it returns.
#include "core/hooks.h"
#include "device/device.h"
#include "device/workers.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum { ALIGNMENT = 64, HUGE_PAGE = 2 * MIB, WORK_PER_CHUNK = 1 << 17, BYTES_PER_CHUNK = MIB };

enum { SLICES = 64 }; // of a launch that a signal can stop

// Sums are split by this figure and not by the count of cores, so their bits do not depend on it.
enum { UNITS = 16 };

// A unit is one thread. Its shared memory is on its stack, and should stay in its core's cache.
enum { SHARED_BYTES = 128 * KIB, REGISTERS = 256, L2_BYTES = 16 * MIB };

typedef void CpuKernel(const void *params, unsigned first, unsigned end);

static bool allocate(i64 bytes, void **data) {
    const bool huge = bytes >= 2LL * HUGE_PAGE;
    if (posix_memalign(data, huge ? HUGE_PAGE : ALIGNMENT, bytes)) *data = NULL;
    else if (huge) madvise(*data, bytes, MADV_HUGEPAGE);
    return true;
}

static bool nothing_to_do(void) { return true; }

static bool clear(void *data, i64 bytes) {
    memset(data, 0, bytes);
    return true;
}

typedef struct {
    char *to;
    const char *from;
} Copy;

static void copy_range(void *context, int Py_UNUSED(worker), i64 first, i64 end) {
    const Copy *copy = context;
    memcpy(copy->to + first, copy->from + first, end - first);
}

static bool copy(void *to, const void *from, i64 bytes) {
    Copy whole = {to, from};
    if (bytes <= BYTES_PER_CHUNK) copy_range(&whole, 0, 0, bytes);
    else WITHOUT_GIL(workers_run(copy_range, &whole, bytes, BYTES_PER_CHUNK, MAX_WORKERS));
    return true;
}

static bool try_download(void *host, const void *data, i64 bytes, bool *done) {
    *done = true;
    return copy(host, data, bytes);
}

static bool load(const char *image, i64 bytes, Kernel *kernel) {
    OWNED PyObject *handle = hook_call(HOOK_load_shared_object, "(y#)", image, (Py_ssize_t)bytes);
    if (!handle) return false;
    kernel->module = PyLong_AsVoidPtr(handle);
    kernel->function = dlsym(kernel->module, "kernel");
    return kernel->function || FAIL(PyExc_RuntimeError, "cannot load a kernel: %s", dlerror());
}

static void unload(Kernel kernel) { dlclose(kernel.module); }

typedef struct {
    const Launch *launch;
    i64 first;
} Slice;

static void run_blocks(void *context, int Py_UNUSED(worker), i64 first, i64 end) {
    const Slice *slice = context;
    const Launch *launch = slice->launch;
    CpuKernel *kernel = (CpuKernel *)launch->kernel.function;
    kernel(launch->params, slice->first + first, slice->first + end);
}

static bool launch(const Launch *launch) {
    Slice slice = {launch, 0};
    if (launch->work < 2LL * WORK_PER_CHUNK && !launch->can_stop) {
        run_blocks(&slice, 0, 0, launch->blocks);
        return true;
    }
    const i64 step =
        launch->can_stop ? greatest(launch->blocks / SLICES, workers_available()) : launch->blocks;
    const i64 chunk = least(divide_up(launch->blocks, launch->work / WORK_PER_CHUNK + 1),
                            divide_up(step, workers_available()));
    for (; slice.first < launch->blocks; slice.first += step) {
        if (slice.first && PyErr_CheckSignals() < 0) return false;
        WITHOUT_GIL(workers_run(run_blocks, &slice, least(step, launch->blocks - slice.first),
                                chunk, MAX_WORKERS));
    }
    return true;
}

void cpu_open(void) {
    static const Backend BACKEND = {
        .allocate = allocate,
        .free = free,
        .trim = nothing_to_do,
        .clear = clear,
        .upload = copy,
        .download = copy,
        .try_download = try_download,
        .load = load,
        .unload = unload,
        .launch = launch,
        .wait = nothing_to_do,
    };
    struct sysinfo machine;
    sysinfo(&machine);
    device =
        (Device){.backend = &BACKEND,
                 .name = "cpu",
                 .units = UNITS,
                 .shared_per_unit = SHARED_BYTES,
                 .registers_per_unit = REGISTERS,
                 .threads_per_unit = 1,
                 .l2_bytes = L2_BYTES,
                 .memory_limit = (i64)((machine.totalram + machine.totalswap) * machine.mem_unit)};
    PyOS_snprintf(device.model, sizeof device.model, "%d threads", workers_available());
}
