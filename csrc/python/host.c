#include "python/host.h"

#include "core/hooks.h"
#include "python/apply.h"
#include "python/array.h"
#include "python/create.h"

bool host_is_plain(PyObject *source) {
    return PyArray_Check(source) || is_weak(source) || PyList_CheckExact(source) ||
           PyTuple_CheckExact(source) || PyBool_Check(source) || PyArray_IsScalar(source, Generic);
}

// Whether NumPy's reading of the data can lose nothing: every array in it is NumPy's own or ours.
// Lists are searched to this depth.
static bool is_only_numbers(PyObject *source, int depth) {
    if (PyArray_Check(source)) return PyArray_CheckExact(source);
    if (!PyList_CheckExact(source) && !PyTuple_CheckExact(source))
        return is_array(source) || host_is_plain(source);
    for (Py_ssize_t k = 0; depth > 0 && k < PySequence_Fast_GET_SIZE(source); k++)
        if (!is_only_numbers(PySequence_Fast_GET_ITEM(source, k), depth - 1)) return false;
    return true;
}

static PyArrayObject *cast(PyObject *source, DType dtype) {
    PyArray_Descr *descr = (PyArray_Descr *)Py_NewRef(dtype_descr(dtype));
    return (PyArrayObject *)PyArray_FromAny(source, descr, 0, 0, NPY_ARRAY_FORCECAST, NULL);
}

// Plain data of a numeric dtype is read here, and all else by pygpured._functions.containers.
static PyArrayObject *read_host(PyObject *source, const DType *dtype, bool numbers_only) {
    OWNED PyArrayObject *plain = NULL;
    if (host_is_plain(source)) {
        plain = (PyArrayObject *)PyArray_FROM_OF(source, NPY_ARRAY_ENSUREARRAY);
        if (!plain) return NULL;
    }
    const bool is_simple =
        plain && PyArray_ISNUMBER(plain) && is_only_numbers(source, PyArray_NDIM(plain) - 1);
    // Python's numbers are converted afresh, so that one out of the dtype's range is an error.
    if (is_simple && dtype) {
        const bool afresh = is_weak(source) || PyList_Check(source) || PyTuple_Check(source);
        return cast(afresh ? source : (PyObject *)plain, *dtype);
    }
    PyObject *wanted = dtype ? (PyObject *)dtype_descr(*dtype) : Py_None;
    OWNED PyObject *found =
        is_simple ? Py_NewRef(plain)
                  : hook_call(HOOK_from_container, "(OOi)", source, wanted, numbers_only);
    DType own = F64;
    if (!found || !dtype_from_descr(PyArray_DESCR((PyArrayObject *)found), &own)) return NULL;
    return cast(found, own);
}

PyArrayObject *host_array(PyObject *source, const DType *dtype) {
    return read_host(source, dtype, true);
}

PyArrayObject *host_convert(PyObject *source, const DType *dtype) {
    return read_host(source, dtype, false);
}

bool host_view(PyArrayObject *host, View *view) {
    const i64 size = PyArray_ITEMSIZE(host);
    view->buffer = NULL;
    view->offset = 0;
    view->read_only = false;
    view->ndim = PyArray_NDIM(host);
    for (int axis = 0; axis < view->ndim; axis++) {
        const i64 stride = PyArray_STRIDE(host, axis);
        view->dims[axis] =
            (Dim){PyArray_DIM(host, axis), stride % size ? 0 : stride / size}; // 0 is never dense
    }
    return dtype_from_descr(PyArray_DESCR(host), &view->dtype);
}

bool host_scalar(PyArrayObject *host, Scalar *scalar) {
    memcpy(scalar->bytes, PyArray_DATA(host), PyArray_ITEMSIZE(host));
    return dtype_from_descr(PyArray_DESCR(host), &scalar->dtype);
}

PyObject *host_upload(PyArrayObject *host) {
    View layout, result;
    if (!host_view(host, &layout)) return NULL;
    if (PyArray_SIZE(host) && !view_is_dense(&layout)) {
        OWNED PyObject *dense = PyArray_NewCopy(host, NPY_KEEPORDER);
        return dense ? host_upload((PyArrayObject *)dense) : NULL;
    }
    view_copy(&result, &layout);
    return view_arrange(&result, &layout)
               ? array_adopt(&result, engine_upload(&result, PyArray_DATA(host)))
               : NULL;
}

PyObject *host_get(PyObject *self, PyObject *Py_UNUSED(unused)) {
    const View *view = view_of(self);
    if (view_size(view) && !view_is_dense(view)) {
        OWNED PyObject *dense = create_cast(view, view->dtype, NPY_KEEPORDER);
        return dense ? host_get(dense, NULL) : NULL;
    }
    View layout;
    view_copy(&layout, view);
    if (!view_arrange(&layout, view)) return NULL;
    npy_intp extents[MAX_DIMS], strides[MAX_DIMS];
    for (int axis = 0; axis < view->ndim; axis++) {
        extents[axis] = layout.dims[axis].extent;
        strides[axis] = layout.dims[axis].stride * dtype_size(view->dtype);
    }
    PyArray_Descr *descr = (PyArray_Descr *)Py_NewRef(dtype_descr(view->dtype));
    OWNED PyObject *host =
        PyArray_NewFromDescr(&PyArray_Type, descr, view->ndim, extents, strides, NULL, 0, NULL);
    return host && engine_download(view, PyArray_DATA((PyArrayObject *)host)) ? Py_NewRef(host)
                                                                              : NULL;
}
