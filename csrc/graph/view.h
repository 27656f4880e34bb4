// A strided window on a buffer, and the geometry that needs no device.
#ifndef PYGPURED_VIEW_H
#define PYGPURED_VIEW_H

#include "core/dtype.h"

typedef struct Buffer Buffer;

typedef struct {
    i64 extent, stride;
} Dim;

// Offsets and strides count elements of `dtype`. Only the first `ndim` dims need exist in memory,
// so copy a view with view_copy.
typedef struct {
    Buffer *buffer;
    i64 offset;
    DType dtype;
    bool read_only;
    int ndim;
    Dim dims[MAX_DIMS];
} View;

// The most pending work beneath one array, in nodes.
enum { MAX_STEPS = 64 };

// An operand of deferred work: a view, or else a scalar.
typedef struct {
    const View *view;
    Scalar scalar;
    bool whole;      // the view is a table, which is not broadcast
    bool is_written; // by a routine, as its own table
} Argument;

static inline void view_copy(View *to, const View *from) {
    to->buffer = from->buffer, to->offset = from->offset;
    to->dtype = from->dtype, to->read_only = from->read_only, to->ndim = from->ndim;
    for (int axis = 0; axis < from->ndim; axis++) to->dims[axis] = from->dims[axis];
}

static inline i64 view_size(const View *view) {
    i64 size = 1;
    for (int axis = 0; axis < view->ndim; axis++) size *= view->dims[axis].extent;
    return size;
}

// The view's stride along one of `ndim` axes to which it is broadcast.
static inline i64 view_broadcast_stride(const View *view, int ndim, int axis) {
    const int own = axis - (ndim - view->ndim);
    return own < 0 || view->dims[own].extent == 1 ? 0 : view->dims[own].stride;
}

// Lists the axes by falling stride. Ties keep their order.
void view_order(const View *view, int *order);

// Gives the view dense strides and no buffer. The axes lie in memory as those of `model`, which has
// as many, or in C order where it is NULL. A size that overflows is a ValueError.
bool view_arrange(View *view, const View *model);

// Whether the elements fill a range of memory that starts at the first, in any order of axes.
bool view_is_dense(const View *view);

// The least and the greatest distance, in elements, from the first element to another.
void view_reach(const View *view, i64 *low, i64 *high);

// Raises a ValueError if it is not.
bool view_is_writable(const View *view);

bool view_same_shape(const View *a, const View *b);
bool view_same_layout(const View *a, const View *b);

// Widens the extents of `shape` so that `view` broadcasts to it.
bool view_broadcast_with(View *shape, const View *view);

// The strides' bits, taken together: they are all multiples of a power of two if this is.
i64 view_stride_bits(const View *view);

void view_drop_axes(View *view, u64 bits);
void view_insert_axes(View *view, int at, int count); // of one element
void view_flip(View *view, int axis);
void view_reverse_axes(View *view);

// The shape, as a tuple.
PyObject *view_shape(const View *view);

// Raises a ValueError whose format has a %R for the shape of each view.
bool fail_with_shapes(const char *format, const View *a, const View *b);

#endif
