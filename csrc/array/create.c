// New arrays: empty, filled, copied and cast.
#include "array/array.h"

#include "expr/typing.h"

PyObject *array_cast(const View *view, DType dtype, NPY_ORDER order) {
    View result;
    view_copy(&result, view);
    result.dtype = dtype;
    if (!warn_if_discarding(view->dtype, dtype) || !arrange_in_order(&result, order, view))
        return NULL;
    return array_adopt(&result, expr_fill(&(Argument){.view = view}, &result));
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
    return array_adopt(&result, expr_allocate(&result));
}

PyObject *array_filled(View *result, PyObject *value) {
    Argument argument = {0};
    OWNED PyObject *holder = read_value(value, result, &argument);
    return holder ? array_adopt(result, expr_fill(&argument, result)) : NULL;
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
