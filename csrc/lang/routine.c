#include "lang/routine.h"

#include "engine/broadcast.h"
#include "graph/facts.h"
#include "lang/emit.h"
#include "lang/failure.h"

static void add_slot(Typed *typed, Slot slot) {
    if (typed->slot_count < MAX_ROUTINE_ARITY) typed->slots[typed->slot_count] = slot;
    typed->slot_count++;
}

static bool are_same_value(const Code *code, int a, int b) {
    const Instruction *first = &code->instructions[a], *second = &code->instructions[b];
    return a == b || (first->opcode == IR_EXTENT && second->opcode == IR_EXTENT &&
                      first->parameter == second->parameter && first->axis == second->axis);
}

// Whether the host passes the same Scalar for both uses, if it passes any.
static bool pass_the_same(const Types *types, int a, int b) {
    const Code *code = types->code;
    if (!are_same_value(code, code->uses[a].value, code->uses[b].value)) return false;
    const bool is_extent = code->instructions[code->uses[a].value].opcode == IR_EXTENT;
    const UseType *first = &types->uses[a], *second = &types->uses[b];
    if (is_extent && first->dtype == I64 && second->dtype == I64)
        return (first->rule == RULE_STEP) == (second->rule == RULE_STEP);
    return first->dtype == second->dtype && first->rule == second->rule;
}

int routine_slot_of(const Typed *typed, int use) {
    for (int k = 0; k < least(typed->slot_count, MAX_ROUTINE_ARITY); k++)
        if (typed->slots[k].role == SLOT_SCALAR &&
            pass_the_same(&typed->types, typed->slots[k].index, use))
            return k;
    return NONE;
}

// What the signature says of a table is compiled in, and takes no slot.
static void add_table_slots(Typed *typed, int parameter) {
    const Signature *table = &typed->types.signatures[parameter];
    add_slot(typed, (Slot){SLOT_TABLE, parameter, 0});
    if (table->is_reversed) add_slot(typed, (Slot){SLOT_ORIGIN, parameter, 0});
    for (int axis = 0; axis < table->ndim; axis++) {
        if (!signature_stride(table, axis)) add_slot(typed, (Slot){SLOT_STRIDE, parameter, axis});
        if (!signature_extent(table, axis)) add_slot(typed, (Slot){SLOT_EXTENT, parameter, axis});
    }
}

void routine_list_slots(Typed *typed) {
    const Types *types = &typed->types;
    const Code *code = types->code;
    typed->slot_count = 0;
    for (int k = 0; k < code->parameter_count; k++) {
        const Parameter *parameter = &code->parameters[k];
        if (parameter->is_read) add_table_slots(typed, k);
        else if (code->instructions[parameter->value].readers &&
                 types->signatures[k].stage == STAGE_VARYING)
            add_slot(typed, (Slot){SLOT_ELEMENT, k, 0});
    }
    for (int use = 0; use < code->use_count; use++)
        if (types_is_passed(types, use) && types_of_use(types, use)->stage == STAGE_UNIFORM &&
            routine_slot_of(typed, use) == NONE)
            add_slot(typed, (Slot){SLOT_SCALAR, use, 0});
}

bool routine_has_room(const Typed *typed) {
    if (typed->slot_count > MAX_ROUTINE_ARITY) return false;
    int arrays = 0;
    for (int k = 0; k < typed->slot_count; k++)
        arrays += typed->slots[k].role == SLOT_ELEMENT || typed->slots[k].role == SLOT_TABLE;
    return arrays <= MAX_INPUTS && typed->slot_count - arrays <= MAX_SCALARS;
}

static void free_routine(PyObject *capsule) {
    Routine *routine = PyCapsule_GetPointer(capsule, NULL);
    Py_XDECREF(routine->text);
    PyMem_Free(routine);
}

// A borrowed capsule.
static PyObject *find_routine(const Call *call) {
    static u64 serials;
    const Code *code = call->code;
    OWNED PyObject *variant = PyBytes_FromStringAndSize(
        (const char *)call->marks, (Py_ssize_t)(site_count(code) + code->count * sizeof(Op)));
    if (!variant) return NULL;
    PyObject *known = PyDict_GetItem(call->typed->routines, variant);
    if (known) return known;
    Routine *routine = PyMem_Calloc(1, sizeof *routine);
    if (!routine) return PyErr_NoMemory();
    OWNED PyObject *capsule = PyCapsule_New(routine, NULL, free_routine);
    if (!capsule) {
        PyMem_Free(routine);
        return NULL;
    }
    routine->serial = ++serials;
    if (!emit_routine(call, routine)) return NULL;
    return PyDict_SetDefault(call->typed->routines, variant, capsule);
}

typedef struct {
    Argument items[MAX_ROUTINE_ARITY + 1];
    int count;
    View *forwards; // for each parameter, or NULL until one is needed
} Arguments;

static void free_arguments(Arguments *arguments) { PyMem_Free(arguments->forwards); }

static Argument integer_argument(i64 number) {
    return (Argument){.scalar = {.integer = number, .dtype = I64}};
}

// The engine takes a table to start at its lowest address, so a reversed one is passed forwards,
// with the distance from there to its first item.
static const View *turn_forwards(const Call *call, int parameter, Arguments *arguments) {
    if (!arguments->forwards)
        arguments->forwards = PyMem_Malloc(call->code->parameter_count * sizeof(View));
    if (!arguments->forwards) return (View *)PyErr_NoMemory();
    View *view = &arguments->forwards[parameter];
    view_copy(view, call->operands[parameter].view);
    for (int axis = 0; axis < view->ndim; axis++)
        if (view->dims[axis].stride < 0) view_flip(view, axis);
    return view;
}

static i64 origin_of(const View *table) {
    i64 low = 0, high = 0;
    view_reach(table, &low, &high);
    return -low;
}

static bool pass_slot(const Call *call, const Slot *slot, Arguments *arguments) {
    Argument *argument = &arguments->items[arguments->count++];
    if (slot->role == SLOT_SCALAR) {
        *argument = (Argument){.scalar = call->host.passed[slot->index].scalar};
        return true;
    }
    const View *view = call->operands[slot->index].view;
    switch (slot->role) {
    case SLOT_STRIDE: *argument = integer_argument(view->dims[slot->axis].stride); return true;
    case SLOT_EXTENT: *argument = integer_argument(view->dims[slot->axis].extent); return true;
    case SLOT_ORIGIN: *argument = integer_argument(origin_of(view)); return true;
    default:
        if (call->types->signatures[slot->index].is_reversed)
            view = turn_forwards(call, slot->index, arguments);
        *argument = (Argument){.view = view, .whole = slot->role == SLOT_TABLE};
        return view;
    }
}

// All results have the layout of the first.
static bool arrange_results(const Call *call, const Arguments *arguments, View *results) {
    const Instruction *result = ir_result(call->code);
    const View *model = broadcast_model(arguments->items, arguments->count, results);
    for (int k = 0; k < result->use_count; k++) {
        view_copy(&results[k], &results[0]);
        results[k].dtype = call->types->uses[result->first_use + k].dtype;
        if (!view_arrange(&results[k], model)) return false;
    }
    return true;
}

static bool launch(const Call *call, Arguments *arguments, View *results) {
    PyObject *routine = find_routine(call);
    const bool can_fail = call_can_fail(call);
    HELD View report;
    report.buffer = NULL;
    if (!routine) return false;
    if (can_fail) {
        report = (View){.dtype = I64};
        if (!engine_zeros(&report)) return false;
        arguments->items[arguments->count++] = (Argument){.view = &report, .whole = true};
    }
    if (arguments->count > MAX_ROUTINE_ARITY) return fail_for_room();
    const int count = ir_result(call->code)->use_count;
    if (!engine_defer_routine(routine, arguments->items, arguments->count, results, count))
        return false;
    if (can_fail && !engine_evaluate(results)) return false;
    i64 failure = 0;
    if (can_fail && view_size(results) && !engine_download(&report, &failure)) return false;
    return !failure || failure_raise(call, failure);
}

bool routine_run(const Call *call, const View *shape, View *results) {
    const Typed *typed = call->typed;
    const Instruction *result = ir_result(call->code);
    if (!routine_has_room(typed)) return fail_for_room();
    __attribute__((cleanup(free_arguments))) Arguments arguments;
    arguments.count = 0;
    arguments.forwards = NULL;
    for (int k = 0; k < typed->slot_count; k++)
        if (!pass_slot(call, &typed->slots[k], &arguments)) return false;

    view_copy(results, shape);
    if (!arrange_results(call, &arguments, results) || !launch(call, &arguments, results))
        return false;
    for (int k = 0; k < result->use_count; k++) facts_know_bounds(&results[k], call->results[k]);
    return true;
}
