#include "python/host.h"

#include "core/hooks.h"
#include "python/apply.h"
#include "python/array.h"
#include "python/create.h"

bool host_is_plain(PyObject *source) {
    return PyArray_Check(source) || is_weak(source) || PyList_CheckExact(source) ||
           PyTuple_CheckExact(source) || PyBool_Check(source) || PyArray_IsScalar(source, Generic);
}

PyArrayObject *host_array(PyObject *source, const DType *dtype) {
    if (PyArray_Check(source) && !PyArray_CheckExact(source) &&
        PyObject_HasAttrString(source, "mask")) {
        PyErr_Format(PyExc_TypeError,
                     "a masked array (%s) is not supported: pass its .filled(value)",
                     Py_TYPE(source)->tp_name);
        return NULL;
    }
    // The data's own dtype is checked first, since a cast would turn None or text into a number.
    OWNED PyObject *found = host_is_plain(source) ? PyArray_FROM_OF(source, NPY_ARRAY_ENSUREARRAY)
                                                  : hook_call(HOOK_from_container, "(Oi)", source,
                                                              !dtype || dtype_is_inexact(*dtype));
    DType own = F64;
    const bool huge_number = dtype && PyLong_CheckExact(source);
    if (!found || !(huge_number || dtype_from_descr(PyArray_DESCR((PyArrayObject *)found), &own)))
        return NULL;
    // Python's numbers are converted afresh, so that one out of the dtype's range is an error.
    const bool afresh = dtype && (is_weak(source) || PyList_Check(source) || PyTuple_Check(source));
    PyArray_Descr *descr = (PyArray_Descr *)Py_NewRef(dtype_descr(dtype ? *dtype : own));
    return (PyArrayObject *)PyArray_FromAny(afresh ? source : found, descr, 0, 0,
                                            NPY_ARRAY_FORCECAST, NULL);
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
