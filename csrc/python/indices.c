#include "python/indices.h"

#include "engine/foreign.h"
#include "engine/sums.h"
#include "graph/facts.h"
#include "python/apply.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/create.h"
#include "python/parse.h"

enum { VIEWS_REMEMBERED = 16 };

PyObject *indices_numbered(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *shape = NULL;
    View indices, result = {.dtype = I64};
    if (!PyArg_ParseTuple(args, "O", &shape) || !parse_layout(shape, NPY_CORDER, &result))
        return NULL;
    view_copy(&indices, &result);
    engine_count(&indices);
    return array_adopt(&result, engine_fill(&(Argument){.view = &indices}, &result));
}

typedef struct {
    int count, axes[MAX_DIMS];
    PyObject *indices[MAX_DIMS];
    u64 bits;
    View shape; // to which the indices broadcast
} Picks;

static bool read_picks(PyObject *given, int ndim, Picks *picks) {
    PyObject *key = NULL, *index = NULL;
    picks->count = picks->shape.ndim = 0;
    picks->bits = 0;
    for (Py_ssize_t at = 0; PyDict_Next(given, &at, &key, &index); picks->count++) {
        if (!is_array(index) || picks->count == ndim)
            return FAIL(PyExc_TypeError, "an axis takes one index array");
        if (!parse_axis(key, ndim, &picks->axes[picks->count])) return false;
        picks->indices[picks->count] = index;
        picks->bits |= 1ULL << picks->axes[picks->count];
        if (!view_broadcast_with(&picks->shape, view_of(index)))
            return FAIL(PyExc_IndexError,
                        "the shapes of the index arrays cannot be broadcast together");
    }
    return picks->count || FAIL(PyExc_TypeError, "there must be an index array");
}

// Gives `rest` the offsets that the other axes add, and returns the count of them after the picks.
static int count_rest(const Picks *picks, int position, View *rest) {
    engine_count(rest);
    if (position < 0) {
        for (int k = 0; k < picks->count; k++) rest->dims[picks->axes[k]].extent = 1;
        return 0;
    }
    view_drop_axes(rest, picks->bits);
    const int after = (int)greatest(rest->ndim - position, 0);
    if (!parse_check_ndim(rest->ndim + picks->shape.ndim, PyExc_IndexError)) return -1;
    view_insert_axes(rest, rest->ndim - after, picks->shape.ndim);
    return after;
}

static PyObject *flat_indices(const View *from, const Picks *picks, int position) {
    if (from->ndim == 1 && from->dims[0].stride == 1 && !from->offset)
        return Py_NewRef(picks->indices[0]);
    View rest, index;
    view_copy(&rest, from);
    const int after = count_rest(picks, position, &rest);
    PyObject *indices = NULL;
    for (int k = 0; after >= 0 && k < picks->count && (indices || !k); k++) {
        view_copy(&index, view_of(picks->indices[k]));
        view_insert_axes(&index, index.ndim, after);
        const Argument arguments[] = {
            {.view = indices ? view_of(indices) : &rest},
            {.view = &index},
            {.scalar = {.integer = from->dims[picks->axes[k]].stride, .dtype = I64}}};
        Py_XSETREF(indices,
                   apply_step(&(Step){OP_advance, I64, {I64, I64, I64}, {0}}, arguments, 3));
    }
    return indices;
}

PyObject *indices_pick(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL, *given = NULL;
    int position = 0;
    Picks picks;
    if (!PyArg_ParseTuple(args, "O!O!i", &ArrayType, &array, &PyDict_Type, &given, &position) ||
        !read_picks(given, view_of(array)->ndim, &picks))
        return NULL;
    View flat;
    engine_flatten(view_of(array), &flat);
    OWNED PyObject *indices = flat_indices(view_of(array), &picks, position);
    return indices ? Py_BuildValue("(NO)", array_share(&flat), indices) : NULL;
}

// What tells a view from the others of its buffer.
static PyObject *view_key(const View *view) {
    return Py_BuildValue("(Liy#)", view->offset, view->dtype, view->dims,
                         (Py_ssize_t)(view->ndim * sizeof(Dim)));
}

// A buffer's facts are a dict for each view, and its token under None, which stays.
static bool forget_views(PyObject *facts) {
    OWNED PyObject *token = Py_XNewRef(PyDict_GetItem(facts, Py_None));
    PyDict_Clear(facts);
    return !token || PyDict_SetItem(facts, Py_None, token) == 0;
}

PyObject *indices_facts(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL;
    if (!PyArg_ParseTuple(args, "O!", &ArrayType, &array)) return NULL;
    OWNED PyObject *key = view_key(view_of(array));
    OWNED PyObject *fresh = key ? PyDict_New() : NULL;
    PyObject *facts = fresh ? engine_facts(view_of(array)) : NULL;
    if (!facts) return NULL;
    if (PyDict_GET_SIZE(facts) > VIEWS_REMEMBERED && !forget_views(facts)) return NULL;
    return Py_XNewRef(PyDict_SetDefault(facts, key, fresh));
}

PyObject *indices_token(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL, *fresh = NULL;
    if (!PyArg_ParseTuple(args, "O!U", &ArrayType, &array, &fresh)) return NULL;
    OWNED PyObject *key = view_key(view_of(array));
    PyObject *facts = key ? engine_facts(view_of(array)) : NULL;
    OWNED PyObject *token = facts ? Py_XNewRef(PyDict_SetDefault(facts, Py_None, fresh)) : NULL;
    return token ? PyTuple_Pack(2, token, key) : NULL;
}

PyObject *indices_bounds(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL;
    if (!PyArg_ParseTuple(args, "O!", &ArrayType, &array)) return NULL;
    const Interval bounds = facts_bounds(view_of(array));
    return Py_BuildValue("(NN)", wide_to_python(bounds.low), wide_to_python(bounds.high));
}

PyObject *indices_know_bounds(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *array = NULL;
    i64 low = 0, high = 0;
    if (!PyArg_ParseTuple(args, "O!LL", &ArrayType, &array, &low, &high)) return NULL;
    facts_know_bounds(view_of(array), (Interval){low, high});
    Py_RETURN_NONE;
}

static bool is_table(const View *view) {
    return (view->ndim == 1 && (view->dims[0].stride == 1 || view->dims[0].extent < 2)) ||
           FAIL(PyExc_ValueError, "a table is contiguous along one axis");
}

// An array, or a Python integer, which is an int64.
static bool read_step_operand(PyObject *operand, Argument *argument) {
    if (is_array(operand)) {
        argument->view = view_of(operand);
        return true;
    }
    argument->scalar = (Scalar){.integer = PyLong_AsLongLong(operand), .dtype = I64};
    return !PyErr_Occurred();
}

PyObject *indices_step(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name = NULL;
    PyObject *type = NULL, *given[MAX_ARITY] = {0};
    Step step = {0};
    if (!PyArg_ParseTuple(args, "sOO!|OO", &name, &type, &ArrayType, &given[0], &given[1],
                          &given[2]) ||
        !dtype_from_object(type, &step.result))
        return NULL;
    step.op = op_named(name);
    Argument arguments[MAX_ARITY] = {{.view = view_of(given[0]),
                                      .whole = op_reads_table(step.op),
                                      .is_written = op_has(step.op, OP_WRITES_TABLE)}};
    int count = 1;
    for (; count < MAX_ARITY && given[count]; count++)
        if (!read_step_operand(given[count], &arguments[count])) return NULL;
    if (arguments[0].whole && !is_table(arguments[0].view)) return NULL;
    if (arguments[0].whole && count == 2) {
        const i64 length = view_size(arguments[0].view);
        arguments[count++] = arguments[1];
        arguments[1] =
            (Argument){.scalar = {.integer = length, .dtype = length > INT32_MAX ? I64 : I32}};
    }
    if (step.op == OP_COUNT || OPS[step.op].arity != count)
        return PyErr_Format(PyExc_TypeError, "no such step: %s", name);
    for (int k = 0; k < OPS[step.op].arity; k++)
        step.types[k] = arguments[k].view ? arguments[k].view->dtype : arguments[k].scalar.dtype;
    return apply_step(&step, arguments, OPS[step.op].arity);
}

PyObject *indices_select(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *mask = NULL, *count = NULL;
    View result = {.dtype = I64};
    if (!PyArg_ParseTuple(args, "O!O!", &ArrayType, &mask, &PyLong_Type, &count) ||
        !parse_layout(count, NPY_CORDER, &result))
        return NULL;
    return array_adopt(&result, engine_select(view_of(mask), &result));
}

// A pending reader of the target is stored before the target is written.
static PyObject *apart_from(const View *target, PyObject *array) {
    const View *view = view_of(array);
    return foreign_may_alias(view, target) ? create_cast(view, view->dtype, NPY_KEEPORDER)
                                           : Py_NewRef(array);
}

PyObject *indices_scatter(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *table = NULL, *given_indices = NULL, *given_values = NULL;
    Reducer reducer = REDUCER_overwrite;
    if (!PyArg_ParseTuple(args, "O&O!O!O!", parse_reducer, &reducer, &ArrayType, &table, &ArrayType,
                          &given_indices, &ArrayType, &given_values) ||
        !is_table(view_of(table)))
        return NULL;
    OWNED PyObject *indices = apart_from(view_of(table), given_indices);
    OWNED PyObject *values = indices ? apart_from(view_of(table), given_values) : NULL;
    if (!values) return NULL;
    View source;
    view_copy(&source, view_of(values));
    if (!view_broadcast_with(&source, view_of(indices))) return NULL;
    for (int axis = 0; axis < source.ndim; axis++)
        source.dims[axis].stride = view_broadcast_stride(view_of(values), source.ndim, axis);
    if (!engine_scatter(reducer, &source, view_of(indices), view_of(table))) return NULL;
    Py_RETURN_NONE;
}

static bool check_summing(const Summing *summing) {
    const View *terms = summing->terms, *offsets = summing->offsets;
    const bool fits =
        (terms->dtype == F32 || terms->dtype == F64) && view_size(terms) &&
        dtype_is_integer(summing->indices->dtype) && summing->length > 0 && summing->page > 0 &&
        summing->limbs > 0 &&
        (!offsets || (offsets->dtype == I64 && offsets->ndim == 1 &&
                      view_size(offsets) > divide_up(summing->length, summing->page)));
    return fits
               ? assign_check_fit(summing->indices, terms, false) && (!offsets || is_table(offsets))
               : FAIL(PyExc_TypeError, "these are not the operands of sums by index");
}

PyObject *indices_sums(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *indices = NULL, *terms = NULL, *offsets = NULL;
    Summing summing = {0};
    if (!PyArg_ParseTuple(args, "O!O!LLLL|O!", &ArrayType, &indices, &ArrayType, &terms,
                          &summing.length, &summing.page, &summing.width, &summing.limbs,
                          &ArrayType, &offsets))
        return NULL;
    summing.indices = view_of(indices);
    summing.terms = view_of(terms);
    summing.offsets = offsets ? view_of(offsets) : NULL;
    View result = {0};
    return check_summing(&summing) ? array_adopt(&result, engine_sums(&summing, &result)) : NULL;
}
