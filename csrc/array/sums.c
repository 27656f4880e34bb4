// The arguments and results of sum, cumsum and segmented_sum.
#include "array/array.h"

#include "expr/typing.h"
#include "plan/plan.h"

// Starts `result` with the source's shape and the dtype in which terms are added.
static bool start_result(const View *source, PyObject *type, PyObject *out, View *result) {
    view_copy(result, source);
    result->dtype =
        out ? promote(source->dtype, view_of(out)->dtype) : default_sum_dtype(source->dtype);
    return dtype_from_object(type, &result->dtype) &&
           warn_if_discarding(source->dtype, result->dtype);
}

static bool check_out(const View *result, PyObject *out) {
    if (!out) return true;
    return (view_same_shape(result, view_of(out)) ||
            fail_with_shapes("the result has shape %R, but the output has shape %R", result,
                             view_of(out))) &&
           warn_if_discarding(result->dtype, view_of(out)->dtype);
}

// As in NumPy, a 0-d array has an axis 0 to sum along.
static bool read_summed_axes(PyObject *object, int ndim, u64 *bits) {
    int axes[MAX_DIMS];
    if (object == Py_None) return *bits = ~0ULL, true;
    if (PyTuple_Check(object)) return read_axes(object, ndim, axes, bits);
    return read_axis(object, (int)greatest(ndim, 1), axes) && (*bits = 1ULL << axes[0]);
}

static void drop_axes(View *view, u64 bits) {
    const int ndim = view->ndim;
    view->ndim = 0;
    for (int axis = 0; axis < ndim; axis++)
        if (!(bits >> axis & 1)) view->dims[view->ndim++] = view->dims[axis];
}

PyObject *array_sum(PyObject *self, PyObject *args, PyObject *keywords) {
    const View *source = view_of(self);
    PyObject *axis = Py_None, *type = Py_None, *out = Py_None;
    int keeps = false;
    Job job = {.kind = JOB_SUM};
    View result;
    if (!PARSE("|OOOp:sum", NAMES("axis", "dtype", "out", "keepdims"), &axis, &type, &out,
               &keeps) ||
        !read_out(out, &out) || !read_summed_axes(axis, source->ndim, &job.axes) ||
        !start_result(source, type, out, &result))
        return NULL;
    for (int k = 0; k < result.ndim; k++)
        if (job.axes >> k & 1) result.dims[k].extent = 1;
    if (!view_arrange(&result, source)) return NULL;
    const bool made = expr_run(&job, source, &result);
    if (!keeps) drop_axes(&result, job.axes);
    return deliver(array_adopt(&result, made && check_out(&result, out)), out, NULL);
}

PyObject *array_cumsum(PyObject *self, PyObject *args, PyObject *keywords) {
    const View *source = view_of(self);
    PyObject *axis = Py_None, *type = Py_None, *out = Py_None;
    int exclusive = false, reverse = false, along = -1;
    View result;
    if (!PARSE("|OOO$pp:cumsum", NAMES("axis", "dtype", "out", "exclusive", "reverse"), &axis,
               &type, &out, &exclusive, &reverse) ||
        !read_out(out, &out) ||
        (axis != Py_None && !read_axis(axis, (int)greatest(source->ndim, 1), &along)) ||
        !start_result(source, type, out, &result))
        return NULL;
    const bool flattens = source->ndim != 1 && (axis == Py_None || !source->ndim);
    Job job = {.kind = JOB_SCAN,
               .axis = flattens ? -1 : along,
               .exclusive = exclusive,
               .reverse = reverse};
    if (out && !flattens && view_of(out)->dtype == result.dtype)
        return check_out(&result, out) && expr_run(&job, source, view_of(out)) ? Py_NewRef(out)
                                                                               : NULL;
    if (!view_arrange(&result, flattens ? NULL : source)) return NULL;
    const bool made = expr_run(&job, source, &result);
    if (flattens) result.dims[0] = (Dim){view_size(source), 1}, result.ndim = 1;
    return deliver(array_adopt(&result, made && check_out(&result, out)), out, NULL);
}

static PyObject *read_offsets(PyObject *object) {
    OWNED PyObject *offsets = array_from(object);
    if (!offsets) return NULL;
    const View *view = view_of(offsets);
    if (view_size(view) && !dtype_is_integer(view->dtype))
        return PyErr_Format(PyExc_TypeError, "offsets must be integers, not %S",
                            dtype_descr(view->dtype));
    if (view->ndim == 1 && view_size(view)) return Py_NewRef(offsets);
    fail_with_shapes("n segments take n + 1 offsets along one axis, but these have shape %R", view,
                     view);
    return NULL;
}

static bool fail_at_offset(PyObject *offsets, i64 position, i64 length) {
    OWNED PyObject *value = PySequence_GetItem(offsets, position);
    return value &&
           FAIL(PyExc_ValueError,
                "offsets[%lld] is %S, but offsets must never fall, and must lie in [0, %lld]",
                position, value, length);
}

// The result lies in memory as the source does, unless the planner wants its segments outermost.
static bool arrange_segments(View *result, const View *source, int axis) {
    View model;
    view_copy(&model, source);
    i64 stack_size = 1;
    for (int k = 0; k < model.ndim; k++)
        if (llabs(model.dims[k].stride) <= llabs(model.dims[axis].stride))
            stack_size *= model.dims[k].extent;
    if (segments_prefer_outermost(stack_size) || model.dims[axis].extent == 1)
        model.dims[axis] = (Dim){2, LLONG_MAX};
    return view_arrange(result, &model);
}

PyObject *array_segmented_sum(PyObject *self, PyObject *args, PyObject *keywords) {
    const View *source = view_of(self);
    PyObject *given = NULL, *axis = NULL, *type = Py_None;
    OWNED PyObject *first_axis = PyLong_FromLong(0);
    Job job = {.kind = JOB_SEGMENTS};
    View result;
    if (!PARSE("O|OO:segmented_sum", NAMES("offsets", "axis", "dtype"), &given, &axis, &type) ||
        !read_axis(axis ? axis : first_axis, source->ndim, &job.axis) ||
        !start_result(source, type, NULL, &result))
        return NULL;
    OWNED PyObject *offsets = read_offsets(given);
    if (!offsets) return NULL;
    job.offsets = view_of(offsets);
    result.dims[job.axis].extent = view_size(job.offsets) - 1;
    if (!arrange_segments(&result, source, job.axis)) return NULL;
    const bool made = expr_run(&job, source, &result);
    return array_adopt(
        &result, made && (job.bad_offset < 0 ||
                          fail_at_offset(offsets, job.bad_offset, source->dims[job.axis].extent)));
}
