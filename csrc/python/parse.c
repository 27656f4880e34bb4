#include "python/parse.h"

#include "device/device.h"
#include "engine/lock.h"
#include "python/array.h"
#include "python/order.h"

bool parse_axis(PyObject *object, int ndim, int *axis) {
    *axis = PyArray_PyIntAsInt(object);
    if (*axis == -1 && PyErr_Occurred()) return false;
    if (*axis >= -ndim && *axis < ndim) {
        if (*axis < 0) *axis += ndim;
        return true;
    }
    OWNED PyObject *error = call_python("numpy.exceptions", "AxisError", "(ii)", *axis, ndim);
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    return false;
}

bool parse_axes(PyObject *tuple, int ndim, int *axes, u64 *bits) {
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(tuple); k++) {
        int axis = 0;
        if (!parse_axis(PyTuple_GET_ITEM(tuple, k), ndim, &axis)) return false;
        if (*bits >> axis & 1) return FAIL(PyExc_ValueError, "repeated axis in %R", tuple);
        axes[k] = axis;
        *bits |= 1ULL << axis;
    }
    return true;
}

// As in NumPy, a 0-d array has an axis 0 to sum along.
bool parse_summed_axes(PyObject *object, int ndim, u64 *bits) {
    int axes[MAX_DIMS];
    if (object == Py_None) {
        *bits = ~0ULL;
        return true;
    }
    if (PyTuple_Check(object)) return parse_axes(object, ndim, axes, bits);
    if (!parse_axis(object, (int)greatest(ndim, 1), axes)) return false;
    *bits = 1ULL << axes[0];
    return true;
}

bool parse_check_ndim(i64 ndim, PyObject *error) {
    return (ndim >= 0 && ndim <= MAX_DIMS) ||
           FAIL(error, "an array has at most %d dimensions", MAX_DIMS);
}

int parse_reducer(PyObject *name, Reducer *reducer) {
    for (*reducer = 0; PyUnicode_Check(name) && *reducer < REDUCER_COUNT; ++*reducer)
        if (PyUnicode_CompareWithASCIIString(name, REDUCER_TABLE[*reducer].name) == 0) return true;
    return FAIL(PyExc_TypeError,
                "%S cannot reduce or accumulate a GPUArray, since it is not associative", name);
}

bool parse_extents(PyObject *object, View *view) {
    int overflow = 1;
    if (PyLong_CheckExact(object)) // which NumPy's converter would put on the heap
        view->dims[0].extent = PyLong_AsLongLongAndOverflow(object, &overflow);
    view->ndim = 1;
    if (!overflow) return true;
    PyArray_Dims shape = {NULL, 0};
    if (!PyArray_IntpConverter(object, &shape)) return false;
    view->ndim = shape.len;
    for (int axis = 0; axis < shape.len; axis++) view->dims[axis].extent = shape.ptr[axis];
    PyDimMem_FREE(shape.ptr);
    return true;
}

bool parse_strides(PyObject *object, View *view) {
    View strides;
    if (!parse_extents(object, &strides)) return false;
    if (strides.ndim != view->ndim)
        return FAIL(PyExc_ValueError, "there must be one stride for each axis");
    for (int axis = 0; axis < view->ndim; axis++)
        view->dims[axis].stride = strides.dims[axis].extent;
    return true;
}

bool parse_layout(PyObject *shape, NPY_ORDER order, View *view) {
    if (!parse_extents(shape, view)) return false;
    for (int axis = 0; axis < view->ndim; axis++)
        if (view->dims[axis].extent < 0)
            return fail_with_shapes("negative dimensions are not allowed: %R", view, view);
    return order_arrange(view, order, NULL);
}

bool parse_out(PyObject *object, PyObject **out) {
    if (PyTuple_Check(object) && PyTuple_GET_SIZE(object) == 1)
        object = PyTuple_GET_ITEM(object, 0);
    *out = is_array(object) ? object : NULL;
    if (*out) return array_check_mutable(*out);
    return object == Py_None ||
           FAIL(PyExc_TypeError,
                "the output must be a GPUArray, not %s. To bring a result to the host, call its "
                ".get()",
                Py_TYPE(object)->tp_name);
}

bool parse_arguments(PyObject *args, PyObject *keywords, const char *format,
                     const char *const *names, ...) {
    va_list targets;
    va_start(targets, names);
    const bool parsed =
        PyArg_VaParseTupleAndKeywords(args, keywords, format, (char **)names, targets);
    va_end(targets);
    return parsed;
}

int parse_device(PyObject *name, void *Py_UNUSED(unused)) {
    if (name == Py_None) return true;
    SCOPED_LOCK const bool locked = engine_enter();
    if (!locked) return false;
    if (PyUnicode_Check(name) && !PyUnicode_CompareWithASCIIString(name, device.name)) return true;
    return FAIL(PyExc_ValueError,
                "this process has its arrays on the device '%s', and cannot put one on another. "
                "For a copy on the host, call .get()",
                device.name);
}
