#include "lang/routine.h"

#include "engine/broadcast.h"
#include "engine/direct.h"
#include "graph/facts.h"
#include "lang/compound.h"
#include "lang/emit.h"
#include "lang/failure.h"
#include "lang/slots.h"

static void free_routine(PyObject *capsule) {
    Routine *routine = PyCapsule_GetPointer(capsule, NULL);
    Py_XDECREF(routine->text);
    PyMem_Free(routine);
}

PyObject *routine_find(const Call *call) {
    static u64 serials;
    OWNED PyObject *variant =
        PyBytes_FromStringAndSize((const char *)call->marks, (Py_ssize_t)variant_size(call->code));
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

// One launch of a routine, and the memory that it needs meanwhile.
typedef struct {
    Argument items[MAX_ROUTINE_ARITY + MAX_EXTRA_SLOTS];
    int count;
    View *forwards; // for each parameter, or NULL until one is needed
    View *results;
    View numbers, positions, report, workspace;
    DirectRun direct;
} Arguments;

static void free_arguments(Arguments *arguments) {
    PyMem_Free(arguments->forwards);
    engine_release(&arguments->report);
    engine_release(&arguments->workspace);
}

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

static Argument written_table(const View *view) {
    return (Argument){.view = view, .whole = true, .is_written = true};
}

static Argument gathering_argument(const Gathering *gathering, SlotRole role) {
    const View *totals = gathering->totals;
    switch (role) {
    case SLOT_TOTALS: return written_table(totals);
    case SLOT_COPIES: return integer_argument(totals->dims[0].extent);
    case SLOT_COPY_SIZE: return integer_argument(totals->dims[0].stride);
    case SLOT_TOPS: return written_table(gathering->tops);
    case SLOT_LIMBS: return integer_argument(totals->dims[2].extent);
    default: return integer_argument(gathering->width);
    }
}

static Argument call_argument(const Call *call, const Slot *slot, const Arguments *arguments) {
    switch (slot->role) {
    case SLOT_NUMBER: return (Argument){.view = &arguments->numbers};
    case SLOT_POSITION: return (Argument){.view = &arguments->positions};
    case SLOT_SIZE: return integer_argument(call->size);
    case SLOT_OUTPUT: return written_table(&arguments->results[slot->index]);
    case SLOT_WORKSPACE: return written_table(&arguments->workspace);
    case SLOT_THREADS: return integer_argument(arguments->direct.threads);
    case SLOT_REPORT: return written_table(&arguments->report);
    case SLOT_STOP_WORD: return integer_argument((i64)arguments->direct.stop.word);
    default: return integer_argument((i64)arguments->direct.stop.ticket);
    }
}

static bool pass_slot(const Call *call, const Slot *slot, Arguments *arguments) {
    Argument *argument = &arguments->items[arguments->count++];
    if (slot->role == SLOT_SCALAR || slot->role >= SLOT_NUMBER) {
        *argument = slot->role == SLOT_SCALAR
                        ? (Argument){.scalar = call->host.passed[slot->index].scalar}
                        : call_argument(call, slot, arguments);
        return true;
    }
    const LangOperand *operand = &call->operands[slot->index];
    const View *view = operand->view;
    switch (slot->role) {
    case SLOT_STRIDE: *argument = integer_argument(view->dims[slot->axis].stride); return true;
    case SLOT_EXTENT: *argument = integer_argument(view->dims[slot->axis].extent); return true;
    case SLOT_ORIGIN: *argument = integer_argument(origin_of(view)); return true;
    case SLOT_KEY: *argument = integer_argument((i64)operand->key); return true;
    case SLOT_SALT: *argument = integer_argument((i64)operand->salt); return true;
    case SLOT_ELEMENT:
    case SLOT_TABLE:
        if (call->types->signatures[slot->index].is_reversed)
            view = turn_forwards(call, slot->index, arguments);
        *argument = (Argument){.view = view, .whole = slot->role == SLOT_TABLE};
        return view;
    default: *argument = gathering_argument(operand->gathering, slot->role); return true;
    }
}

// The offsets of the elements of a shape, whose axes lie as those of `model`, or in C order.
static bool number_elements(const View *shape, const View *model, View *numbers) {
    view_copy(numbers, shape);
    numbers->dtype = I64;
    if (!view_arrange(numbers, model)) return false;
    engine_count(numbers);
    return true;
}

// The axes of an array that is returned come last, but lie outermost in memory, so that
// neighbouring threads write neighbouring items.
static bool add_item_axes(const Compound *items, View *result) {
    View model;
    view_copy(&model, result);
    if (result->ndim + items->ndim > MAX_DIMS)
        return FAIL(PyExc_ValueError, "the result would have over %d axes", MAX_DIMS);
    for (int k = 0; k < items->ndim; k++)
        model.dims[model.ndim++] = (Dim){items->axes[k].extent, LLONG_MAX - k};
    view_copy(result, &model);
    return view_arrange(result, &model);
}

static bool arrange_results(const Call *call, const View *positions, View *results) {
    const Instruction *result = ir_result(call->code);
    for (int k = 0; k < result->use_count; k++) {
        view_copy(&results[k], positions);
        results[k].buffer = NULL;
        results[k].dtype = call->types->uses[result->first_use + k].dtype;
        if (call->code->shapes[k] && !add_item_axes(call->code->shapes[k], &results[k]))
            return false;
        if (call_is_direct(call) && !engine_allocate(&results[k])) return false;
    }
    return true;
}

static bool pass_extras(const Call *call, Arguments *arguments) {
    const i64 workspace_bytes = call->typed->workspace_bytes;
    if (call_is_direct(call) && !direct_prepare(&arguments->direct, workspace_bytes,
                                                &arguments->workspace, call_is_long(call)))
        return false;
    if (call_can_fail(call) || call_is_long(call)) {
        // A failure, and then the flag of kernels/math/watch.cuh.
        arguments->report = (View){.dtype = I64, .ndim = 1, .dims = {{2, 1}}};
        if (!engine_zeros(&arguments->report)) return false;
    }
    Slot extras[MAX_EXTRA_SLOTS];
    for (int k = 0, count = slots_list_extras(call, extras); k < count; k++)
        pass_slot(call, &extras[k], arguments);
    return arguments->count <= MAX_ROUTINE_ARITY || fail_for_room();
}

static bool launch(const Call *call, Arguments *arguments) {
    PyObject *routine = call->routine;
    View *results = arguments->results;
    arguments->direct = (DirectRun){routine, arguments->items, .shape = &arguments->positions};
    if (!pass_extras(call, arguments)) return false;
    arguments->direct.arity = arguments->count;
    if (call_is_direct(call)) return !call->size || direct_launch(&arguments->direct);
    return engine_defer_routine(routine, arguments->items, arguments->count, results,
                                ir_result(call->code)->use_count) &&
           (!call_can_fail(call) || engine_evaluate(results));
}

// If the wait is interrupted, the kernel is asked to end. It writes only memory that is dropped.
static bool wait_for_report(const Call *call, const Arguments *arguments) {
    i64 report[2] = {0};
    if (!arguments->report.buffer || !call->size) return true;
    if (engine_download(&arguments->report, report))
        return !report[0] || failure_raise(call, report[0]);
    stop_request(&arguments->direct.stop);
    return false;
}

bool routine_run(const Call *call, const View *shape, View *results) {
    const Typed *typed = call->typed;
    __attribute__((cleanup(free_arguments))) Arguments arguments;
    arguments.count = 0;
    arguments.forwards = NULL;
    arguments.results = results;
    arguments.report.buffer = arguments.workspace.buffer = NULL;
    if (!number_elements(shape, NULL, &arguments.numbers)) return false;
    for (int k = 0; k < typed->slot_count; k++)
        if (!pass_slot(call, &typed->slots[k], &arguments)) return false;

    const View *model = broadcast_model(arguments.items, arguments.count, shape);
    if (!number_elements(shape, model, &arguments.positions) ||
        !arrange_results(call, &arguments.positions, results) || !launch(call, &arguments) ||
        !wait_for_report(call, &arguments))
        return false;
    for (int k = 0; k < ir_result(call->code)->use_count; k++)
        if (!call->code->shapes[k]) facts_know_bounds(&results[k], call->results[k]);
    return true;
}
