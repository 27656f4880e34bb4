#include "graph/view.h"

static bool is_placed(const Dim *dim) { return dim->extent != 1 && dim->stride; }

void view_order(const View *view, int *order) {
    for (int axis = 0; axis < view->ndim; axis++) {
        // An axis of one element, or a broadcast one, stays behind the axis before it.
        int at = axis;
        for (int before = axis - 1; before >= 0 && is_placed(&view->dims[axis]); before--) {
            const Dim *other = &view->dims[order[before]];
            if (!is_placed(other)) continue;
            if (llabs(other->stride) >= llabs(view->dims[axis].stride)) break;
            at = before;
        }
        for (int moved = axis; moved > at; moved--) order[moved] = order[moved - 1];
        order[at] = axis;
    }
}

bool view_arrange(View *view, const View *model) {
    int order[MAX_DIMS];
    for (int axis = 0; axis < view->ndim; axis++) order[axis] = axis;
    if (model) view_order(model, order);
    view->buffer = NULL, view->offset = 0, view->read_only = false;
    i64 stride = 1, bytes = dtype_size(view->dtype);
    for (int k = view->ndim - 1; k >= 0; k--) {
        Dim *dim = &view->dims[order[k]];
        if (__builtin_mul_overflow(bytes, greatest(dim->extent, 1), &bytes))
            return fail_with_shapes("an array of shape %R is too big: its size overflows", view,
                                    view);
        dim->stride = stride, stride *= greatest(dim->extent, 1);
    }
    return true;
}

bool view_is_dense(const View *view) {
    int order[MAX_DIMS];
    view_order(view, order);
    i64 stride = 1;
    for (int k = view->ndim - 1; k >= 0; k--) {
        const Dim *dim = &view->dims[order[k]];
        if (dim->extent != 1 && dim->stride != stride) return false;
        stride *= dim->extent;
    }
    return true;
}

void view_reach(const View *view, i64 *low, i64 *high) {
    *low = *high = 0;
    for (const Dim *dim = view->dims; dim < view->dims + view->ndim; dim++)
        *(dim->stride < 0 ? low : high) += dim->stride * (dim->extent - 1);
}

bool view_is_writable(const View *view) {
    return !view->read_only || FAIL(PyExc_ValueError, "the output array is read-only");
}

bool view_same_shape(const View *a, const View *b) {
    for (int axis = 0; a->ndim == b->ndim && axis < a->ndim; axis++)
        if (a->dims[axis].extent != b->dims[axis].extent) return false;
    return a->ndim == b->ndim;
}

bool view_same_layout(const View *a, const View *b) {
    if (a->dtype != b->dtype || !view_same_shape(a, b)) return false;
    for (int axis = 0; axis < a->ndim; axis++)
        if (a->dims[axis].extent > 1 && a->dims[axis].stride != b->dims[axis].stride) return false;
    return true;
}

bool view_broadcast_with(View *shape, const View *view) {
    for (int back = 1; back <= least(shape->ndim, view->ndim); back++) {
        const i64 a = shape->dims[shape->ndim - back].extent,
                  b = view->dims[view->ndim - back].extent;
        if (a != b && a != 1 && b != 1)
            return fail_with_shapes("operands could not be broadcast together with shapes %R %R",
                                    shape, view);
    }
    const int ndim = (int)greatest(shape->ndim, view->ndim);
    for (int back = 1; back <= ndim; back++) {
        const i64 own = back <= shape->ndim ? shape->dims[shape->ndim - back].extent : 1;
        shape->dims[ndim - back].extent =
            own == 1 && back <= view->ndim ? view->dims[view->ndim - back].extent : own;
    }
    shape->ndim = ndim;
    return true;
}

i64 view_stride_bits(const View *view) {
    i64 bits = 0;
    for (const Dim *dim = view->dims; dim < view->dims + view->ndim; dim++)
        bits |= dim->extent > 1 ? dim->stride : 0;
    return bits;
}

void view_drop_axes(View *view, u64 bits) {
    const int ndim = view->ndim;
    view->ndim = 0;
    for (int axis = 0; axis < ndim; axis++)
        if (!(bits >> axis & 1)) view->dims[view->ndim++] = view->dims[axis];
}

void view_insert_axes(View *view, int at, int count) {
    memmove(view->dims + at + count, view->dims + at, (view->ndim - at) * sizeof(Dim));
    for (int axis = at; axis < at + count; axis++) view->dims[axis] = (Dim){1, 0};
    view->ndim += count;
}

void view_flip(View *view, int axis) {
    Dim *dim = &view->dims[axis];
    view->offset += greatest(dim->extent - 1, 0) * dim->stride;
    dim->stride = -dim->stride;
}

void view_reverse_axes(View *view) {
    for (int low = 0, high = view->ndim - 1; low < high; low++, high--) {
        const Dim swapped = view->dims[low];
        view->dims[low] = view->dims[high], view->dims[high] = swapped;
    }
}

PyObject *view_shape(const View *view) {
    npy_intp extents[MAX_DIMS];
    for (int axis = 0; axis < view->ndim; axis++) extents[axis] = view->dims[axis].extent;
    return PyArray_IntTupleFromIntp(view->ndim, extents);
}

bool fail_with_shapes(const char *format, const View *a, const View *b) {
    OWNED PyObject *first = view_shape(a);
    OWNED PyObject *second = first ? view_shape(b) : NULL;
    return second && FAIL(PyExc_ValueError, format, first, second);
}
