#include "python/axes.h"

#include "engine/foreign.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/parse.h"

// An integer, or any iterable of them.
static PyObject *as_tuple(PyObject *axes) {
    return PyLong_Check(axes) || !Py_TYPE(axes)->tp_iter || PyArray_CheckScalar(axes) ||
                   (is_array(axes) && !view_of(axes)->ndim)
               ? PyTuple_Pack(1, axes)
               : PySequence_Tuple(axes);
}

static const View *read_arguments(PyObject *args, PyObject **first, PyObject **second) {
    PyObject *array = NULL;
    return PyArg_ParseTuple(args, second ? "O!OO" : "O!O", &ArrayType, &array, first, second)
               ? view_of(array)
               : NULL;
}

// The result of a function with these arguments.
static PyObject *derive(PyObject *args, const View *view) {
    return array_view(PyTuple_GET_ITEM(args, 0), view);
}

PyObject *axes_squeeze(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given = NULL;
    const View *from = read_arguments(args, &given, NULL);
    u64 axes = 0;
    if (!from || !parse_summed_axes(given, from->ndim, &axes)) return NULL;
    for (int axis = 0; axis < from->ndim; axis++) {
        if (from->dims[axis].extent == 1 || !(axes >> axis & 1)) continue;
        if (given != Py_None)
            return PyErr_Format(PyExc_ValueError, "cannot squeeze out axis %d, whose size is %lld",
                                axis, from->dims[axis].extent);
        axes ^= 1ULL << axis;
    }
    View view;
    view_copy(&view, from);
    view_drop_axes(&view, axes);
    return derive(args, &view);
}

PyObject *axes_expand_dims(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given = NULL;
    const View *from = read_arguments(args, &given, NULL);
    OWNED PyObject *tuple = from ? as_tuple(given) : NULL;
    if (!tuple) return NULL;
    const Py_ssize_t ndim = from->ndim + PyTuple_GET_SIZE(tuple);
    int axes[MAX_DIMS];
    u64 added = 0;
    if (!parse_check_ndim(ndim, PyExc_ValueError) || !parse_axes(tuple, (int)ndim, axes, &added))
        return NULL;
    View view;
    view_copy(&view, from);
    for (int axis = 0; axis < ndim; axis++)
        if (added >> axis & 1) view_insert_axes(&view, axis, 1);
    return derive(args, &view);
}

PyObject *axes_moveaxis(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given_sources = NULL, *given_destinations = NULL;
    const View *from = read_arguments(args, &given_sources, &given_destinations);
    OWNED PyObject *sources = from ? as_tuple(given_sources) : NULL;
    OWNED PyObject *destinations = sources ? as_tuple(given_destinations) : NULL;
    int source[MAX_DIMS] = {0}, destination[MAX_DIMS] = {0};
    u64 moved = 0, filled = 0;
    if (!destinations || !parse_axes(sources, from->ndim, source, &moved) ||
        !parse_axes(destinations, from->ndim, destination, &filled))
        return NULL;
    if (PyTuple_GET_SIZE(sources) != PyTuple_GET_SIZE(destinations))
        return PyErr_Format(PyExc_ValueError,
                            "source and destination must have the same number of axes");
    View view;
    view_copy(&view, from);
    view_drop_axes(&view, moved);
    for (int axis = 0; axis < from->ndim; axis++)
        if (filled >> axis & 1) view_insert_axes(&view, axis, 1);
    for (int k = 0; k < PyTuple_GET_SIZE(destinations); k++)
        view.dims[destination[k]] = from->dims[source[k]];
    return derive(args, &view);
}

PyObject *axes_swapaxes(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given_first = NULL, *given_second = NULL;
    const View *from = read_arguments(args, &given_first, &given_second);
    int first = 0, second = 0;
    if (!from || !parse_axis(given_first, from->ndim, &first) ||
        !parse_axis(given_second, from->ndim, &second))
        return NULL;
    View view;
    view_copy(&view, from);
    view.dims[first] = from->dims[second];
    view.dims[second] = from->dims[first];
    return derive(args, &view);
}

PyObject *axes_flip(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given = NULL;
    const View *from = read_arguments(args, &given, NULL);
    if (!from) return NULL;
    OWNED PyObject *tuple = given == Py_None ? PyTuple_New(0) : as_tuple(given);
    int axes[MAX_DIMS];
    u64 flipped = given == Py_None ? ~0ULL : 0;
    if (!tuple || !parse_axes(tuple, from->ndim, axes, &flipped)) return NULL;
    View view;
    view_copy(&view, from);
    for (int axis = 0; axis < view.ndim; axis++)
        if (flipped >> axis & 1) view_flip(&view, axis);
    return derive(args, &view);
}

PyObject *axes_broadcast_to(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *shape = NULL;
    const View *from = read_arguments(args, &shape, NULL);
    View view;
    if (!from) return NULL;
    view.dtype = from->dtype;
    if (!parse_layout(shape, NPY_CORDER, &view) || !assign_check_fit(from, &view, false))
        return NULL;
    view.buffer = from->buffer;
    view.offset = from->offset;
    view.read_only = true;
    for (int axis = 0; axis < view.ndim; axis++)
        view.dims[axis].stride = view_broadcast_stride(from, view.ndim, axis);
    return array_share(&view); // being read-only, it may share a scalar's buffer
}

PyObject *axes_restride(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL, *shape = NULL, *strides = NULL;
    int may_overlap = true;
    if (!PyArg_ParseTuple(args, "O!OO|p", &ArrayType, &array, &shape, &strides, &may_overlap))
        return NULL;
    const View *from = view_of(array);
    View view;
    view.dtype = from->dtype;
    if (!parse_layout(shape, NPY_CORDER, &view)) return NULL;
    if (!PyTuple_Check(strides) || PyTuple_GET_SIZE(strides) != view.ndim)
        return PyErr_Format(PyExc_TypeError, "there must be a tuple with a stride for each axis");
    view.buffer = from->buffer;
    view.offset = from->offset;
    view.read_only = may_overlap || from->read_only;
    for (int axis = 0; axis < view.ndim; axis++)
        view.dims[axis].stride =
            PyLong_AsLongLong(PyTuple_GET_ITEM(strides, axis)) / dtype_size(view.dtype);
    return PyErr_Occurred() ? NULL : array_share(&view);
}

PyObject *axes_may_share(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *first = NULL, *second = NULL;
    if (!PyArg_ParseTuple(args, "O!O!", &ArrayType, &first, &ArrayType, &second)) return NULL;
    return PyBool_FromLong(foreign_spans_overlap(view_of(first), view_of(second)));
}
