// Python, NumPy and the few helpers that every layer uses.
//
// A function that returns bool, or a pointer, gives false or NULL with a Python exception set.
#ifndef PYGPURED_BASE_H
#define PYGPURED_BASE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL pygpured_numpy
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "args.h"

enum { MAX_DIMS = NPY_MAXDIMS };

#define KIB 1024LL
#define MIB (1024 * KIB)

// A variable marked OWNED drops its reference when it leaves scope, and FREED frees its memory.
#define OWNED __attribute__((cleanup(drop_reference)))
#define FREED __attribute__((cleanup(free_pointer)))

static inline void drop_reference(void *variable) { Py_XDECREF(*(PyObject **)variable); }
static inline void free_pointer(void *variable) { free(*(void **)variable); }

// Sets an exception, with PyErr_Format's arguments, and is false.
#define FAIL(...) (PyErr_Format(__VA_ARGS__), false)

#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *saved_thread = PyEval_SaveThread();                                         \
        statement;                                                                                 \
        PyEval_RestoreThread(saved_thread);                                                        \
    } while (0)

static inline i64 least(i64 a, i64 b) { return a < b ? a : b; }
static inline i64 greatest(i64 a, i64 b) { return a < b ? b : a; }
static inline i64 clamp(i64 n, i64 low, i64 high) { return greatest(low, least(n, high)); }
static inline i64 divide_up(i64 n, i64 by) { return (n + by - 1) / by; }
static inline i64 round_up(i64 n, i64 multiple) { return divide_up(n, multiple) * multiple; }
static inline int log2_up(i64 n) { return n <= 1 ? 0 : 64 - __builtin_clzll(n - 1); }
static inline i64 power_above(i64 n) { return 1LL << log2_up(n); }
static inline i64 power_below(i64 n) { return power_above(n / 2 + 1); }

// Fills in the table of NumPy's C functions. Called once, at import.
bool import_numpy(void);

// For other libraries. Our own package is reached through core/hooks.h.
PyObject *import_name(const char *module, const char *name);

// Imports a module and calls one of its functions. `format` is Py_BuildValue's, for a tuple.
PyObject *call_python(const char *module, const char *function, const char *format, ...);

// The value of an environment variable, or NULL where it is unset or empty.
const char *setting(const char *name);

#endif
