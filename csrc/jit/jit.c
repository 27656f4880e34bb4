// Loaded kernels are found by the bytes of their Spec, so a hit writes no source. On disk they are
// found by a digest of the source, the headers and the compiler.
#include "jit/jit.h"

#include "core/hooks.h"
#include "jit/disk_cache.h"
#include "jit/nvrtc.h"
#include "jit/source.h"

enum { MAX_LOADED = 1024 };

static PyObject *loaded; // a Spec's bytes -> a Kernel's bytes
static PyObject *compiler, *headers, *folder;
static PyObject *salt; // the digest of the compiler and the headers

PyObject *jit_compiler(void) {
    if (!compiler)
        compiler = device.is_gpu ? nvrtc_open() : hook_call(HOOK_describe_host_compiler, "()");
    return compiler;
}

static bool open_toolchain(void) {
    if (salt) return true;
    if (!jit_compiler() || !(headers || (headers = hook_call(HOOK_kernel_headers, "()"))) ||
        !(folder || (folder = hook_call(HOOK_make_cache_folder, "()"))))
        return false;
    OWNED PyObject *both = PyUnicode_FromFormat("%A %A", compiler, headers);
    OWNED PyObject *bytes = both ? PyUnicode_AsASCIIString(both) : NULL;
    return bytes && (salt = disk_cache_digest(bytes));
}

static PyObject *find_image(const Spec *spec, const Routine *const *routines) {
    OWNED PyObject *source =
        open_toolchain() ? source_of_kernel(spec, routines, device.is_gpu) : NULL;
    OWNED PyObject *key = source ? PySequence_Concat(salt, source) : NULL;
    OWNED PyObject *name = key ? disk_cache_digest(key) : NULL;
    OWNED PyObject *stored =
        name ? disk_cache_read(PyBytes_AS_STRING(folder), PyBytes_AS_STRING(name)) : NULL;
    if (stored != Py_None) return Py_XNewRef(stored);

    OWNED PyObject *image = device.is_gpu ? nvrtc_compile(PyBytes_AS_STRING(source), headers)
                                          : hook_call(HOOK_compile_for_host, "(O)", source);
    if (!image) return NULL;
    device.compiles++;
    return disk_cache_write(PyBytes_AS_STRING(folder), PyBytes_AS_STRING(name), image)
               ? Py_NewRef(image)
               : NULL;
}

static Kernel unpack(PyObject *bytes) {
    Kernel kernel;
    memcpy(&kernel, PyBytes_AS_STRING(bytes), sizeof kernel);
    return kernel;
}

// Those still in use come back from the disk.
static bool unload_all(void) {
    if (!device.backend->wait()) return false;
    PyObject *kernel = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(loaded, &at, NULL, &kernel);)
        device.backend->unload(unpack(kernel));
    PyDict_Clear(loaded);
    return true;
}

bool jit_kernel(const Spec *spec, const Routine *const *routines, Kernel *kernel) {
    if (!loaded && !(loaded = PyDict_New())) return false;
    OWNED PyObject *key = spec_key(spec);
    if (!key) return false;
    PyObject *hit = PyDict_GetItem(loaded, key);
    if (hit) {
        *kernel = unpack(hit);
        return true;
    }

    OWNED PyObject *image = find_image(spec, routines);
    if (!image || (jit_loaded_count() >= MAX_LOADED && !unload_all()) ||
        !device.backend->load(PyBytes_AS_STRING(image), PyBytes_GET_SIZE(image), kernel))
        return false;
    OWNED PyObject *packed = PyBytes_FromStringAndSize((const char *)kernel, sizeof *kernel);
    if (packed && PyDict_SetItem(loaded, key, packed) == 0) return true;
    device.backend->unload(*kernel);
    return false;
}

i64 jit_loaded_count(void) { return loaded ? PyDict_GET_SIZE(loaded) : 0; }
