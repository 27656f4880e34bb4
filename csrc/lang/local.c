#include "lang/local.h"

#include "lang/loop.h"

static const Compound NUMBER = {.sort = SORT_WINDOW}; // the shape of one

static const Compound *shape_of(const Scope *scope, int value) {
    const Compound *array = scope_array(scope, value);
    return array ? array : &NUMBER;
}

static PyObject *shape_tuple(const Compound *array) {
    View view = {.ndim = array->ndim};
    for (int k = 0; k < array->ndim; k++) view.dims[k].extent = array->axes[k].extent;
    return view_shape(&view);
}

static bool fail_on_shapes(Scope *scope, PyObject *node, const char *format, const Compound *a,
                           const Compound *b) {
    OWNED PyObject *first = shape_tuple(a);
    OWNED PyObject *second = first ? shape_tuple(b) : NULL;
    return second && ir_fail(scope_locate(scope, node), PyExc_ValueError, format, first, second);
}

// Widens a shape so that the other broadcasts to it, if it can.
static bool broadcast(Compound *shape, const Compound *other) {
    const int added = (int)greatest(other->ndim - shape->ndim, 0);
    memmove(shape->axes + added, shape->axes, shape->ndim * sizeof(Axis));
    for (int k = 0; k < added; k++) shape->axes[k].extent = 1;
    shape->ndim += added;
    for (int k = 0; k < other->ndim; k++) {
        i64 *extent = &shape->axes[shape->ndim - other->ndim + k].extent;
        if (*extent == 1) *extent = other->axes[k].extent;
        if (other->axes[k].extent != *extent && other->axes[k].extent != 1) return false;
    }
    return true;
}

// A helper that is called later in the same expression could change what a pending array reads.
int local_apply(Scope *scope, PyObject *node, Instruction operation, const int *operands,
                int count) {
    bool has_array = false;
    for (int k = 0; k < count; k++) {
        if (operands[k] == NONE) return NONE;
        has_array |= scope_array(scope, operands[k]) != NULL;
    }
    if (!has_array || operation.manner == MANNER_MATH || operation.op == OP_from_parts)
        return scope_emit(scope, node, operation, operands, count);
    Compound pending = {SORT_PENDING, .operation = operation};
    pending.operation.use_count = count;
    for (int k = 0; k < count; k++) {
        const Compound before = pending, *operand = shape_of(scope, operands[k]);
        pending.operands[k] = operands[k];
        if (broadcast(&pending, operand)) continue;
        fail_on_shapes(scope, node, "operands could not be broadcast together with shapes %R %R",
                       &before, operand);
        return NONE;
    }
    const int value = scope_add_compound(scope, node, &pending);
    return scope->calls_helpers ? local_computed(scope, node, value) : value;
}

bool local_move(Scope *scope, PyObject *node, Compound *window, Axis axis, int index) {
    int *start = &window->starts[axis.along];
    if (index != NONE && axis.step != 1)
        index =
            scope_operation(scope, node, OP_multiply, index, scope_integer(scope, node, axis.step));
    *start = *start == NONE ? index : scope_operation(scope, node, OP_add, *start, index);
    return *start != NONE;
}

// A place among an array's items, as a flat index in the C order of `shape`, to which the array
// broadcasts. NONE stands for the first item.
typedef struct {
    const Compound *shape;
    int index;
} Position;

static int index_along(Scope *scope, PyObject *node, Position at, int axis) {
    i64 inner = 1;
    for (int k = axis + 1; k < at.shape->ndim; k++) inner *= at.shape->axes[k].extent;
    int index = at.index;
    if (inner > 1)
        index =
            scope_operation(scope, node, OP_floor_divide, index, scope_integer(scope, node, inner));
    if (index == NONE || axis == 0) return index;
    return scope_operation(scope, node, OP_remainder, index,
                           scope_integer(scope, node, at.shape->axes[axis].extent));
}

static bool is_in_c_order(const Compound *window) {
    const Compound whole = compound_whole(window, NONE);
    for (int k = 0; k < window->ndim; k++)
        if (window->axes[k].step != whole.axes[k].step) return false;
    return window->start_count == 1;
}

// Leaves the window with the subscripts of one item as its starts.
static bool locate(Scope *scope, PyObject *node, Compound *window, Position at) {
    if (at.index != NONE && window->ndim > 1 && compound_same_shape(window, at.shape) &&
        is_in_c_order(window))
        return local_move(scope, node, window, (Axis){.step = 1}, at.index);
    for (int k = 0; at.index != NONE && k < window->ndim; k++) {
        const int axis = at.shape->ndim - window->ndim + k;
        if (window->axes[k].extent > 1 &&
            !local_move(scope, node, window, window->axes[k], index_along(scope, node, at, axis)))
            return false;
    }
    for (int k = 0; k < window->start_count; k++) {
        if (window->starts[k] == NONE) window->starts[k] = scope_integer(scope, node, 0);
        if (window->starts[k] == NONE) return false;
    }
    return true;
}

static bool is_table(const Scope *scope, const Compound *window) {
    return scope->code->instructions[window->base].opcode == IR_PARAMETER;
}

static int read_item(Scope *scope, PyObject *node, Compound window, Position at) {
    if (!locate(scope, node, &window, at)) return NONE;
    if (!is_table(scope, &window))
        return scope_emit(scope, node, (Instruction){.opcode = IR_LOAD},
                          (int[]){window.base, window.starts[0]}, 2);
    const int parameter = scope->code->instructions[window.base].parameter;
    scope->code->parameters[parameter].is_read = true;
    scope->code->is_straight = false;
    return scope_emit(scope, node, (Instruction){.opcode = IR_READ, .parameter = parameter},
                      window.starts, window.start_count);
}

static int item_at(Scope *scope, PyObject *node, int value, Position at) {
    const Compound *array = scope_array(scope, value);
    if (!array) return value;
    if (array->sort == SORT_WINDOW) return read_item(scope, node, *array, at);
    int items[MAX_ARITY];
    if (!scope_deepen(scope, node)) return NONE;
    for (int k = 0; k < array->operation.use_count; k++) {
        items[k] = item_at(scope, node, array->operands[k], at);
        if (items[k] == NONE) return NONE;
    }
    scope->depth--;
    return scope_emit(scope, node, array->operation, items, array->operation.use_count);
}

int local_item(Scope *scope, PyObject *node, int value, int index) {
    return item_at(scope, node, value, (Position){shape_of(scope, value), index});
}

// A table's subscripts are checked even if its row is never read.
int local_read(Scope *scope, PyObject *node, const Compound *window) {
    if (window->ndim && !is_table(scope, window)) return scope_add_compound(scope, node, window);
    const int first = read_item(scope, node, *window, (Position){window, NONE});
    return first == NONE || !window->ndim ? first : scope_add_compound(scope, node, window);
}

int local_dtype_of(Scope *scope, PyObject *node, int value) {
    const Compound dtype = {SORT_DTYPE, .base = local_item(scope, node, value, NONE)};
    return dtype.base == NONE ? NONE : scope_add_compound(scope, node, &dtype);
}

static bool emit_effect(Scope *scope, PyObject *node, Compound window, int value,
                        Instruction effect, Position at) {
    int uses[MAX_DIMS + 2], count = 0;
    int item = item_at(scope, node, value, at);
    // Only float32 and float64 can be tested against a range.
    if (effect.opcode == IR_STORE && effect.casting == CASTING_ITEM)
        item = scope_cast(scope, node, item, KIND_WORKING);
    if (item == NONE || !locate(scope, node, &window, at)) return false;
    if (effect.opcode == IR_STORE) uses[count++] = window.base;
    for (int k = 0; k < window.start_count; k++) uses[count++] = window.starts[k];
    uses[count++] = item;
    return scope_emit(scope, node, effect, uses, count) != NONE;
}

bool local_each(Scope *scope, PyObject *node, const Compound *window, int value,
                Instruction effect) {
    Compound both = *window;
    if (value == NONE) return false;
    if (!broadcast(&both, shape_of(scope, value)) || !compound_same_shape(&both, window))
        return fail_on_shapes(scope, node, "could not broadcast an array of shape %R into shape %R",
                              shape_of(scope, value), window);
    if (!window->ndim)
        return emit_effect(scope, node, *window, value, effect, (Position){window, NONE});
    SCOPED_LOOP loop = {0};
    if (!loop_begin_counting(scope, node, compound_size(window), &loop)) return false;
    const Position at = {window, loop_counter(scope, node, &loop)};
    return at.index != NONE && emit_effect(scope, node, *window, value, effect, at) &&
           loop_end(scope, node, &loop);
}

static bool store(Scope *scope, PyObject *node, const Compound *window, int value,
                  Casting casting) {
    return local_each(scope, node, window, value,
                      (Instruction){.opcode = IR_STORE, .casting = casting});
}

// Whether a value reads some item of the window's storage other than the one being written.
static bool overlaps(const Scope *scope, const Compound *window, int value) {
    const Compound *array = scope_array(scope, value);
    if (!array) return false;
    for (int k = 0; array->sort == SORT_PENDING && k < array->operation.use_count; k++)
        if (overlaps(scope, window, array->operands[k])) return true;
    if (array->sort == SORT_PENDING || array->base != window->base) return false;
    bool in_step = array->starts[0] == window->starts[0] && compound_same_shape(array, window);
    for (int k = 0; in_step && k < window->ndim; k++)
        in_step = array->axes[k].step == window->axes[k].step;
    return !in_step;
}

bool local_assign(Scope *scope, PyObject *node, const Compound *window, int value,
                  Casting casting) {
    if (is_table(scope, window))
        return scope_refuse(scope, node,
                            "a table cannot be written here: change a .copy() of its row, return "
                            "the values, or add them with np.add.at(table, index, value)");
    if (casting == CASTING_ITEM && scope_array(scope, value)) casting = CASTING_UNSAFE;
    if (overlaps(scope, window, value))
        value = local_filled(scope, node, shape_of(scope, value), value, NONE);
    return store(scope, node, window, value, casting);
}

// Storage whose dtype is that of the samples together, unless `dtype` gives one.
static bool allocate(Scope *scope, PyObject *node, const Compound *model, int dtype,
                     const Values *samples, Compound *whole) {
    const Compound *given = scope_compound(scope, dtype);
    if (dtype != NONE && !(given && given->sort == SORT_DTYPE))
        return ir_fail(scope_locate(scope, node), PyExc_TypeError,
                       "this needs a dtype: write one such as np.float32, or x.dtype");
    Instruction storage = {
        .opcode = IR_ARRAY, .kind = NONE, .link = NONE, .size = compound_size(model)};
    if (storage.size > MOST_LOCAL_BYTES) {
        ir_fail_as_too_large(scope_locate(scope, node));
        return false;
    }
    Values uses = {.count = given ? given->base != NONE : samples->count};
    if (given && given->base == NONE) storage.kind = given->operation.kind;
    for (int k = 0; k < uses.count; k++)
        uses.items[k] = given ? given->base : local_item(scope, node, samples->items[k], NONE);
    scope->code->is_straight = false;
    *whole = compound_whole(model, scope_emit(scope, node, storage, uses.items, uses.count));
    return whole->base != NONE;
}

int local_filled(Scope *scope, PyObject *node, const Compound *model, int value, int dtype) {
    Compound whole = {0};
    const bool filled =
        value != NONE &&
        allocate(scope, node, model, dtype, &(Values){.count = 1, {value}}, &whole) &&
        store(scope, node, &whole, value, CASTING_UNSAFE);
    return filled ? local_read(scope, node, &whole) : NONE;
}

int local_stack(Scope *scope, PyObject *node, const Values *rows, int dtype) {
    const Compound *first = shape_of(scope, rows->items[0]);
    Compound whole = {0}, shape = {.ndim = first->ndim + 1, .axes = {{rows->count}}};
    if (shape.ndim > MAX_DIMS) {
        scope_refuse(scope, node, "this has too many axes");
        return NONE;
    }
    memcpy(shape.axes + 1, first->axes, first->ndim * sizeof(Axis));
    if (!allocate(scope, node, &shape, dtype, rows, &whole)) return NONE;
    for (int k = 0; k < rows->count; k++) {
        const Compound *own = shape_of(scope, rows->items[k]);
        Compound row = compound_whole(first, whole.base);
        row.starts[0] = scope_integer(scope, node, k * whole.axes[0].step);
        if (row.starts[0] == NONE) return NONE;
        const bool stored =
            compound_same_shape(own, first)
                ? store(scope, node, &row, rows->items[k], row.ndim ? CASTING_UNSAFE : CASTING_ITEM)
                : fail_on_shapes(scope, node, "these rows have the shapes %R and %R", first, own);
        if (!stored) return NONE;
    }
    return local_read(scope, node, &whole);
}

int local_computed(Scope *scope, PyObject *node, int value) {
    const Compound *array = scope_array(scope, value);
    return array && array->sort == SORT_PENDING ? local_filled(scope, node, array, value, NONE)
                                                : value;
}

int local_own(Scope *scope, PyObject *node, int value) {
    const Compound *array = scope_array(scope, value);
    if (!array || array->sort == SORT_PENDING) return local_computed(scope, node, value);
    if (!is_table(scope, array) && array->starts[0] == NONE && is_in_c_order(array) &&
        compound_size(array) == scope->code->instructions[array->base].size)
        return value;
    return local_stand_in(scope, node, value, value);
}

int local_stand_in(Scope *scope, PyObject *node, int source, int value) {
    const Compound *array = scope_array(scope, source);
    if (value == NONE || !array || array->sort != SORT_WINDOW) return value;
    const int copy = local_filled(scope, node, array, value, NONE);
    if (copy == NONE) return NONE;
    Instruction *storage = &scope->code->instructions[scope_array(scope, copy)->base];
    storage->link = array->base;
    storage->opener = scope->code->count;
    return copy;
}
