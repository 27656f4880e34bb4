#include "python/export.h"

#include "device/device.h"
#include "engine/foreign.h"
#include "python/array.h"
#include "python/dlpack.h"
#include "python/host.h"

typedef struct {
    union {
        LegacyTensor legacy;
        VersionedTensor versioned;
    };
    PyObject *array;
    int64_t numbers[]; // the shape, then the strides
} Export;

// This can run on any thread, and after Python has gone.
static void end_export(Export *export) {
    if (!Py_IsInitialized()) return;
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF(export->array);
    PyGILState_Release(state);
    free(export);
}

static void delete_legacy(LegacyTensor *tensor) { end_export(tensor->manager); }
static void delete_versioned(VersionedTensor *tensor) { end_export(tensor->manager); }

// A consumer renames the capsule that it takes.
static void drop_capsule(PyObject *capsule) {
    const char *name = PyCapsule_GetName(capsule);
    if (name && strncmp(name, "dltensor", strlen("dltensor")) == 0)
        end_export(PyCapsule_GetPointer(capsule, name));
}

PyObject *export_address(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL;
    char *data = NULL;
    return PyArg_ParseTuple(args, "O!", &ArrayType, &array) &&
                   foreign_export(view_of(array), -1, &data)
               ? PyLong_FromVoidPtr(data)
               : NULL;
}

// `array` keeps the memory at `data` alive. It is ours, or else NumPy's.
static PyObject *make_capsule(PyObject *array, const View *view, void *data, bool versioned,
                              bool copied) {
    const bool on_gpu = is_array(array) && device.is_gpu;
    Export *export = malloc(sizeof *export + 2UL * view->ndim * sizeof(int64_t));
    if (!export) return PyErr_NoMemory();
    const Tensor tensor = {.data = data,
                           .device_type = on_gpu ? DL_CUDA : DL_CPU,
                           .device_number = on_gpu ? device.ordinal : 0,
                           .ndim = view->ndim,
                           .code = strcspn(DL_KINDS, (char[]){DTYPES[view->dtype].kind, 0}),
                           .bits = 8 * dtype_size(view->dtype),
                           .lanes = 1,
                           .shape = export->numbers,
                           .strides = export->numbers + view->ndim};
    for (int axis = 0; axis < view->ndim; axis++) {
        const Dim dim = view->dims[axis];
        tensor.shape[axis] = dim.extent;
        tensor.strides[axis] = dim.extent > 1 ? dim.stride : llabs(dim.stride);
    }
    const uint64_t flags = (view->read_only ? DL_READ_ONLY : 0) | (copied ? DL_IS_COPIED : 0);
    if (versioned)
        export->versioned = (VersionedTensor){1, 0, export, delete_versioned, flags, tensor};
    else export->legacy = (LegacyTensor){tensor, export, delete_legacy};
    export->array = Py_NewRef(array);
    PyObject *capsule =
        PyCapsule_New(export, versioned ? "dltensor_versioned" : "dltensor", drop_capsule);
    if (!capsule) end_export(export);
    return capsule;
}

PyObject *export_capsule(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL;
    i64 stream = 0;
    int versioned = false, copied = false;
    char *data = NULL;
    if (!PyArg_ParseTuple(args, "O!Lpp", &ArrayType, &array, &stream, &versioned, &copied) ||
        !foreign_export(view_of(array), stream, &data))
        return NULL;
    return make_capsule(array, view_of(array), data, versioned, copied);
}

PyObject *export_host_capsule(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL;
    int versioned = false;
    if (!PyArg_ParseTuple(args, "O!p", &ArrayType, &array, &versioned)) return NULL;
    OWNED PyArrayObject *host = (PyArrayObject *)host_get(array, NULL);
    View layout;
    if (!host || !host_view(host, &layout)) return NULL;
    return make_capsule((PyObject *)host, &layout, PyArray_DATA(host), versioned, true);
}
