#include "python/shape.h"

#include "python/array.h"
#include "python/assign.h"
#include "python/create.h"
#include "python/order.h"
#include "python/parse.h"

// `x.reshape(2, 3)` and `x.reshape((2, 3))` mean the same.
static PyObject *unwrap(PyObject *args) {
    return PyTuple_GET_SIZE(args) == 1 ? PyTuple_GET_ITEM(args, 0) : args;
}

static bool settle_unknown_extent(View *view, const View *from) {
    Dim *unknown = NULL;
    i64 known = 1;
    bool overflows = false;
    for (Dim *dim = view->dims; dim < view->dims + view->ndim; dim++) {
        if (dim->extent >= 0) overflows |= __builtin_mul_overflow(known, dim->extent, &known);
        else if (unknown) return FAIL(PyExc_ValueError, "can only specify one unknown dimension");
        else unknown = dim;
    }
    const i64 size = view_size(from);
    if (overflows || (unknown ? !known || size % known : known != size))
        return fail_with_shapes("cannot reshape array of shape %R into shape %R", from, view);
    if (unknown) unknown->extent = size / known;
    return true;
}

// Gives `view` the strides that walk the elements of `from` in C order, if any do.
static bool find_strides(View *view, const View *from) {
    int source = from->ndim;
    Dim run = {1, 1}; // what is left of the evenly spaced elements gathered so far
    for (int axis = view->ndim - 1; axis >= 0; axis--) {
        Dim *dim = &view->dims[axis];
        while (run.extent % dim->extent) {
            const Dim next = from->dims[--source];
            if (run.extent == 1) run = next;
            else if (next.extent == 1 || next.stride == run.stride * run.extent)
                run.extent *= next.extent;
            else return false;
        }
        dim->stride = run.stride;
        run = (Dim){run.extent / dim->extent, run.stride * dim->extent};
    }
    return true;
}

// `from` is a view of `self`, and `view` has the new extents. `copy` is True, False or None, as in
// NumPy.
static PyObject *reshape(PyObject *self, const View *from, View *view, NPY_ORDER order,
                         PyObject *copy) {
    view->dtype = from->dtype;
    const bool fortran = order_settle(order, from) == NPY_FORTRANORDER;
    if (!settle_unknown_extent(view, from) ||
        !order_arrange(view, fortran ? NPY_FORTRANORDER : NPY_CORDER, NULL))
        return NULL;
    View source, shared;
    view_copy(&source, from);
    view_copy(&shared, view);
    if (fortran) {
        view_reverse_axes(&source);
        view_reverse_axes(&shared);
    }
    if (copy != Py_True && (!view_size(from) || find_strides(&shared, &source))) {
        if (fortran) view_reverse_axes(&shared);
        shared.buffer = from->buffer;
        shared.offset = from->offset;
        shared.read_only = from->read_only;
        return array_view(self, &shared);
    }
    if (copy == Py_False)
        return PyErr_Format(PyExc_ValueError, "copy=False, but this shape takes a copy");
    OWNED PyObject *dense = create_cast(&source, source.dtype, NPY_CORDER);
    if (!dense) return NULL;
    view->buffer = view_of(dense)->buffer;
    return array_as_source(array_share(view), self);
}

PyObject *shape_reshape(PyObject *self, PyObject *shape, PyObject *keywords) {
    NPY_ORDER order = NPY_CORDER;
    PyObject *copy = Py_None;
    OWNED PyObject *args = PyTuple_New(0);
    if (!args || !parse_arguments(args, keywords, "|$O&O:reshape", NAMES("order", "copy"),
                                  PyArray_OrderConverter, &order, &copy))
        return NULL;
    if (!PyTuple_GET_SIZE(shape)) return PyErr_Format(PyExc_TypeError, "reshape() takes a shape");
    if (order == NPY_KEEPORDER)
        return PyErr_Format(PyExc_ValueError, "order 'K' is not permitted for reshaping");
    View view;
    return parse_extents(unwrap(shape), &view) ? reshape(self, view_of(self), &view, order, copy)
                                               : NULL;
}

static void permute(View *view, const View *from, const int *order) {
    view_copy(view, from);
    for (int axis = 0; axis < from->ndim; axis++) view->dims[axis] = from->dims[order[axis]];
}

PyObject *shape_ravel(PyObject *self, PyObject *args, PyObject *keywords) {
    NPY_ORDER order = NPY_CORDER;
    if (!parse_arguments(args, keywords, "|O&:ravel", NAMES("order"), PyArray_OrderConverter,
                         &order))
        return NULL;
    const View *from = view_of(self);
    View sorted, flat;
    if (order == NPY_KEEPORDER) {
        int axes[MAX_DIMS];
        view_order(from, axes);
        permute(&sorted, from, axes);
        from = &sorted;
        order = NPY_CORDER;
    }
    flat.ndim = 1;
    flat.dims[0].extent = view_size(from);
    return reshape(self, from, &flat, order, order_matches(from, order) ? Py_None : Py_True);
}

PyObject *shape_get_transposed(PyObject *self, void *Py_UNUSED(unused)) {
    View view;
    view_copy(&view, view_of(self));
    view_reverse_axes(&view);
    return array_view(self, &view);
}

PyObject *shape_transpose(PyObject *self, PyObject *args) {
    if (!PyTuple_GET_SIZE(args) || unwrap(args) == Py_None) return shape_get_transposed(self, NULL);
    const View *from = view_of(self);
    OWNED PyObject *axes = PySequence_Tuple(PySequence_Check(unwrap(args)) ? unwrap(args) : args);
    if (!axes) return NULL;
    if (PyTuple_GET_SIZE(axes) != from->ndim)
        return PyErr_Format(PyExc_ValueError, "axes %R don't match an array of %d dimensions", axes,
                            from->ndim);
    int order[MAX_DIMS];
    u64 seen = 0;
    if (!parse_axes(axes, from->ndim, order, &seen)) return NULL;
    View view;
    permute(&view, from, order);
    return array_view(self, &view);
}

// Gives the view, which counts items of `old` bytes, items of `size` bytes along its last axis.
static bool resize_items(View *view, i64 old, i64 size) {
    Dim *last = view->dims + view->ndim - 1;
    if (!view->ndim || (view_size(view) && last->extent > 1 && last->stride != 1))
        return FAIL(PyExc_ValueError,
                    "To change to a dtype of a different size, the last axis must be contiguous");
    if (last->extent * old % size)
        return FAIL(PyExc_ValueError,
                    "the bytes along the last axis are not a whole number of %lld-byte items",
                    size);
    *last = (Dim){last->extent * old / size, 0};
    if (view_size(view) &&
        ((view->offset | view_stride_bits(view)) * old % size || !engine_is_aligned(view, size)))
        return FAIL(PyExc_ValueError,
                    "this view would not be aligned to its %lld-byte items: copy the array first",
                    size);
    for (Dim *dim = view->dims; dim < last; dim++) dim->stride = dim->stride * old / size;
    view->offset = view->offset * old / size;
    last->stride = 1;
    return true;
}

PyObject *shape_view(PyObject *self, PyObject *args, PyObject *keywords) {
    OWNED PyArray_Descr *descr = NULL;
    View view;
    view_copy(&view, view_of(self));
    const i64 old = dtype_size(view.dtype);
    if (!parse_arguments(args, keywords, "|O&:view", NAMES("dtype"), PyArray_DescrConverter2,
                         &descr) ||
        (descr && !dtype_from_descr(descr, &view.dtype)))
        return NULL;
    if (descr && !PyArray_ISNBO(descr->byteorder))
        return PyErr_Format(PyExc_TypeError,
                            "a GPUArray cannot be viewed in another byte order, as %S", descr);
    return dtype_size(view.dtype) == old || resize_items(&view, old, dtype_size(view.dtype))
               ? array_view(self, &view)
               : NULL;
}

PyObject *shape_get_part(PyObject *self, void *imaginary) {
    const View *from = view_of(self);
    View view;
    view_copy(&view, from);
    if (!dtype_is_complex(from->dtype)) {
        if (!imaginary) return Py_NewRef(self);
        if (!view_arrange(&view, from)) return NULL;
        return array_as_source(create_filled(&view, Py_False), self);
    }
    view.dtype = from->dtype == C64 ? F32 : F64;
    view.offset = 2 * from->offset + (imaginary != NULL);
    for (int axis = 0; axis < view.ndim; axis++) view.dims[axis].stride *= 2;
    return array_view(self, &view);
}

int shape_set_part(PyObject *self, PyObject *value, void *imaginary) {
    if (!value) {
        PyErr_SetString(PyExc_AttributeError, "cannot delete a part of an array");
        return -1;
    }
    if (imaginary && !dtype_is_complex(view_of(self)->dtype)) {
        PyErr_SetString(PyExc_TypeError, "array does not have imaginary part to set");
        return -1;
    }
    if (!array_check_mutable(self)) return -1;
    OWNED PyObject *part = shape_get_part(self, imaginary);
    return part && assign_into(view_of(part), value) ? 0 : -1;
}
