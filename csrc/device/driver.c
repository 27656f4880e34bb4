#include "device/driver.h"

#include <dlfcn.h>
#include <pthread.h>

enum { OLDEST_DRIVER = 12000, NOT_INITIALIZED = 3 };

// After one of these, the driver fails every call in the process.
static const CUresult FATAL_ERRORS[] = {214, 226, 700, 702, 710, 714, 715,
                                        716, 717, 718, 719, 721, 810, 911};

static const char LIBRARY[] = "libcuda.so.1";

static const char AFTER_FORK[] =
    "CUDA cannot be used in a process that was forked after its parent used the GPU. Start "
    "workers with the 'spawn' method: multiprocessing.get_context('spawn')";

Driver driver;
static bool forked;
static CUresult fatal_error;
static _Thread_local CUresult context_error;

static const char *describe(CUresult result) {
    const char *text = NULL;
    driver.cuGetErrorString(result, &text);
    return text ? text : "unknown error";
}

// What to do after the fatal error.
static const char *remedy(void) {
    if (fatal_error != CUDA_ERROR_LAUNCH_TIMEOUT) return "Restart the process to use the GPU again";
    return "A watchdog ended a kernel that ran too long, as it does after a few seconds on a GPU "
           "that drives a display. Restart the process, and then give each call less work, or "
           "choose a GPU with no display through PYGPURED_DEVICE";
}

bool driver_refuse(void) {
    if (forked) return FAIL(PyExc_RuntimeError, AFTER_FORK);
    if (!fatal_error) return driver_check(context_error, "cuCtxGetCurrent or cuCtxSetCurrent");
    return FAIL(PyExc_RuntimeError, "the GPU failed with CUDA error %d (%s). %s", fatal_error,
                describe(fatal_error), remedy());
}

bool driver_check(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS) return true;
    for (size_t k = 0; k < Py_ARRAY_LENGTH(FATAL_ERRORS); k++)
        if (result == FATAL_ERRORS[k]) fatal_error = result;
    return FAIL(result == CUDA_ERROR_OUT_OF_MEMORY ? PyExc_MemoryError : PyExc_RuntimeError,
                "%s failed with CUDA error %d (%s)%s%s", call, result, describe(result),
                fatal_error ? ". " : "", fatal_error ? remedy() : "");
}

ContextScope driver_enter_context(void) {
    if (forked || fatal_error) return (ContextScope){false, NULL};
    CUcontext current = NULL;
    context_error = driver.cuCtxGetCurrent(&current);
    if (context_error || current == driver.context) return (ContextScope){!context_error, NULL};
    context_error = driver.cuCtxSetCurrent(driver.context);
    return (ContextScope){!context_error, current};
}

void driver_leave_context(const ContextScope *scope) {
    if (scope->displaced) driver.cuCtxSetCurrent(scope->displaced);
}

static void note_fork(void) { forked = true; }

static bool too_old(const char *what) {
    return FAIL(PyExc_RuntimeError,
                "the NVIDIA driver is too old: it lacks %s. Install driver 525 or later, or set "
                "PYGPURED_DEVICE=cpu",
                what);
}

bool driver_open(const char **absent) {
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library) {
        // The reason is in the user's language, but starts with the file at fault. That is the bare
        // name only if the search found no such library.
        const char *reason = dlerror();
        if (strncmp(reason, LIBRARY, strlen(LIBRARY)) != 0)
            return FAIL(
                PyExc_RuntimeError,
                "the NVIDIA driver cannot be loaded (%s). Reinstall it, or set PYGPURED_DEVICE=cpu",
                reason);
        *absent = "no NVIDIA driver is installed";
        return true;
    }
    const char *missing = NULL;
#define X(name, ...)                                                                               \
    driver.name = dlsym(library, #name);                                                           \
    if (!driver.name) missing = #name;
    DRIVER_FUNCTIONS(X)
#undef X
    if (missing) return too_old(missing);
    const CUresult result = UNCHECKED(cuInit(0));
    if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY) {
        *absent = "the NVIDIA driver finds no GPU";
        return true;
    }
    if (result == NOT_INITIALIZED)
        return FAIL(PyExc_RuntimeError, "cuInit failed with CUDA error 3. %s", AFTER_FORK);
    if (result)
        return FAIL(
            PyExc_RuntimeError,
            "the GPU is unusable: cuInit failed with CUDA error %d (%s). Check that "
            "nvidia-smi works, and reboot if the driver was updated; or set PYGPURED_DEVICE=cpu",
            result, describe(result));
    pthread_atfork(NULL, NULL, note_fork);
    int version = 0;
    if (!CALL(cuDriverGetVersion, &version)) return false;
    return version >= OLDEST_DRIVER || too_old("CUDA 12");
}
