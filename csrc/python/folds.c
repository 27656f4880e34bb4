#include "python/folds.h"

#include "core/typing.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/create.h"
#include "python/host.h"
#include "python/import.h"
#include "python/parse.h"

// Starts `result` with the source's shape and the dtype in which terms are combined.
static bool start_result(const Job *job, const View *source, PyObject *type, PyObject *out,
                         View *result) {
    view_copy(result, source);
    const bool follows_out = out && job->reducer < REDUCER_mean;
    result->dtype = follows_out ? promote(source->dtype, view_of(out)->dtype)
                                : default_total_dtype(job->reducer, source->dtype);
    return dtype_from_object(type, &result->dtype) &&
           (finds_place(job->reducer) || warn_if_discarding(source->dtype, result->dtype));
}

// A host container is cast as it is read, which catches missing values that the dtype cannot hold.
static PyObject *read_terms(PyObject *given, PyObject *type) {
    OWNED PyObject *source = import_if_shared(given);
    if (!source || is_array(source)) return Py_XNewRef(source);
    return create_converted(source, host_is_plain(source) ? Py_None : type, Py_None);
}

// A term's place is its index, in C order, among these axes.
static const View *number_terms(const View *source, u64 axes, View *places) {
    view_copy(places, source);
    places->offset = 0;
    i64 stride = 1;
    for (int axis = source->ndim - 1; axis >= 0; axis--) {
        places->dims[axis].stride = axes >> axis & 1 ? stride : 0;
        if (axes >> axis & 1) stride *= source->dims[axis].extent;
    }
    engine_count(places);
    return places;
}

static bool check_out(const View *result, PyObject *out) {
    if (!out) return true;
    return (view_same_shape(result, view_of(out)) ||
            fail_with_shapes("the result has shape %R, but the output has shape %R", result,
                             view_of(out))) &&
           warn_if_discarding(result->dtype, view_of(out)->dtype);
}

PyObject *folds_reduce(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given = NULL, *axis = NULL, *type = NULL, *out = NULL, *left_out = NULL;
    int keeps = false;
    Job job = {.kind = JOB_REDUCE};
    if (!PyArg_ParseTuple(args, "O&OOOOp|dO!", parse_reducer, &job.reducer, &given, &axis, &type,
                          &out, &keeps, &job.lost, &ArrayType, &left_out))
        return NULL;
    OWNED PyObject *array = read_terms(given, type);
    if (!array) return NULL;
    const View *source = view_of(array);
    View result, places;
    if (!parse_out(out, &out) || !parse_summed_axes(axis, source->ndim, &job.axes) ||
        !start_result(&job, source, type, out, &result))
        return NULL;
    if (left_out && !view_same_shape(source, view_of(left_out)))
        return fail_with_shapes("shapes %R and %R differ", source, view_of(left_out)), NULL;
    job.places = left_out                   ? view_of(left_out)
                 : finds_place(job.reducer) ? number_terms(source, job.axes, &places)
                                            : NULL;
    for (int k = 0; k < result.ndim; k++)
        if (job.axes >> k & 1) result.dims[k].extent = 1;
    if (!view_arrange(&result, source)) return NULL;
    const bool made = engine_run(&job, source, &result);
    if (!keeps) view_drop_axes(&result, job.axes);
    return assign_deliver(array_adopt(&result, made && check_out(&result, out)), out, NULL);
}

PyObject *folds_scan(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given = NULL, *axis = NULL, *type = NULL, *out = NULL;
    int exclusive = false, reverse = false, along = -1;
    Job job = {.kind = JOB_SCAN};
    if (!PyArg_ParseTuple(args, "O&OOOO|pp", parse_reducer, &job.reducer, &given, &axis, &type,
                          &out, &exclusive, &reverse))
        return NULL;
    OWNED PyObject *array = read_terms(given, type);
    if (!array) return NULL;
    const View *source = view_of(array);
    View result;
    if (!parse_out(out, &out) ||
        (axis != Py_None && !parse_axis(axis, (int)greatest(source->ndim, 1), &along)) ||
        !start_result(&job, source, type, out, &result))
        return NULL;
    const bool flattens = source->ndim != 1 && (axis == Py_None || !source->ndim);
    job.axis = flattens ? -1 : along, job.exclusive = exclusive, job.reverse = reverse;
    if (out && !flattens && view_of(out)->dtype == result.dtype)
        return check_out(&result, out) && engine_run(&job, source, view_of(out)) ? Py_NewRef(out)
                                                                                 : NULL;
    if (!view_arrange(&result, flattens ? NULL : source)) return NULL;
    const bool made = engine_run(&job, source, &result);
    if (flattens) result.dims[0] = (Dim){view_size(source), 1}, result.ndim = 1;
    return assign_deliver(array_adopt(&result, made && check_out(&result, out)), out, NULL);
}

static PyObject *read_offsets(PyObject *object) {
    OWNED PyObject *offsets = create_from(object);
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

static bool clear_rows(const View *array, int axis, i64 first, i64 end) {
    View rows;
    view_copy(&rows, array);
    rows.offset += first * rows.dims[axis].stride, rows.dims[axis].extent = end - first;
    return first == end || assign_into(&rows, Py_False);
}

PyObject *folds_segments(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given = NULL, *bounds = NULL, *axis = NULL, *type = NULL;
    int running = false;
    Job job = {0};
    if (!PyArg_ParseTuple(args, "O&OOOO|p", parse_reducer, &job.reducer, &given, &bounds, &axis,
                          &type, &running))
        return NULL;
    OWNED PyObject *array = read_terms(given, type);
    if (!array) return NULL;
    const View *source = view_of(array);
    View result;
    if (!parse_axis(axis, source->ndim, &job.axis) ||
        !start_result(&job, source, type, NULL, &result))
        return NULL;
    OWNED PyObject *offsets = read_offsets(bounds);
    if (!offsets) return NULL;
    job.kind = running ? JOB_RAGGED_SCAN : JOB_SEGMENTS, job.offsets = view_of(offsets);
    const i64 length = source->dims[job.axis].extent;
    if (!running) result.dims[job.axis].extent = view_size(job.offsets) - 1;
    if (!arrange_segments(&result, source, job.axis)) return NULL;
    const bool made = engine_run(&job, source, &result) &&
                      (job.facts.bad < 0 || fail_at_offset(offsets, job.facts.bad, length));
    return array_adopt(
        &result, made && (!running || (clear_rows(&result, job.axis, 0, job.facts.first) &&
                                       clear_rows(&result, job.axis, job.facts.last, length))));
}
