// New arrays: empty, filled, copied, cast and joined.
#include "python/array.h"

#include "core/typing.h"

PyObject *array_cast(const View *view, DType dtype, NPY_ORDER order) {
    View result;
    view_copy(&result, view);
    result.dtype = dtype;
    if (!warn_if_discarding(view->dtype, dtype) || !arrange_in_order(&result, order, view))
        return NULL;
    return array_adopt(&result, engine_fill(&(Argument){.view = view}, &result));
}

PyObject *array_astype(PyObject *self, PyObject *args, PyObject *keywords) {
    const View *view = view_of(self);
    PyObject *type = NULL;
    NPY_ORDER order = NPY_KEEPORDER;
    NPY_CASTING casting = NPY_UNSAFE_CASTING;
    int subclasses = true, copy = true;
    DType dtype = F64;
    if (!PARSE("O|O&O&pp:astype", NAMES("dtype", "order", "casting", "subok", "copy"), &type,
               PyArray_OrderConverter, &order, PyArray_CastingConverter, &casting, &subclasses,
               &copy) ||
        !dtype_from_object(type, &dtype))
        return NULL;
    if (!PyArray_CanCastTypeTo(dtype_descr(view->dtype), dtype_descr(dtype), casting))
        return PyErr_Format(PyExc_TypeError,
                            "Cannot cast array data from %R to %R under the given casting rule",
                            dtype_descr(view->dtype), dtype_descr(dtype));
    return !copy && dtype == view->dtype && is_in_order(view, order)
               ? Py_NewRef(self)
               : array_cast(view, dtype, order);
}

PyObject *array_copy(PyObject *self, PyObject *args, PyObject *keywords) {
    NPY_ORDER order = NPY_CORDER;
    return PARSE("|O&:copy", NAMES("order"), PyArray_OrderConverter, &order)
               ? array_cast(view_of(self), view_of(self)->dtype, order)
               : NULL;
}

PyObject *array_convert(PyObject *given, PyObject *type, PyObject *copy) {
    OWNED PyObject *source = on_device_if_shared(given);
    if (!source) return NULL;
    DType dtype = is_array(source) ? view_of(source)->dtype : F64;
    const int must_copy = PyObject_IsTrue(copy);
    if (must_copy < 0 || !dtype_from_object(type, &dtype)) return NULL;
    if (is_array(source) && dtype == view_of(source)->dtype && !must_copy) return Py_NewRef(source);
    if (!must_copy && copy != Py_None)
        return PyErr_Format(PyExc_ValueError,
                            "copy=False, but this takes a copy, to the device or to another dtype");
    if (is_array(source)) return array_cast(view_of(source), dtype, NPY_KEEPORDER);
    OWNED PyArrayObject *host = host_array(source, type == Py_None ? NULL : &dtype);
    return host ? array_from_host(host) : NULL;
}

PyObject *module_asarray(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    PyObject *source = NULL, *type = Py_None, *copy = Py_None;
    return PARSE("O|OO:asarray", NAMES("a", "dtype", "copy"), &source, &type, &copy)
               ? array_convert(source, type, copy)
               : NULL;
}

PyObject *module_to_gpu(PyObject *Py_UNUSED(module), PyObject *source) {
    return array_convert(source, Py_None, Py_True);
}

bool read_layout(PyObject *shape, NPY_ORDER order, View *view) {
    if (!read_extents(shape, view)) return false;
    for (int axis = 0; axis < view->ndim; axis++)
        if (view->dims[axis].extent < 0)
            return fail_with_shapes("negative dimensions are not allowed: %R", view, view);
    return arrange_in_order(view, order, NULL);
}

PyObject *module_empty(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    PyObject *shape = NULL, *type = Py_None;
    NPY_ORDER order = NPY_CORDER;
    View result = {.dtype = F64};
    if (!PARSE("O|OO&:empty", NAMES("shape", "dtype", "order"), &shape, &type,
               PyArray_OrderConverter, &order) ||
        !dtype_from_object(type, &result.dtype) || !read_layout(shape, order, &result))
        return NULL;
    return array_adopt(&result, engine_allocate(&result));
}

PyObject *array_filled(View *result, PyObject *value) {
    Argument argument = {0};
    OWNED PyObject *holder = read_value(value, result, &argument);
    return holder ? array_adopt(result, engine_fill(&argument, result)) : NULL;
}

PyObject *module_full(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    PyObject *shape = NULL, *given = NULL, *type = Py_None;
    NPY_ORDER order = NPY_CORDER;
    View result = {0};
    if (!PARSE("OO|OO&:full", NAMES("shape", "fill_value", "dtype", "order"), &shape, &given, &type,
               PyArray_OrderConverter, &order))
        return NULL;
    OWNED PyObject *value = on_device_if_shared(given);
    if (!value) return NULL;
    if (type == Py_None) {
        OWNED PyObject *typed =
            is_array(value) ? Py_NewRef(value) : (PyObject *)host_array(value, NULL);
        OWNED PyObject *own = typed ? PyObject_GetAttrString(typed, "dtype") : NULL;
        if (!own || !dtype_from_object(own, &result.dtype)) return NULL;
    }
    return dtype_from_object(type, &result.dtype) && read_layout(shape, order, &result)
               ? array_filled(&result, value)
               : NULL;
}

PyObject *module_like(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL, *type = NULL, *shape = NULL, *given = NULL;
    NPY_ORDER order = NPY_KEEPORDER;
    if (!PyArg_ParseTuple(args, "O!OO&O|O", &ArrayType, &array, &type, PyArray_OrderConverter,
                          &order, &shape, &given))
        return NULL;
    const View *model = view_of(array);
    View result;
    view_copy(&result, model);
    if (!dtype_from_object(type, &result.dtype) ||
        (shape != Py_None && !read_layout(shape, NPY_CORDER, &result)) ||
        !arrange_in_order(&result,
                          order == NPY_KEEPORDER && result.ndim != model->ndim ? NPY_CORDER : order,
                          model))
        return NULL;
    if (!given) return array_adopt(&result, engine_allocate(&result));
    OWNED PyObject *value = on_device_if_shared(given);
    return value ? array_filled(&result, value) : NULL;
}

// Gives `result`, which starts as the first piece, the shape of them all.
static bool measure_pieces(PyObject *pieces, int axis, View *result) {
    const View *first = view_of(PyTuple_GET_ITEM(pieces, 0));
    i64 total = 0;
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(pieces); k++) {
        const View *piece = view_of(PyTuple_GET_ITEM(pieces, k));
        result->dims[axis].extent = axis < piece->ndim ? piece->dims[axis].extent : 0;
        if (!view_same_shape(result, piece))
            return fail_with_shapes("shapes %R and %R must match except along the joined axis",
                                    first, piece);
        total += least(piece->dims[axis].extent, LLONG_MAX - total);
    }
    result->dims[axis].extent = total;
    return view_arrange(result, NULL);
}

PyObject *module_join(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *pieces = NULL, *along = NULL;
    if (!PyArg_ParseTuple(args, "O!O", &PyTuple_Type, &pieces, &along)) return NULL;
    bool all_arrays = PyTuple_GET_SIZE(pieces);
    for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(pieces); k++)
        all_arrays &= is_array(PyTuple_GET_ITEM(pieces, k));
    if (!all_arrays) return PyErr_Format(PyExc_TypeError, "the pieces must be arrays");
    View result, part;
    view_copy(&result, view_of(PyTuple_GET_ITEM(pieces, 0)));
    if (!result.ndim)
        return PyErr_Format(PyExc_ValueError, "zero-dimensional arrays cannot be concatenated");
    int axis = 0;
    if (!read_axis(along, result.ndim, &axis) || !measure_pieces(pieces, axis, &result))
        return NULL;
    bool made = engine_allocate(&result);
    view_copy(&part, &result);
    for (Py_ssize_t k = 0; made && k < PyTuple_GET_SIZE(pieces); k++) {
        const View *piece = view_of(PyTuple_GET_ITEM(pieces, k));
        part.dims[axis].extent = piece->dims[axis].extent;
        made = engine_run(&(Job){.kind = JOB_COPY}, piece, &part);
        part.offset += part.dims[axis].extent * part.dims[axis].stride;
    }
    return array_adopt(&result, made);
}
