// Subscripts and shapes, of tables and of local arrays.
#include "lang/lower.h"

#include "lang/known.h"
#include "lang/local.h"

enum { UNASKED = -1 }; // the extent of a table's axis, until the code comes to depend on it

static int parameter_of(const Scope *scope, const Compound *window) {
    const Instruction *base = &scope->code->instructions[window->base];
    return base->opcode == IR_PARAMETER ? base->parameter : NONE;
}

// A value that is subscripted or measured, as a window. An operand becomes a table by this.
static bool open_window(Scope *scope, PyObject *node, int value, Compound *window) {
    if (value == NONE) return false;
    if (scope_array(scope, value)) {
        *window = *scope_array(scope, value);
        return true;
    }
    *window = (Compound){SORT_WINDOW, .base = value};
    if (scope_is_compound(value) || parameter_of(scope, window) == NONE)
        return scope_refuse(scope, node,
                            "only an operand or a local array can be subscripted or measured");
    const int parameter = parameter_of(scope, window);
    i64 ndim = 0;
    scope->code->parameters[parameter].is_table = true;
    if (!scope_check_given(scope, parameter) || !known_fact(scope, parameter, FACT_NDIM, 0, &ndim))
        return false;
    window->ndim = window->start_count = (int)ndim;
    for (int axis = 0; axis < ndim; axis++) {
        window->axes[axis] = (Axis){UNASKED, 1, axis};
        window->starts[axis] = NONE;
    }
    return ndim > 0 || ir_fail(scope_locate(scope, node), PyExc_TypeError,
                               "this is a scalar, so it has no subscripts or length");
}

static int emit_extent(Scope *scope, PyObject *node, const Compound *window, Axis axis) {
    if (axis.extent != UNASKED) return scope_integer(scope, node, axis.extent);
    const Instruction extent = {
        .opcode = IR_EXTENT, .parameter = parameter_of(scope, window), .axis = axis.along};
    return scope_emit(scope, node, extent, NULL, 0);
}

bool lower_shape(Scope *scope, PyObject *node, PyObject *measured, Values *extents) {
    Compound window;
    if (!open_window(scope, measured, lower_value(scope, measured), &window)) return false;
    extents->is_tuple = extents->is_measured = true;
    extents->count = window.ndim;
    for (int k = 0; k < window.ndim; k++) {
        extents->items[k] = emit_extent(scope, node, &window, window.axes[k]);
        if (extents->items[k] == NONE) return false;
    }
    return true;
}

int lower_extent(Scope *scope, PyObject *node, PyObject *measured, i64 axis) {
    Compound window;
    if (!open_window(scope, measured, lower_value(scope, measured), &window)) return NONE;
    if (axis >= -window.ndim && axis < window.ndim)
        return emit_extent(scope, node, &window, window.axes[(axis + window.ndim) % window.ndim]);
    ir_fail(scope_locate(scope, node), PyExc_IndexError, "this array has %d axes", window.ndim);
    return NONE;
}

// A table checks its own subscripts.
static bool take_index(Scope *scope, PyObject *node, Compound *window, Axis axis) {
    int index = lower_value(scope, node);
    if (axis.extent != UNASKED)
        index = scope_emit(scope, node, (Instruction){.opcode = IR_SUBSCRIPT, .size = axis.extent},
                           &index, 1);
    return local_move(scope, node, window, axis, index);
}

// Where the bounds are known, the slice is clipped as Python's is. A table need only be long enough
// for one that counts from its start.
static bool take_known_slice(Scope *scope, PyObject *node, Compound *window, Axis *axis,
                             const int *bounds, i64 step) {
    i64 ends[] = {step > 0 ? 0 : PY_SSIZE_T_MAX, step > 0 ? PY_SSIZE_T_MAX : PY_SSIZE_T_MIN};
    for (int k = 0; k < 2; k++)
        if (bounds[k] != NONE &&
            !known_integer(scope, node, bounds[k], "the length of a slice", &ends[k]))
            return false;
    if (axis->extent == UNASKED) {
        const bool is_prefix = step > 0 && ends[0] >= 0 && ends[1] >= 0;
        axis->extent = ends[1];
        if (!known_fact(scope, parameter_of(scope, window),
                        is_prefix ? FACT_LEAST_EXTENT : FACT_EXTENT, axis->along, &axis->extent))
            return false;
    }
    Py_ssize_t start = ends[0], stop = ends[1];
    axis->extent = PySlice_AdjustIndices(axis->extent, &start, &stop, step);
    return !start || local_move(scope, node, window, *axis, scope_integer(scope, node, start));
}

static bool require(Scope *scope, PyObject *node, int lesser, int greater) {
    const int holds = scope_operation(scope, node, OP_less_equal, lesser, greater);
    return scope_require(
        scope, node, holds, PyExc_IndexError,
        "a slice whose start varies must lie within its axis, and count from its start");
}

// Python would clip a slice that passes an end, and so change its length. A stop that has wrapped
// is less than the length.
static bool take_moving_slice(Scope *scope, PyObject *node, Compound *window, Axis *axis,
                              const int *bounds, i64 step) {
    i64 span = 0;
    if (!known_difference(scope, node, bounds[0], bounds[1], &span)) return false;
    const Instruction subscript = {.opcode = IR_SUBSCRIPT, .size = NONE};
    const int start = scope_emit(scope, node, subscript, bounds, 1);
    const int length = start == NONE ? NONE : scope_integer(scope, node, span);
    const int extent = length == NONE ? NONE : emit_extent(scope, node, window, *axis);
    axis->extent = divide_up(span, step);
    return extent != NONE && require(scope, node, scope_integer(scope, node, 0), start) &&
           require(scope, node, start, scope_operation(scope, node, OP_subtract, extent, length)) &&
           require(scope, node, length, bounds[1]) && local_move(scope, node, window, *axis, start);
}

static bool take_slice(Scope *scope, PyObject *node, Compound *window, Axis *axis) {
    static const char *const PARTS[] = {"lower", "upper", "step"};
    int bounds[3];
    for (int k = 0; k < 3; k++) {
        PyObject *part = node_field(node, PARTS[k]);
        bounds[k] = part == Py_None ? NONE : lower_value(scope, part);
        if (part != Py_None && (bounds[k] == NONE || !scope_check_number(scope, part, bounds[k])))
            return false;
    }
    i64 step = 1;
    if (bounds[2] != NONE && !known_integer(scope, node, bounds[2], "the step of a slice", &step))
        return false;
    if (!step)
        return ir_fail(scope_locate(scope, node), PyExc_ValueError, "slice step cannot be zero");
    const bool moves = step > 0 && bounds[0] != NONE && bounds[1] != NONE &&
                       !known_is_literal(scope, bounds[0]) && !known_is_literal(scope, bounds[1]) &&
                       (axis->extent == UNASKED || !known_at_call(scope, bounds[0]));
    if (!(moves ? take_moving_slice : take_known_slice)(scope, node, window, axis, bounds, step))
        return false;
    axis->step = axis->extent > 1 ? axis->step * step : 1;
    return true;
}

static bool keep_axis(Scope *scope, PyObject *node, Compound *window, Axis axis) {
    if (axis.extent == UNASKED &&
        !known_fact(scope, parameter_of(scope, window), FACT_EXTENT, axis.along, &axis.extent))
        return false;
    if (window->ndim == MAX_DIMS) return scope_refuse(scope, node, "this has too many axes");
    window->axes[window->ndim++] = axis;
    return axis.extent || ir_fail_as_empty(scope_locate(scope, node));
}

static bool is_none(PyObject *node) {
    return node_is(node, "Constant") && node_field(node, "value") == Py_None;
}

bool lower_window(Scope *scope, PyObject *subscripted, PyObject *index, Compound *window) {
    Compound all;
    const int value = local_computed(scope, subscripted, lower_value(scope, subscripted));
    if (!open_window(scope, subscripted, value, &all)) return false;
    *window = all;
    window->ndim = 0;
    PyObject *items = node_is(index, "Tuple") ? node_field(index, "elts") : NULL;
    int taken = 0;
    for (Py_ssize_t k = 0; k < (items ? PyList_GET_SIZE(items) : 1); k++) {
        PyObject *item = items ? PyList_GET_ITEM(items, k) : index;
        Axis axis = {.extent = 1, .step = 1};
        if (!is_none(item) && taken == all.ndim)
            return ir_fail(scope_locate(scope, index), PyExc_IndexError,
                           "this array takes %d subscript(s), one for each axis", all.ndim);
        if (!is_none(item)) axis = all.axes[taken++];
        if (node_is(item, "Slice") && !take_slice(scope, item, window, &axis)) return false;
        const bool stays = is_none(item) || node_is(item, "Slice");
        if (!(stays ? keep_axis : take_index)(scope, item, window, axis)) return false;
    }
    for (; taken < all.ndim; taken++)
        if (!keep_axis(scope, index, window, all.axes[taken])) return false;
    return true;
}

bool lower_rows(Scope *scope, PyObject *node, int value, Values *rows) {
    const Compound *array = scope_array(scope, local_computed(scope, node, value));
    if (!array) return false;
    if (array->axes[0].extent > MAX_DIMS)
        return scope_refuse(scope, node, "there are over %d values here", MAX_DIMS);
    rows->is_tuple = rows->is_measured = true;
    rows->count = (int)array->axes[0].extent;
    for (int k = 0; k < rows->count; k++) {
        Compound row = *array;
        memmove(row.axes, row.axes + 1, --row.ndim * sizeof(Axis));
        if (!local_move(scope, node, &row, array->axes[0], scope_integer(scope, node, k)))
            return false;
        rows->items[k] = local_read(scope, node, &row);
        if (rows->items[k] == NONE) return false;
    }
    return true;
}
