// Builds are found by the bytes of their Spec, so a hit writes no source. Two specs can have one
// source, so a miss looks again by the build's name, which is a digest of the source.
#include "jit/jit.h"

#include "jit/source.h"

enum { MOST_SPECS = 1024 };

static PyObject *by_spec, *by_name; // of capsules

// Those that are wanted again come back from the disk.
static bool forget_idle_builds(void) {
    OWNED PyObject *busy = device.backend->wait() ? PyDict_New() : NULL;
    if (!busy) return false;
    PyObject *name = NULL, *capsule = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(by_name, &at, &name, &capsule);)
        if (build_of(capsule)->queued && PyDict_SetItem(busy, name, capsule) < 0) return false;
    PyDict_Clear(by_spec);
    Py_SETREF(by_name, Py_NewRef(busy));
    return true;
}

// Returns a borrowed capsule.
static PyObject *find_by_source(const Spec *spec, const Routine *const *routines) {
    OWNED PyObject *source = source_of_kernel(spec, routines, device.is_gpu);
    OWNED PyObject *name = source ? build_name(source) : NULL;
    if (!name) return NULL;
    PyObject *known = PyDict_GetItem(by_name, name);
    if (known) return known;
    OWNED PyObject *created = build_create(source, name);
    return created && PyDict_SetItem(by_name, name, created) == 0 ? created : NULL;
}

Build *jit_build(const Spec *spec, const Routine *const *routines) {
    if (!by_spec && !((by_name = PyDict_New()) && (by_spec = PyDict_New()))) return NULL;
    OWNED PyObject *key = spec_key(spec);
    if (!key) return NULL;
    PyObject *capsule = PyDict_GetItem(by_spec, key);
    if (!capsule) {
        if (PyDict_GET_SIZE(by_spec) >= MOST_SPECS && !forget_idle_builds()) return NULL;
        capsule = find_by_source(spec, routines);
        if (!capsule || PyDict_SetItem(by_spec, key, capsule) < 0) return NULL;
    }
    Build *build = build_of(capsule);
    return build_start(build) ? build : NULL;
}

i64 jit_loaded_count(void) { return by_name ? PyDict_GET_SIZE(by_name) : 0; }
