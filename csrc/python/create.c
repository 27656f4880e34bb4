#include "python/create.h"

#include "core/typing.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/host.h"
#include "python/import.h"
#include "python/order.h"
#include "python/parse.h"

PyObject *create_cast(const View *view, DType dtype, NPY_ORDER order) {
    View result;
    view_copy(&result, view);
    result.dtype = dtype;
    if (!warn_if_discarding(view->dtype, dtype) || !order_arrange(&result, order, view))
        return NULL;
    return array_adopt(&result, engine_fill(&(Argument){.view = view}, &result));
}

PyObject *create_astype(PyObject *self, PyObject *args, PyObject *keywords) {
    const View *view = view_of(self);
    PyObject *type = NULL;
    NPY_ORDER order = NPY_KEEPORDER;
    NPY_CASTING casting = NPY_UNSAFE_CASTING;
    int subclasses = true, copy = true;
    DType dtype = F64;
    if (!parse_arguments(args, keywords, "O|O&O&pp:astype",
                         NAMES("dtype", "order", "casting", "subok", "copy"), &type,
                         PyArray_OrderConverter, &order, PyArray_CastingConverter, &casting,
                         &subclasses, &copy) ||
        !dtype_from_object(type, &dtype))
        return NULL;
    if (!PyArray_CanCastTypeTo(dtype_descr(view->dtype), dtype_descr(dtype), casting))
        return PyErr_Format(PyExc_TypeError,
                            "Cannot cast array data from %R to %R under the given casting rule",
                            dtype_descr(view->dtype), dtype_descr(dtype));
    return !copy && dtype == view->dtype && order_matches(view, order)
               ? Py_NewRef(self)
               : array_as_source(create_cast(view, dtype, order), self);
}

PyObject *create_copy(PyObject *self, PyObject *args, PyObject *keywords) {
    NPY_ORDER order = NPY_CORDER;
    return parse_arguments(args, keywords, "|O&:copy", NAMES("order"), PyArray_OrderConverter,
                           &order)
               ? array_as_source(create_cast(view_of(self), view_of(self)->dtype, order), self)
               : NULL;
}

// `read_host` is host_array or host_convert.
static PyObject *convert(PyObject *source, PyObject *type, PyObject *copy,
                         PyArrayObject *(*read_host)(PyObject *, const DType *)) {
    DType dtype = is_array(source) ? view_of(source)->dtype : F64;
    const int must_copy = PyObject_IsTrue(copy);
    if (must_copy < 0 || !dtype_from_object(type, &dtype)) return NULL;
    if (is_array(source) && dtype == view_of(source)->dtype && !must_copy) return Py_NewRef(source);
    if (!must_copy && copy != Py_None)
        return PyErr_Format(PyExc_ValueError,
                            "copy=False, but this takes a copy, to the device or to another dtype");
    if (is_array(source)) return create_cast(view_of(source), dtype, NPY_KEEPORDER);
    OWNED PyArrayObject *host = read_host(source, type == Py_None ? NULL : &dtype);
    return host ? host_upload(host) : NULL;
}

PyObject *create_converted(PyObject *given, PyObject *type, PyObject *copy) {
    OWNED PyObject *source = import_if_shared(given);
    return source ? convert(source, type, copy, host_array) : NULL;
}

PyObject *create_from(PyObject *source) {
    return is_array(source) ? Py_NewRef(source) : create_converted(source, Py_None, Py_None);
}

PyObject *create_read(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count == 1) return create_from(args[0]);
    if (count == 2) return create_converted(args[0], args[1], Py_None);
    return PyErr_Format(PyExc_TypeError, "_read() takes data, and perhaps a dtype");
}

// The user asks for the numbers as an array, so units are dropped and a scalar is copied.
static PyObject *convert_on_request(PyObject *given, PyObject *type, PyObject *copy) {
    OWNED PyObject *source = import_shared(given, copy != Py_False);
    if (!source) return NULL;
    if (!is_scalar(source)) return convert(source, type, copy, host_convert);
    if (copy == Py_False)
        return PyErr_Format(PyExc_ValueError,
                            "copy=False, but a scalar becomes an array by a copy");
    return convert(source, type, Py_True, host_convert);
}

PyObject *create_asarray(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    PyObject *source = NULL, *type = Py_None, *copy = Py_None;
    NPY_ORDER order = NPY_KEEPORDER;
    if (!parse_arguments(args, keywords, "O|OO$O&O&:asarray",
                         NAMES("a", "dtype", "copy", "order", "device"), &source, &type, &copy,
                         PyArray_OrderConverter, &order, parse_device, NULL))
        return NULL;
    OWNED PyObject *array = convert_on_request(source, type, copy);
    if (!array || order_matches(view_of(array), order)) return Py_XNewRef(array);
    if (copy == Py_False)
        return PyErr_Format(PyExc_ValueError, "copy=False, but that order takes a copy");
    return create_cast(view_of(array), view_of(array)->dtype, order);
}

// flox calls the type of an array in this way, to make an empty one like it.
PyObject *create_by_type(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *keywords) {
    PyObject *items = NULL, *type = Py_None;
    if (!parse_arguments(args, keywords, "|OO:GPUArray", NAMES("", "dtype"), &items, &type))
        return NULL;
    if (items && PyList_Check(items) && !PyList_GET_SIZE(items))
        return convert_on_request(items, type, Py_None);
    return PyErr_Format(PyExc_TypeError,
                        "to create a GPUArray, call to_gpu(values) or empty(shape, dtype)");
}

PyObject *create_to_gpu(PyObject *Py_UNUSED(module), PyObject *source) {
    return convert_on_request(source, Py_None, Py_True);
}

PyObject *create_empty(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    PyObject *shape = NULL, *type = Py_None;
    NPY_ORDER order = NPY_CORDER;
    View result = {.dtype = F64};
    if (!parse_arguments(args, keywords, "O|OO&$O&:empty",
                         NAMES("shape", "dtype", "order", "device"), &shape, &type,
                         PyArray_OrderConverter, &order, parse_device, NULL) ||
        !dtype_from_object(type, &result.dtype) || !parse_layout(shape, order, &result))
        return NULL;
    return array_adopt(&result, engine_allocate(&result));
}

PyObject *create_filled(View *result, PyObject *value) {
    Argument argument = {0};
    OWNED PyObject *holder = assign_read_value(value, result, &argument);
    return holder ? array_adopt(result, engine_fill(&argument, result)) : NULL;
}

PyObject *create_full(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    PyObject *shape = NULL, *given = NULL, *type = Py_None;
    NPY_ORDER order = NPY_CORDER;
    View result = {0};
    if (!parse_arguments(args, keywords, "OO|OO&$O&:full",
                         NAMES("shape", "fill_value", "dtype", "order", "device"), &shape, &given,
                         &type, PyArray_OrderConverter, &order, parse_device, NULL))
        return NULL;
    OWNED PyObject *value = import_if_shared(given);
    if (!value) return NULL;
    if (type == Py_None) {
        OWNED PyObject *typed =
            is_array(value) ? Py_NewRef(value) : (PyObject *)host_array(value, NULL);
        OWNED PyObject *own = typed ? PyObject_GetAttrString(typed, "dtype") : NULL;
        if (!own || !dtype_from_object(own, &result.dtype)) return NULL;
    }
    return dtype_from_object(type, &result.dtype) && parse_layout(shape, order, &result)
               ? create_filled(&result, value)
               : NULL;
}

PyObject *create_like(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL, *type = NULL, *shape = NULL, *given = NULL;
    NPY_ORDER order = NPY_KEEPORDER;
    if (!PyArg_ParseTuple(args, "O!OO&O|O", &ArrayType, &array, &type, PyArray_OrderConverter,
                          &order, &shape, &given))
        return NULL;
    const View *model = view_of(array);
    View result;
    view_copy(&result, model);
    if (!dtype_from_object(type, &result.dtype) ||
        (shape != Py_None && !parse_layout(shape, NPY_CORDER, &result)) ||
        !order_arrange(&result,
                       order == NPY_KEEPORDER && result.ndim != model->ndim ? NPY_CORDER : order,
                       model))
        return NULL;
    if (!given) return array_adopt(&result, engine_allocate(&result));
    OWNED PyObject *value = import_if_shared(given);
    return value ? create_filled(&result, value) : NULL;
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

PyObject *create_join(PyObject *Py_UNUSED(module), PyObject *args) {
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
    if (!parse_axis(along, result.ndim, &axis) || !measure_pieces(pieces, axis, &result))
        return NULL;
    bool made = engine_allocate(&result);
    view_copy(&part, &result);
    for (Py_ssize_t k = 0; made && k < PyTuple_GET_SIZE(pieces); k++) {
        const View *piece = view_of(PyTuple_GET_ITEM(pieces, k));
        part.dims[axis].extent = piece->dims[axis].extent;
        made = engine_write(piece, &part, false);
        part.offset += part.dims[axis].extent * part.dims[axis].stride;
    }
    return array_adopt(&result, made);
}
