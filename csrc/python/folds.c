// These read the arguments that all folds share, choose the result's dtype, and hand the work to
// engine/folds.h. NumPy's other keywords are in pygpured/_folds.
#include "python/folds.h"

#include "core/hooks.h"
#include "core/typing.h"
#include "engine/folds.h"
#include "engine/foreign.h"
#include "engine/records.h"
#include "engine/windows.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/create.h"
#include "python/host.h"
#include "python/import.h"
#include "python/parse.h"

// The dtype of the result, in which the terms are combined.
static bool choose_dtype(const Folding *folding, PyObject *type, PyObject *out, DType *dtype) {
    const DType values = folding->source->dtype;
    const bool follows_out = out && reducer_has(folding->reducer, REDUCER_IS_UFUNC);
    *dtype = follows_out ? promote(values, view_of(out)->dtype)
                         : reducer_default_dtype(folding->reducer, values);
    return dtype_from_object(type, dtype) && (reducer_has(folding->reducer, REDUCER_FINDS_INDEX) ||
                                              warn_if_discarding(values, *dtype));
}

// A host container is cast as it is read, which catches missing values that the dtype cannot hold.
static PyObject *read_terms(PyObject *given, PyObject *type) {
    OWNED PyObject *source = import_if_shared(given);
    if (!source || is_array(source)) return Py_XNewRef(source);
    return create_converted(source, host_is_plain(source) ? Py_None : type, Py_None);
}

static bool check_out(const View *result, PyObject *out) {
    if (!out) return true;
    return (view_same_shape(result, view_of(out)) ||
            fail_with_shapes("the result has shape %R, but the output has shape %R", result,
                             view_of(out))) &&
           warn_if_discarding(result->dtype, view_of(out)->dtype);
}

static PyObject *deliver(const View *result, bool made, PyObject *out) {
    return assign_deliver(array_adopt(result, made && check_out(result, out)), out, NULL);
}

static PyObject *reduce(Folding *folding, PyObject *given, PyObject *axis, PyObject *type,
                        PyObject *out, bool keeps) {
    OWNED PyObject *array = read_terms(given, type);
    if (!array) return NULL;
    folding->source = view_of(array);
    u64 axes = 0;
    View result;
    if (!parse_out(out, &out) || !parse_summed_axes(axis, folding->source->ndim, &axes) ||
        !choose_dtype(folding, type, out, &result.dtype))
        return NULL;
    HOLD_BACK;
    const bool made = windows_reduce(folding, axes, &result);
    if (!keeps) view_drop_axes(&result, axes);
    return deliver(&result, made, out);
}

PyObject *folds_reduce(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given = NULL, *axis = NULL, *type = NULL, *out = NULL;
    int keeps = false;
    Folding folding = {0};
    if (!PyArg_ParseTuple(args, "O&OOOOp|d", parse_reducer, &folding.reducer, &given, &axis, &type,
                          &out, &keeps, &folding.lost))
        return NULL;
    return reduce(&folding, given, axis, type, out, keeps);
}

// Along one axis, or along all of them for -1.
static void flip(View *view, int along) {
    for (int axis = 0; axis < view->ndim; axis++)
        if (along < 0 || axis == along) view_flip(view, axis);
}

// A reverse scan is a flipped copy of the scan of a flipped view, and all three fuse.
static bool scan_backwards(Folding *folding, int axis, View *result) {
    View flipped;
    view_copy(&flipped, folding->source);
    flip(&flipped, axis);
    Folding forwards = *folding;
    forwards.source = &flipped;
    HELD View scanned;
    scanned.dtype = result->dtype;
    result->buffer = NULL;
    result->ndim = 0;
    if (!engine_scan(&forwards, axis, &scanned)) return false;
    view_copy(result, &scanned);
    result->buffer = NULL;
    flip(&scanned, axis);
    return engine_fill(&(Argument){.view = &scanned}, result);
}

static PyObject *scan(Folding *folding, PyObject *given, PyObject *axis, PyObject *type,
                      PyObject *out, bool reverse) {
    OWNED PyObject *array = read_terms(given, type);
    if (!array) return NULL;
    const View *source = view_of(array);
    folding->source = source;
    int along = -1;
    View result;
    if (!parse_out(out, &out) ||
        (axis != Py_None && !parse_axis(axis, (int)greatest(source->ndim, 1), &along)) ||
        !choose_dtype(folding, type, out, &result.dtype))
        return NULL;
    if (!source->ndim) along = -1;
    HOLD_BACK;
    const bool made = (reverse ? scan_backwards : engine_scan)(folding, along, &result);
    if (along < 0) {
        result.ndim = 1;
        result.dims[0] = (Dim){view_size(source), 1};
    }
    return deliver(&result, made, out);
}

PyObject *folds_scan(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given = NULL, *axis = NULL, *type = NULL, *out = NULL;
    int exclusive = false, reverse = false;
    Folding folding = {0};
    if (!PyArg_ParseTuple(args, "O&OOOO|pp", parse_reducer, &folding.reducer, &given, &axis, &type,
                          &out, &exclusive, &reverse))
        return NULL;
    folding.exclusive = exclusive;
    return scan(&folding, given, axis, type, out, reverse);
}

PyObject *folds_parse_offsets(PyObject *object) {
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

bool folds_check_facts(const OffsetFacts *facts, PyObject *offsets, i64 length) {
    if (facts->bad < 0) return true;
    OWNED PyObject *value = PySequence_GetItem(offsets, facts->bad);
    return value &&
           FAIL(PyExc_ValueError,
                "offsets[%lld] is %S, but offsets must never fall, and must lie in [0, %lld]",
                facts->bad, value, length);
}

// `axis` may be NULL, for the first.
static PyObject *fold_segments(Folding *folding, PyObject *given, PyObject *bounds, PyObject *axis,
                               PyObject *type, bool running) {
    OWNED PyObject *array = read_terms(given, type);
    if (!array) return NULL;
    const View *source = view_of(array);
    folding->source = source;
    int along = 0;
    View result;
    if ((axis && !parse_axis(axis, source->ndim, &along)) ||
        !choose_dtype(folding, type, NULL, &result.dtype))
        return NULL;
    OWNED PyObject *offsets = folds_parse_offsets(bounds);
    if (!offsets) return NULL;
    folding->offsets = view_of(offsets);
    const bool made = (running ? engine_scan : engine_segments)(folding, along, &result) &&
                      folds_check_facts(&folding->facts, offsets, source->dims[along].extent);
    return array_adopt(&result, made);
}

PyObject *folds_segments(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given = NULL, *bounds = NULL, *axis = NULL, *type = NULL;
    int running = false, exclusive = false;
    Folding folding = {0};
    if (!PyArg_ParseTuple(args, "O&OOOO|ppd", parse_reducer, &folding.reducer, &given, &bounds,
                          &axis, &type, &running, &exclusive, &folding.lost))
        return NULL;
    folding.exclusive = exclusive;
    return fold_segments(&folding, given, bounds, axis, type, running);
}

static bool fold_records(Folding *folding, PyObject *axis, PyObject *bounds, bool scans,
                         View *result) {
    int along = 0;
    if (!parse_axis(axis, folding->source->ndim, &along)) return false;
    if (bounds == Py_None && scans) return engine_scan(folding, along, result);
    if (bounds == Py_None) return engine_reduce(folding, 1ULL << along, result);
    OWNED PyObject *offsets = folds_parse_offsets(bounds);
    if (!offsets) return false;
    folding->offsets = view_of(offsets);
    return (scans ? engine_scan : engine_segments)(folding, along, result) &&
           folds_check_facts(&folding->facts, offsets, folding->source->dims[along].extent);
}

static PyObject *unpack_records(const View *records, const DType *dtypes, int count) {
    OWNED PyObject *arrays = PyTuple_New(count);
    for (int k = 0; arrays && k < count; k++) {
        View field;
        field.dtype = dtypes[k];
        const bool made = records_unpack(records, records_layout(dtypes, count), k, &field);
        PyObject *array = array_adopt(&field, made);
        if (!array) return NULL;
        PyTuple_SET_ITEM(arrays, k, array);
    }
    return Py_XNewRef(arrays);
}

// Where there is no routine, the fold is a linear recurrence, whose result is no record.
PyObject *folds_tuples(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *routine = NULL, *axis = NULL, *bounds = NULL, *arrays[MAX_FIELDS] = {0};
    int scans = false;
    if (!PyArg_ParseTuple(args, "OOOpO!|O!O!O!", &routine, &axis, &bounds, &scans, &ArrayType,
                          &arrays[0], &ArrayType, &arrays[1], &ArrayType, &arrays[2], &ArrayType,
                          &arrays[3]))
        return NULL;
    const View *fields[MAX_FIELDS] = {0};
    DType dtypes[MAX_FIELDS] = {0};
    int count = 0;
    for (; count < MAX_FIELDS && arrays[count]; count++) {
        fields[count] = view_of(arrays[count]);
        dtypes[count] = fields[count]->dtype;
    }
    HELD View terms = {0};
    HELD View totals = {0};
    if (!records_pack(fields, count, &terms)) return NULL;
    Folding folding = {REDUCER_custom, &terms, .routine = routine};
    totals.dtype = terms.dtype;
    if (routine == Py_None) {
        folding =
            (Folding){REDUCER_recurrence, .source = &terms, .is_steady = view_size(fields[0]) == 1};
        totals.dtype = dtypes[0];
    }
    if (!fold_records(&folding, axis, bounds, scans, &totals)) return NULL;
    return folding.routine ? unpack_records(&totals, dtypes, count)
                           : Py_BuildValue("(N)", array_share(&totals));
}

PyObject *folds_spread(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *values = NULL, *bounds = NULL;
    i64 length = 0;
    if (!PyArg_ParseTuple(args, "O!OL", &ArrayType, &values, &bounds, &length)) return NULL;
    OWNED PyObject *offsets = folds_parse_offsets(bounds);
    if (!offsets) return NULL;
    Folding folding = {.source = view_of(values), .offsets = view_of(offsets)};
    if (folding.source->ndim != 1 || view_size(folding.source) != view_size(folding.offsets) - 1 ||
        length < 0)
        return PyErr_Format(PyExc_ValueError, "there must be one value for each segment");
    View result;
    result.dtype = folding.source->dtype;
    const bool made =
        engine_spread(&folding, length, &result) &&
        folds_check_facts(&folding.facts, offsets, length) &&
        (result.buffer || FAIL(PyExc_ValueError, "the offsets must run from 0 to %lld", length));
    return array_adopt(&result, made);
}

PyObject *folds_offset_facts(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *bounds = NULL;
    i64 length = 0;
    if (!PyArg_ParseTuple(args, "OL", &bounds, &length)) return NULL;
    OWNED PyObject *offsets = folds_parse_offsets(bounds);
    OffsetFacts facts;
    if (!offsets || !engine_check_offsets(view_of(offsets), length, &facts) ||
        !folds_check_facts(&facts, offsets, length))
        return NULL;
    return Py_BuildValue("(LLL)", facts.first, facts.last, facts.empty);
}

static PyObject *call_function(Hook hook, PyObject *self, PyObject *const *args, Py_ssize_t count,
                               PyObject *names) {
    OWNED PyObject *function = hook_function(hook);
    OWNED PyObject *method = function ? PyMethod_New(function, self) : NULL;
    return method ? PyObject_Vectorcall(method, args, count, names) : NULL;
}

// The axis of a call that has no other argument, or NULL.
static PyObject *lone_axis(PyObject *const *args, Py_ssize_t count, PyObject *names) {
    if (!names) return count == 0 ? Py_None : count == 1 ? args[0] : NULL;
    const bool is_named = count == 0 && PyTuple_GET_SIZE(names) == 1 &&
                          PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), "axis") == 0;
    return is_named ? args[0] : NULL;
}

PyObject *folds_sum(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    PyObject *axis = lone_axis(args, count, names);
    if (!axis) return call_function(HOOK_sum, self, args, count, names);
    return reduce(&(Folding){.reducer = REDUCER_add}, self, axis, Py_None, Py_None, false);
}

PyObject *folds_cumsum(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    PyObject *axis = lone_axis(args, count, names);
    if (!axis) return call_function(HOOK_cumsum, self, args, count, names);
    return scan(&(Folding){.reducer = REDUCER_add}, self, axis, Py_None, Py_None, false);
}

PyObject *folds_segmented_sum(PyObject *self, PyObject *const *args, Py_ssize_t count,
                              PyObject *names) {
    if (names || count != 1 || !view_of(self)->ndim)
        return call_function(HOOK_segmented_sum, self, args, count, names);
    return fold_segments(&(Folding){.reducer = REDUCER_add}, self, args[0], NULL, Py_None, false);
}
