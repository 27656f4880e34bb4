#include "lang/loop.h"

#include "lang/local.h"

void loop_free(Loop *loop) {
    PyMem_Free(loop->carried);
    PyMem_Free(loop->at_header);
    join_free(&loop->exit);
}

bool loop_note_rebound(Scope *scope, PyObject *node, Join *join) {
    join->rebound = PyObject_CallMethod(scope->source, "rebound_in", "O", node);
    return join->rebound;
}

// An array goes through a PHI as storage of its own.
static bool own_rebound_arrays(Scope *scope, PyObject *node, const Join *join) {
    for (Py_ssize_t k = 0; join->rebound && k < PyList_GET_SIZE(join->rebound); k++) {
        Binding *variable = scope_variable(scope, PyList_GET_ITEM(join->rebound, k));
        if (!scope_is_compound(variable->value)) continue;
        variable->value = local_own(scope, node, variable->value);
        if (variable->value == NONE) return false;
    }
    return true;
}

bool loop_add_path(Scope *scope, PyObject *node, Join *join) {
    return !scope->is_reached ||
           (own_rebound_arrays(scope, node, join) &&
            join_add(scope, node, join, scope->bindings, scope->variable_count));
}

// A loop carries each variable that it assigns, if that has a value on the way in. But `w += 1`
// leaves an array where it is.
static bool find_carried(Scope *scope, PyObject *node, Loop *loop) {
    OWNED PyObject *names = PyObject_CallMethod(scope->source, "assigned_in", "O", node);
    if (!names) return false;
    loop->carried = PyMem_Malloc((2 * PyList_GET_SIZE(names) + 1) * sizeof(int));
    if (!loop->carried) return PyErr_NoMemory();
    loop->values = loop->carried + PyList_GET_SIZE(names);
    for (Py_ssize_t k = 0; k < PyList_GET_SIZE(names); k++) {
        PyObject *name = PyList_GET_ITEM(names, k);
        Binding *variable = scope_variable(scope, name);
        if (scope_is_compound(variable->value) && !PySequence_Contains(loop->exit.rebound, name))
            continue;
        if (scope_is_compound(variable->value) && !scope_array(scope, variable->value))
            return scope_refuse(scope, node, "a loop cannot change the dtype in %R", name);
        if (variable->value != NONE)
            loop->carried[loop->carried_count++] = (int)(variable - scope->bindings);
    }
    return true;
}

// The use by which a variable goes round. One that has become an array, or has changed its shape,
// is an error only if a later turn reads it.
static int carried_value(Scope *scope, PyObject *node, const Loop *loop, int variable) {
    const int value = scope->bindings[variable].value;
    const int first = loop->at_header ? loop->at_header[variable].value : value;
    if (!scope_is_compound(value) && !scope_is_compound(first)) return value;
    const Compound *array = scope_array(scope, value), *model = scope_array(scope, first);
    return array && model && compound_same_shape(array, model) ? array->base
                                                               : scope_clash(scope, node);
}

static bool list_carried(Scope *scope, PyObject *node, Loop *loop) {
    if (!own_rebound_arrays(scope, node, &loop->exit)) return false;
    for (int k = 0; k < loop->carried_count; k++) {
        loop->values[k] = carried_value(scope, node, loop, loop->carried[k]);
        if (loop->values[k] == NONE) return false;
    }
    return true;
}

bool loop_continue(Scope *scope, PyObject *node, Loop *loop) {
    const int jump = list_carried(scope, node, loop) ? scope_jump(scope, node) : NONE;
    return jump != NONE &&
           scope_aim_jump(scope->code, jump, loop->header, loop->values, loop->carried_count);
}

static bool open_loop(Scope *scope, PyObject *node, PyObject *where, const Values *range,
                      Loop *loop) {
    const Instruction block = {.opcode = IR_BLOCK, .is_loop = true};
    if (!list_carried(scope, node, loop) || !join_open(scope, node, block, NULL, &loop->exit))
        return false;
    const int entry = scope_jump(scope, node);
    if (entry == NONE) return false;
    const Instruction header = {.opcode = IR_LOOP, .phi_count = loop->carried_count};
    loop->header = scope_emit(scope, where, header, range ? range->items : NULL, range ? 3 : 0);
    if (loop->header == NONE ||
        !scope_aim_jump(scope->code, entry, loop->header, loop->values, loop->carried_count))
        return false;
    for (int k = 0; k < loop->carried_count; k++) {
        Binding *variable = &scope->bindings[loop->carried[k]];
        variable->value = scope_phi(scope, node, loop->header, variable->value);
        if (variable->value == NONE) return false;
    }
    loop->exit.first_hidden = scope->code->count;
    scope->is_reached = scope->code->has_loops = true;
    scope->code->is_straight = false;
    loop->at_header = scope_save_bindings(scope);
    return loop->at_header;
}

bool loop_begin(Scope *scope, PyObject *node, PyObject *where, const Values *range, Loop *loop) {
    if (PyList_GET_SIZE(node_field(node, "orelse")))
        return scope_refuse(scope, node, "a loop has no `else` here: set a flag before `break`");
    return loop_note_rebound(scope, node, &loop->exit) && find_carried(scope, node, loop) &&
           open_loop(scope, node, where, range, loop);
}

bool loop_begin_counting(Scope *scope, PyObject *node, i64 count, Loop *loop) {
    Values range = {.count = 3};
    for (int k = 0; k < 3; k++) {
        range.items[k] = scope_integer(scope, node, (i64[]){0, count, 1}[k]);
        if (range.items[k] == NONE) return false;
    }
    return open_loop(scope, node, node, &range, loop);
}

int loop_counter(Scope *scope, PyObject *node, const Loop *loop) {
    return scope_emit(scope, node, (Instruction){.opcode = IR_COUNTER, .link = loop->header}, NULL,
                      0);
}

// A range that runs out leaves with the bindings that its header has.
bool loop_end(Scope *scope, PyObject *node, Loop *loop) {
    if (scope->is_reached && !loop_continue(scope, node, loop)) return false;
    const Instruction closing = {.opcode = IR_END, .link = loop->header};
    const int end = scope_emit(scope, node, closing, NULL, 0);
    scope->code->instructions[loop->header].link = end;
    scope->is_reached = scope->code->instructions[loop->header].use_count > 0;
    scope_restore_bindings(scope, loop->at_header);
    return end != NONE && loop_add_path(scope, node, &loop->exit) &&
           join_close(scope, node, &loop->exit, scope->bindings);
}
