// The extension module, pygpured._core.
#include "core/base.h"

#include "core/hooks.h"
#include "device/memory.h"
#include "engine/lock.h"
#include "jit/jit.h"
#include "python/array.h"
#include "python/axes.h"
#include "python/create.h"
#include "python/elementwise.h"
#include "python/export.h"
#include "python/folds.h"
#include "python/import.h"
#include "python/indices.h"
#include "python/outer.h"
#include "python/parse.h"
#include "python/protocols.h"
#include "python/sort.h"
#include "python/ufunc.h"

static PyObject *none_if(bool done) { return done ? Py_NewRef(Py_None) : NULL; }

// The views of a function's arguments, for the caller to PyMem_Free.
static const View **read_views(const char *name, PyObject *const *arrays, Py_ssize_t count) {
    for (Py_ssize_t k = 0; k < count; k++) {
        if (is_array(arrays[k])) continue;
        PyErr_Format(PyExc_TypeError, "%s() takes GPUArrays, not %s", name,
                     Py_TYPE(arrays[k])->tp_name);
        return NULL;
    }
    const View **views = PyMem_New(const View *, count);
    if (!views) return (const View **)PyErr_NoMemory();
    for (Py_ssize_t k = 0; k < count; k++) views[k] = view_of(arrays[k]);
    return views;
}

static PyObject *evaluate(PyObject *Py_UNUSED(module), PyObject *const *arrays, Py_ssize_t count) {
    if (count == 1 && is_array(arrays[0])) return none_if(engine_evaluate(view_of(arrays[0])));
    const View **views = read_views("evaluate", arrays, count);
    const bool done = views && engine_evaluate_together(views, count);
    PyMem_Free((void *)views);
    return none_if(done);
}

static PyObject *explain(PyObject *Py_UNUSED(module), PyObject *const *arrays, Py_ssize_t count) {
    const View **views = read_views("explain", arrays, count);
    PyObject *text = views ? engine_explain(views, count) : NULL;
    PyMem_Free((void *)views);
    return text;
}

static PyObject *synchronize(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return none_if(engine_synchronize());
}

static PyObject *release_memory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return none_if(engine_release_memory());
}

static PyObject *lock(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return none_if(engine_lock());
}

static PyObject *unlock(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    engine_unlock();
    Py_RETURN_NONE;
}

static PyObject *device_name(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return NULL;
    return PyUnicode_FromString(device.name);
}

static PyObject *check_device(PyObject *Py_UNUSED(module), PyObject *name) {
    return none_if(parse_device(name, NULL));
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return NULL;
    PyObject *compiler = build_compiler();
    return compiler ? Py_BuildValue("(siO)", device.model, device.driver_version, compiler) : NULL;
}

static PyObject *stats(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    int reset_peak = false;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|$p:stats", (char *[]){"reset_peak", NULL},
                                     &reset_peak))
        return NULL;
    const MemoryUse use = memory_use;
    if (reset_peak) memory_use.peak = memory_use.in_use;
    return Py_BuildValue("{sLsLsLsLsL}", "launches", device.launches, "compiles", device.compiles,
                         "kernels_loaded", jit_loaded_count(), "bytes_in_use", use.in_use,
                         "peak_bytes_in_use", use.peak);
}

static PyObject *stands_for_scalar(PyObject *Py_UNUSED(module), PyObject *object) {
    return PyBool_FromLong(is_scalar(object));
}

static PyObject *set_hooks(PyObject *Py_UNUSED(module), PyObject *modules) {
    return none_if(hooks_install(modules));
}

// Methods that are composed from the primitives are written in Python.
static PyObject *add_methods(PyObject *Py_UNUSED(module), PyObject *args) {
    PyTypeObject *type = NULL;
    PyObject *methods = NULL;
    if (!PyArg_ParseTuple(args, "O!O!", &PyType_Type, &type, &PyDict_Type, &methods) ||
        PyDict_Update(type->tp_dict, methods) < 0)
        return NULL;
    PyType_Modified(type);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"to_gpu", create_to_gpu, METH_O,
     "to_gpu(a, /)\n--\n\nCopy anything that NumPy reads to a new array on the device.\n\n"
     ">>> pg.to_gpu([1, 2])\nGPUArray([1, 2])"},
    {"asarray", KEYWORDS(create_asarray),
     "asarray(a, dtype=None, copy=None, *, order=None, device=None)\n--\n\n"
     "Share any library's device array if its dtype suits, and copy anything else there.\n\n"
     ">>> pg.asarray([1, 2], dtype='float32')\nGPUArray([1., 2.], dtype=float32)"},
    {"from_dlpack", KEYWORDS(import_from_dlpack),
     "from_dlpack(x, /, *, device=None, copy=None)\n--\n\nShare the memory of an array on our "
     "device, or copy "
     "one that is on the host.\n\n"
     ">>> pg.from_dlpack(np.arange(2))\nGPUArray([0, 1])"},
    {"empty", KEYWORDS(create_empty),
     "empty(shape, dtype=None, order='C', *, device=None)\n--\n\nA new array with unspecified "
     "contents.\n\n"
     ">>> pg.empty((2, 3)).shape\n(2, 3)"},
    {"full", KEYWORDS(create_full),
     "full(shape, fill_value, dtype=None, order='C', *, device=None)\n--\n\nA new array filled "
     "with a value.\n\n"
     ">>> pg.full(2, 7)\nGPUArray([7, 7])"},
    {"elementwise", AS_METHOD(elementwise_text), METH_FASTCALL | METH_KEYWORDS,
     "elementwise(expr, /, *, out=None, **operands)\n--\n\n"
     "Evaluate an expression or statements, in Python's syntax and with NumPy's meaning, on named "
     "operands.\n\n"
     ">>> pg.elementwise('a if a > b else 0', a=[1, 5], b=2)\nGPUArray([0, 5])"},
    {"evaluate", AS_METHOD(evaluate), METH_FASTCALL,
     "evaluate(*arrays)\n--\n\nStart computing these deferred arrays together, and do not wait."
     "\n\n"
     ">>> pg.evaluate(pg.ones(3) * 2)"},
    {"explain", AS_METHOD(explain), METH_FASTCALL,
     "explain(*arrays)\n--\n\nThe source of each kernel that evaluate would launch for these.\n\n"
     ">>> 'sin' in pg.explain(pg.sin(pg.to_gpu([1.0])))\nTrue"},
    {"synchronize", synchronize, METH_NOARGS,
     "synchronize()\n--\n\nCompute every array that the program still holds, and wait.\n\n>>> "
     "pg.synchronize()"},
    {"device", device_name, METH_NOARGS,
     "device()\n--\n\nThe device that this process uses: 'cuda:N' or 'cpu'.\n\n"
     ">>> pg.device().startswith(('cuda', 'cpu'))\nTrue"},
    {"stats", AS_METHOD(stats), METH_VARARGS | METH_KEYWORDS,
     "stats(*, reset_peak=False)\n--\n\nCounts of launches, compiles, kernels_loaded, bytes_in_use "
     "and peak_bytes_in_use.\nWith reset_peak, the peak then starts afresh from the bytes in "
     "use.\n\n"
     ">>> pg.stats()['launches'] >= 0\nTrue"},
    {"release_memory", release_memory, METH_NOARGS,
     "release_memory()\n--\n\nGive back the device memory that is kept for reuse.\n\n>>> "
     "pg.release_memory()"},
    // The primitives that pygpured/_core.pyi describes.
    {"_squeeze", axes_squeeze, METH_VARARGS, NULL},
    {"_expand_dims", axes_expand_dims, METH_VARARGS, NULL},
    {"_moveaxis", axes_moveaxis, METH_VARARGS, NULL},
    {"_swapaxes", axes_swapaxes, METH_VARARGS, NULL},
    {"_flip", axes_flip, METH_VARARGS, NULL},
    {"_broadcast_to", axes_broadcast_to, METH_VARARGS, NULL},
    {"_restride", axes_restride, METH_VARARGS, NULL},
    {"_may_share", axes_may_share, METH_VARARGS, NULL},
    {"_read", AS_METHOD(create_read), METH_FASTCALL, NULL},
    {"_is_scalar", stands_for_scalar, METH_O, NULL},
    {"_check_device", check_device, METH_O, NULL},
    {"_like", create_like, METH_VARARGS, NULL},
    {"_join", create_join, METH_VARARGS, NULL},
    {"_address", export_address, METH_VARARGS, NULL},
    {"_capsule", export_capsule, METH_VARARGS, NULL},
    {"_host_capsule", export_host_capsule, METH_VARARGS, NULL},
    {"_reduce", folds_reduce, METH_VARARGS, NULL},
    {"_scan", folds_scan, METH_VARARGS, NULL},
    {"_segments", folds_segments, METH_VARARGS, NULL},
    {"_fold_tuples", folds_tuples, METH_VARARGS, NULL},
    {"_spread", folds_spread, METH_VARARGS, NULL},
    {"_offset_facts", folds_offset_facts, METH_VARARGS, NULL},
    {"_borrow", import_borrow, METH_VARARGS, NULL},
    {"_numbered", indices_numbered, METH_VARARGS, NULL},
    {"_pick", indices_pick, METH_VARARGS, NULL},
    {"_facts", indices_facts, METH_VARARGS, NULL},
    {"_bounds", indices_bounds, METH_VARARGS, NULL},
    {"_know_bounds", indices_know_bounds, METH_VARARGS, NULL},
    {"_token", indices_token, METH_VARARGS, NULL},
    {"_step", indices_step, METH_VARARGS, NULL},
    {"_select", indices_select, METH_VARARGS, NULL},
    {"_scatter", indices_scatter, METH_VARARGS, NULL},
    {"_sums", indices_sums, METH_VARARGS, NULL},
    {"_at_rank", sort_at_rank, METH_VARARGS, NULL},
    {"_sort", sort_rows, METH_VARARGS, NULL},
    {"_add_methods", add_methods, METH_VARARGS, NULL},
    {"_set_hooks", set_hooks, METH_O, NULL},
    {"_monoid", elementwise_monoid, METH_VARARGS, NULL},
    {"_call", AS_METHOD(elementwise_call), METH_FASTCALL, NULL},
    {"_look_up", outer_look_up, METH_VARARGS, NULL},
    {"_outer_operands", outer_operands, METH_O, NULL},
    {"_describe", describe, METH_NOARGS, NULL},
    {"_lock", lock, METH_NOARGS, NULL},
    {"_unlock", unlock, METH_NOARGS, NULL},
    {NULL},
};

// The device and the graph belong to the process, so the module has one instance.
PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pygpured._core",
                                     .m_size = -1, .m_methods = functions};
    OWNED PyObject *module =
        import_numpy() && protocols_start() ? PyModule_Create(&definition) : NULL;
    return module && PyModule_AddType(module, &ArrayType) == 0 &&
                   PyModule_AddType(module, &VectorizedType) == 0 && ufunc_add_all(module) &&
                   engine_install_lock() &&
                   PyModule_AddIntConstant(module, "_SEARCH_NODE", SEARCH_NODE) == 0 &&
                   PyModule_AddIntConstant(module, "_EXACT_LIMBS", EXACT_LIMBS) == 0 &&
                   PyModule_AddIntConstant(module, "_LIMB_PLACES", LIMB_PLACES) == 0
               ? Py_NewRef(module)
               : NULL;
}
