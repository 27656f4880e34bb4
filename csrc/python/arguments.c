// Reads the arguments that many methods share, with NumPy's errors.
#include "python/array.h"

bool read_axis(PyObject *object, int ndim, int *axis) {
    *axis = PyArray_PyIntAsInt(object);
    if (*axis == -1 && PyErr_Occurred()) return false;
    if (*axis >= -ndim && *axis < ndim) return *axis += *axis < 0 ? ndim : 0, true;
    OWNED PyObject *error = call_python("numpy.exceptions", "AxisError", "(ii)", *axis, ndim);
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    return false;
}

bool read_axes(PyObject *tuple, int ndim, int *axes, u64 *bits) {
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(tuple); k++) {
        int axis = 0;
        if (!read_axis(PyTuple_GET_ITEM(tuple, k), ndim, &axis)) return false;
        if (*bits >> axis & 1) return FAIL(PyExc_ValueError, "repeated axis in %R", tuple);
        axes[k] = axis, *bits |= 1ULL << axis;
    }
    return true;
}

// As in NumPy, a 0-d array has an axis 0 to sum along.
bool read_summed_axes(PyObject *object, int ndim, u64 *bits) {
    int axes[MAX_DIMS];
    if (object == Py_None) return *bits = ~0ULL, true;
    if (PyTuple_Check(object)) return read_axes(object, ndim, axes, bits);
    return read_axis(object, (int)greatest(ndim, 1), axes) && (*bits = 1ULL << axes[0]);
}

bool check_ndim(i64 ndim, PyObject *error) {
    return (ndim >= 0 && ndim <= MAX_DIMS) ||
           FAIL(error, "an array has at most %d dimensions", MAX_DIMS);
}

int read_reducer(PyObject *name, Reducer *reducer) {
    for (*reducer = 0; PyUnicode_Check(name) && *reducer < REDUCER_COUNT; ++*reducer)
        if (PyUnicode_CompareWithASCIIString(name, REDUCER_NAMES[*reducer]) == 0) return true;
    return FAIL(PyExc_TypeError,
                "%S cannot reduce or accumulate a GPUArray, since it is not associative", name);
}

bool read_extents(PyObject *object, View *view) {
    PyArray_Dims shape = {NULL, 0};
    if (!PyArray_IntpConverter(object, &shape)) return false;
    view->ndim = shape.len;
    for (int axis = 0; axis < shape.len; axis++) view->dims[axis].extent = shape.ptr[axis];
    PyDimMem_FREE(shape.ptr);
    return true;
}

bool read_strides(PyObject *object, View *view) {
    View strides;
    if (!read_extents(object, &strides)) return false;
    if (strides.ndim != view->ndim)
        return FAIL(PyExc_ValueError, "there must be one stride for each axis");
    for (int axis = 0; axis < view->ndim; axis++)
        view->dims[axis].stride = strides.dims[axis].extent;
    return true;
}

static bool has_layout(const View *view, NPY_ORDER order) {
    View dense;
    view_copy(&dense, view);
    return arrange_in_order(&dense, order, NULL) && view_same_layout(view, &dense);
}

NPY_ORDER settle_order(NPY_ORDER order, const View *model) {
    if (order != NPY_ANYORDER) return order;
    return has_layout(model, NPY_FORTRANORDER) && !has_layout(model, NPY_CORDER) ? NPY_FORTRANORDER
                                                                                 : NPY_CORDER;
}

bool is_in_order(const View *view, NPY_ORDER order) {
    return order == NPY_KEEPORDER || has_layout(view, settle_order(order, view));
}

bool arrange_in_order(View *view, NPY_ORDER order, const View *model) {
    if (!model && (order == NPY_ANYORDER || order == NPY_KEEPORDER))
        return FAIL(PyExc_ValueError, "only 'C' or 'F' order is permitted");
    if (settle_order(order, model) != NPY_FORTRANORDER)
        return view_arrange(view, order == NPY_KEEPORDER ? model : NULL);
    view_reverse_axes(view);
    const bool arranged = view_arrange(view, NULL);
    view_reverse_axes(view);
    return arranged;
}
