// The CPU device. Kernels are shared objects, and everything has finished when it returns.
#include "core/hooks.h"
#include "device/device.h"
#include "device/workers.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

enum { ALIGNMENT = 64, HUGE_PAGE = 2 * MIB, WORK_PER_CHUNK = 1 << 17, BYTES_PER_CHUNK = MIB };

enum { WATCH_NANOSECONDS = 20000000 }; // between looks at signals, in a launch that they can stop

enum { BLOCKS_PER_LOOK = 16, CHUNKS_PER_WORKER = 8 };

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

static bool map_host(i64 bytes, void **memory) {
    *memory = malloc(bytes);
    return *memory || PyErr_NoMemory();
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
    atomic_bool is_stopped;
} Job;

static void run_blocks(void *context, int Py_UNUSED(worker), i64 first, i64 end) {
    Job *job = context;
    const Launch *launch = job->launch;
    CpuKernel *kernel = (CpuKernel *)launch->kernel.function;
    const i64 step = launch->can_stop ? BLOCKS_PER_LOOK : end - first;
    for (; first < end && !job->is_stopped; first += step)
        kernel(launch->params, first, least(first + step, end));
}

static void *run_job(void *context) {
    const Launch *launch = ((Job *)context)->launch;
    const i64 chunk =
        least(divide_up(launch->blocks, launch->work / WORK_PER_CHUNK + 1),
              divide_up(launch->blocks,
                        workers_available() * (launch->can_stop ? CHUNKS_PER_WORKER : 1)));
    workers_run(run_blocks, context, launch->blocks, chunk, MAX_WORKERS);
    return NULL;
}

static bool ends_soon(pthread_t thread) {
    enum { SECOND = 1000000000 };
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += WATCH_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / SECOND;
    deadline.tv_nsec %= SECOND;
    int error = 0;
    WITHOUT_GIL(error = pthread_timedjoin_np(thread, NULL, &deadline));
    return !error;
}

// The job runs on a thread of its own, so that this one can handle signals.
static bool run_watched(Job *job) {
    pthread_t thread = 0;
    errno = pthread_create(&thread, NULL, run_job, job);
    if (errno) return PyErr_SetFromErrno(PyExc_OSError);
    while (!ends_soon(thread)) {
        if (PyErr_CheckSignals() == 0) continue;
        job->is_stopped = true;
        stop_request(&job->launch->stop);
        WITHOUT_GIL(pthread_join(thread, NULL));
        if (job->launch->counters) clear(job->launch->counters, job->launch->counter_bytes);
        return false;
    }
    return true;
}

static bool launch(const Launch *launch) {
    Job job = {launch, false};
    const bool is_small = launch->work < 2LL * WORK_PER_CHUNK;
    if (launch->stop.word || (launch->can_stop && !is_small)) return run_watched(&job);
    if (is_small && !launch->can_stop) run_blocks(&job, 0, 0, launch->blocks);
    else WITHOUT_GIL(run_job(&job));
    return true;
}

void cpu_open(void) {
    static const Backend BACKEND = {
        .allocate = allocate,
        .free = free,
        .map_host = map_host,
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
