#include "jit/nvrtc.h"

#include "core/hooks.h"
#include "device/device.h"
#include "jit/nvrtc_api.h"

#include <dlfcn.h>
#include <sys/stat.h>

enum { MAX_ARCHITECTURES = 128 };

static struct {
#define X(name, ...) nvrtcResult (*(name))(__VA_ARGS__);
    NVRTC_FUNCTIONS(X)
#undef X
    int version; // as the driver's: 12040 for 12.4
    bool emits_ptx;
    char target[32];
} nvrtc;

static bool check(nvrtcResult result, const char *call) {
    return !result || FAIL(PyExc_RuntimeError, "%s failed with NVRTC error %d", call, result);
}
#define CALL(function, ...) check(nvrtc.function(__VA_ARGS__), #function)

// CUDA 13 needs a driver of its own, and a GPU of sm_75 or later.
static bool needs_cuda_12(void) {
    return device.driver_version < 13000 || device.architecture < 75;
}

static const char *install_command(void) {
    return needs_cuda_12() ? "pip install 'pygpured[cu12]'" : "pip install 'pygpured[cu13]'";
}

static bool unsuitable(const char *path, const char *reason) {
    return FAIL(PyExc_RuntimeError,
                "NVRTC %d.%d at %s %s. Run `%s`, and set PYGPURED_NVRTC to its libnvrtc if another "
                "is still found",
                nvrtc.version / 1000, nvrtc.version % 1000 / 10, path, reason, install_command());
}

// A cubin runs on its own architecture and on later minor versions of it.
static bool choose_target(const char *path) {
    int count = 0, known[MAX_ARCHITECTURES], best = 0;
    if (!CALL(nvrtcGetNumSupportedArchs, &count)) return false;
    if (count > MAX_ARCHITECTURES) count = 0;
    if (count && !CALL(nvrtcGetSupportedArchs, known)) return false;
    for (int k = 0; k < count; k++)
        if (known[k] <= device.architecture && known[k] > best) best = known[k];
    if (nvrtc.version / 1000 > device.driver_version / 1000)
        return unsuitable(path, "is too new for the driver");
    if (!best) return unsuitable(path, "does not support this GPU");
    nvrtc.emits_ptx = best / 10 != device.architecture / 10;
    PyOS_snprintf(nvrtc.target, sizeof nvrtc.target, "-arch=%s_%d",
                  nvrtc.emits_ptx ? "compute" : "sm", best);
    return true;
}

static bool load_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        return FAIL(PyExc_RuntimeError, "cannot load NVRTC from %s (see PYGPURED_NVRTC): %s", path,
                    dlerror());
    const char *missing = NULL;
#define X(name, ...)                                                                               \
    nvrtc.name = dlsym(library, #name);                                                            \
    if (!nvrtc.name) missing = #name;
    NVRTC_FUNCTIONS(X)
#undef X
    if (missing)
        return FAIL(PyExc_RuntimeError,
                    "%s is not NVRTC 12 or later (see PYGPURED_NVRTC): it lacks %s", path, missing);
    int major = 0, minor = 0;
    if (!CALL(nvrtcVersion, &major, &minor)) return false;
    nvrtc.version = major * 1000 + minor * 10;
    return major >= 12 || unsuitable(path, "is too old");
}

PyObject *nvrtc_open(void) {
    OWNED PyObject *found = hook_call(HOOK_find_nvrtc, "(i)", needs_cuda_12());
    if (!found) return NULL;
    if (found == Py_None)
        return PyErr_Format(PyExc_RuntimeError,
                            "pygpured needs NVRTC to compile for the GPU, and none is installed. "
                            "Run `%s`, or set PYGPURED_NVRTC to the path of libnvrtc",
                            install_command());
    const char *path = PyBytes_AsString(found);
    if (!path || !load_library(path) || !choose_target(path)) return NULL;
    struct stat file = {0}; // its size tells patch releases apart
    stat(path, &file);
    return PyUnicode_FromFormat("NVRTC %d.%d %s (%s, %lld bytes)", nvrtc.version / 1000,
                                nvrtc.version % 1000 / 10, nvrtc.target, path, (i64)file.st_size);
}

static PyObject *fetch(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *),
                       nvrtcResult (*copy)(nvrtcProgram, char *)) {
    size_t size = 0;
    if (!check(measure(program, &size), "measuring the compiler's output")) return NULL;
    OWNED PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    return bytes && check(copy(program, PyBytes_AS_STRING(bytes)), "fetching the compiler's output")
               ? Py_NewRef(bytes)
               : NULL;
}

static PyObject *build(nvrtcProgram program) {
    const char *options[8] = {nvrtc.target, "-std=c++17", "-default-device", "--fmad=false",
                              "--modify-stack-limit=false"};
    int count = 5;
    if (nvrtc.version >= 12040) options[count++] = "--minimal";
    if (nvrtc.version >= 12090) options[count++] = "--no-cache"; // we keep our own
    nvrtcResult result = 0;
    WITHOUT_GIL(result = nvrtc.nvrtcCompileProgram(program, count, options));
    if (!result)
        return nvrtc.emits_ptx ? fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX)
                               : fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN);
    OWNED PyObject *log = fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog);
    return log ? PyErr_Format(PyExc_RuntimeError,
                              "nvrtcCompileProgram failed with NVRTC error %d:\n%s", result,
                              PyBytes_AS_STRING(log))
               : NULL;
}

PyObject *nvrtc_compile(const char *source, PyObject *headers) {
    const char *names[PyDict_GET_SIZE(headers) + 1], *texts[PyDict_GET_SIZE(headers) + 1];
    int count = 0;
    PyObject *name = NULL, *text = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(headers, &at, &name, &text); count++) {
        names[count] = PyUnicode_AsUTF8(name);
        if (!names[count]) return NULL;
        texts[count] = PyBytes_AsString(text);
        if (!texts[count]) return NULL;
    }
    nvrtcProgram program = NULL;
    if (!CALL(nvrtcCreateProgram, &program, source, "kernel.cu", count, texts, names)) return NULL;
    PyObject *image = build(program);
    nvrtc.nvrtcDestroyProgram(&program);
    return image;
}
