// Calls lowered code as a routine: binds its operands, adds its node, and reports its failures.
#include "lang/text.h"

#include "core/typing.h"
#include "engine/broadcast.h"
#include "lang/generate.h"
#include "python/apply.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/parse.h"

enum { SHORT_ROW = 8 }; // the checks of literal subscripts into such a row cost nothing

typedef struct {
    const Code *code;
    PyObject *values; // a list, with one operand for each parameter
    PyObject *routine;
    const Typed *typed;
    Argument arguments[MAX_ROUTINE_ARITY];
    int count;
} Call;

// A Python int above the range of int64 is passed as uint64.
static int passed_kind(PyObject *operand) {
    int beyond = 0;
    if (PyLong_CheckExact(operand)) PyLong_AsLongLongAndOverflow(operand, &beyond);
    return beyond > 0 ? U64 : kind_of(operand);
}

static bool describe(const Call *call, int k, PyObject *operands, Signature *signature) {
    const Parameter *parameter = &call->code->parameters[k];
    const Term *term = &call->code->terms[parameter->term];
    PyObject *value = look_up(call->code, term, operands);
    if (!value) return false;
    PyList_SET_ITEM(call->values, k, value);
    const bool is_given = PyDict_GetItem(operands, parameter->name);
    *signature = (Signature){.kind = is_given ? passed_kind(value) : KIND_CONSTANT};
    if (!parameter->is_table) return true;
    const View *view = is_array(value) ? view_of(value) : NULL;
    if (!view || !view->ndim)
        return fail_at(term->source, term->node, PyExc_TypeError,
                       "this is a scalar, so it has no subscripts or length");
    signature->ndim = view->ndim, signature->unit_stride = view->dims[view->ndim - 1].stride == 1;
    for (int axis = 0; axis < view->ndim; axis++)
        signature->is_long |= view->dims[axis].extent > INT32_MAX;
    const Dim *last = &view->dims[view->ndim - 1];
    if (view->ndim > 1 && signature->unit_stride && last->extent <= SHORT_ROW &&
        last[-1].stride == last->extent)
        signature->width = last->extent;
    return true;
}

static bool find_routine(Call *call, PyObject *operands) {
    const Code *code = call->code;
    for (int k = 0; k < code->term_count; k++)
        if (!check_not_hidden(&code->terms[k], operands)) return false;
    OWNED PyObject *key =
        PyBytes_FromStringAndSize(NULL, code->parameter_count * (Py_ssize_t)sizeof(Signature));
    if (!key || !(call->values = PyList_New(code->parameter_count))) return false;
    Signature *signatures = (Signature *)PyBytes_AS_STRING(key);
    for (int k = 0; k < code->parameter_count; k++)
        if (!describe(call, k, operands, &signatures[k])) return false;
    call->routine = Py_XNewRef(PyDict_GetItem(code->routines, key));
    if (!call->routine && (!(call->routine = generate(code, signatures)) ||
                           PyDict_SetItem(code->routines, key, call->routine) < 0))
        return false;
    call->typed = PyCapsule_GetPointer(call->routine, NULL);
    return true;
}

static bool pass(Call *call, Argument argument) {
    if (call->count == MAX_ROUTINE_ARITY) return fail_for_room();
    return call->arguments[call->count++] = argument, true;
}

static bool pass_integer(Call *call, i64 number) {
    return pass(call, (Argument){.scalar = {.integer = number, .dtype = I64}});
}
static bool pass_table(Call *call, const View *view) {
    return pass(call, (Argument){.view = view, .whole = true});
}

static bool pass_parameter(Call *call, int k) {
    const Parameter *parameter = &call->code->parameters[k];
    PyObject *value = PyList_GET_ITEM(call->values, k);
    if (parameter->is_table) {
        const View *view = view_of(value);
        bool passed = !parameter->is_read || pass_table(call, view);
        for (int axis = 0; parameter->is_read && axis < view->ndim; axis++)
            passed = passed && pass_integer(call, view->dims[axis].stride);
        for (int axis = 0; axis < view->ndim; axis++)
            passed = passed && pass_integer(call, view->dims[axis].extent);
        return passed;
    }
    if (is_array(value)) return pass(call, (Argument){.view = view_of(value)});
    Argument argument = {0};
    for (int dtype = I8; dtype <= U64; dtype++)
        if (call->typed->casts[k] >> dtype & 1 &&
            !scalar_of_operand(value, dtype, &argument.scalar))
            return false;
    return scalar_of_operand(value, kind_dtype(passed_kind(value)), &argument.scalar) &&
           pass(call, argument);
}

static bool is_table(const Code *code, PyObject *name) {
    for (int k = 0; k < code->parameter_count; k++)
        if (code->parameters[k].is_table && PyUnicode_Compare(code->parameters[k].name, name) == 0)
            return true;
    return false;
}

// Every array but the tables is broadcast, whether it is used or not.
static bool bind(Call *call, PyObject *operands, View *result) {
    const Code *code = call->code;
    for (int k = 0; k < code->parameter_count; k++)
        if (PyDict_GetItem(operands, code->parameters[k].name) && !pass_parameter(call, k))
            return point_at(&code->terms[code->parameters[k].term]);
    PyObject *name = NULL, *given = NULL;
    result->ndim = 0, result->dtype = call->typed->results[0];
    for (Py_ssize_t at = 0; PyDict_Next(operands, &at, &name, &given);) {
        if (is_table(code, name)) continue;
        OWNED PyObject *operand = operand_from(given);
        if (!operand || (is_array(operand) && !view_broadcast_with(result, view_of(operand))))
            return false;
    }
    return view_arrange(result, broadcast_model(call->arguments, call->count, result));
}

static bool raise_failure(const Call *call, i64 report) {
    const i64 value =
                  (report & ((1LL << FAILURE_VALUE_BITS) - 1)) - (1LL << (FAILURE_VALUE_BITS - 1)),
              cause = report >> FAILURE_VALUE_BITS;
    const int axis = (int)(cause & ((1 << FAILURE_AXIS_BITS) - 1));
    const Term *term = &call->code->terms[(cause >> FAILURE_AXIS_BITS) - 1];
    if (term->kind != TERM_READ)
        return fail_at(term->source, term->node, PyExc_ValueError,
                       term->kind == TERM_RANGE
                           ? "range() arg 3 must not be zero"
                           : "Integers to negative integer powers are not allowed.");
    return fail_at(term->source, term->node, PyExc_IndexError,
                   "index %lld%s is out of bounds for axis %d with size %lld", value,
                   llabs(value) + 1 >= 1LL << (FAILURE_VALUE_BITS - 1) ? " or beyond" : "", axis,
                   view_of(PyList_GET_ITEM(call->values, term->index))->dims[axis].extent);
}

// Fills `results`, a tuple. Several results, or a routine that can fail, are computed at once.
static bool run(Call *call, View *result, PyObject *results) {
    const int count = call->code->results;
    View other, places;
    for (int k = 1; k < count; k++) {
        view_copy(&other, result);
        other.dtype = call->typed->results[k];
        PyObject *array = array_adopt(&other, engine_allocate(&other));
        if (!array) return false;
        PyTuple_SET_ITEM(results, k, array);
        if (!pass_table(call, view_of(array))) return false;
    }
    view_copy(&places, result);
    engine_count(&places);
    HELD View report = {.dtype = I64};
    if ((count > 1 && !pass(call, (Argument){.view = &places})) ||
        (call->typed->can_fail && (!engine_zeros(&report) || !pass_table(call, &report))))
        return false;
    PyObject *first = array_adopt(
        result, engine_defer_routine(call->routine, call->arguments, call->count, result));
    if (!first) return false;
    PyTuple_SET_ITEM(results, 0, first);
    i64 failure = 0;
    if ((call->code->gives_tuple || call->typed->can_fail) && !engine_evaluate(view_of(first)))
        return false;
    return !call->typed->can_fail ||
           (engine_download(&report, &failure) && (!failure || raise_failure(call, failure)));
}

static void end_call(Call *call) {
    Py_XDECREF(call->values);
    Py_XDECREF(call->routine);
}

PyObject *call_routine(const Code *code, PyObject *operands, PyObject *out) {
    __attribute__((cleanup(end_call))) Call call;
    call.code = code, call.values = call.routine = NULL, call.count = 0;
    View result;
    OWNED PyObject *results = PyTuple_New(code->results);
    if (!results || !find_routine(&call, operands) || !bind(&call, operands, &result) ||
        !run(&call, &result, results))
        return NULL;
    if (code->gives_tuple) return assign_deliver_several(results, out);
    PyObject *only = Py_NewRef(PyTuple_GET_ITEM(results, 0));
    Py_CLEAR(results);
    return parse_out(out, &out) ? assign_deliver(only, out, "elementwise")
                                : (Py_DECREF(only), NULL);
}
