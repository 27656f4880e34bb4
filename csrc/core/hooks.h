// Every function of the Python package that C calls.
//
// C knows a hook only by its name. At import the package says which module defines each
// (pygpured/_hooks.py), and that module is imported when the hook is first used.
#ifndef PYGPURED_HOOKS_H
#define PYGPURED_HOOKS_H

#include "core/base.h"

// X(name), by the layer that calls it. Those of jit and device run under the engine's lock,
// so they must not use an array.
#define HOOKS(X)                                                                                   \
    /* python */                                                                                   \
    X(call_operation)                                                                              \
    X(call_ufunc)                                                                                  \
    X(cumsum)                                                                                      \
    X(describe_ufunc)                                                                              \
    X(Flags)                                                                                       \
    X(from_bytes)                                                                                  \
    X(from_container)                                                                              \
    X(from_interface)                                                                              \
    X(Generator)                                                                                   \
    X(get_advanced)                                                                                \
    X(matmul)                                                                                      \
    X(nonzero)                                                                                     \
    X(represent)                                                                                   \
    X(segmented_sum)                                                                               \
    X(set_advanced)                                                                                \
    X(show)                                                                                        \
    X(sum)                                                                                         \
    X(to_gpu)                                                                                      \
    X(Updater)                                                                                     \
    X(yield_ufunc)                                                                                 \
    /* lang */                                                                                     \
    X(compute_on_host)                                                                             \
    X(Source)                                                                                      \
    /* jit */                                                                                      \
    X(compile_for_host)                                                                            \
    X(describe_host_compiler)                                                                      \
    X(find_nvrtc)                                                                                  \
    X(kernel_headers)                                                                              \
    X(make_cache_folder)                                                                           \
    X(report_wait)                                                                                 \
    /* device */                                                                                   \
    X(load_shared_object)

typedef enum {
#define X(name) HOOK_##name,
    HOOKS(X)
#undef X
        HOOK_COUNT
} Hook;

// `modules` maps each hook's name to the name of the module that defines it.
bool hooks_install(PyObject *modules);

// Returns a new reference.
PyObject *hook_function(Hook hook);

// `format` is Py_BuildValue's, for a tuple.
PyObject *hook_call(Hook hook, const char *format, ...);

#endif
