#include "lang/scope.h"

enum { MAX_DEPTH = 100 };

const char *node_class(PyObject *node) {
    const char *name = Py_TYPE(node)->tp_name, *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

bool node_is(PyObject *node, const char *name) { return strcmp(node_class(node), name) == 0; }

PyObject *node_field(PyObject *node, const char *name) {
    OWNED PyObject *value = PyObject_GetAttrString(node, name);
    return value;
}

PyObject *node_items(PyObject *node) {
    return node_is(node, "Tuple") || node_is(node, "List") ? node_field(node, "elts") : NULL;
}

Location scope_locate(const Scope *scope, PyObject *node) {
    return scope->call.node ? scope->call : (Location){scope->source, node};
}

bool scope_refuse(const Scope *scope, PyObject *node, const char *format, ...) {
    va_list values;
    va_start(values, format);
    OWNED PyObject *message = PyUnicode_FromFormatV(format, values);
    va_end(values);
    return message && ir_fail(scope_locate(scope, node), PyExc_SyntaxError, "%U", message);
}

bool scope_deepen(Scope *scope, PyObject *node) {
    return ++scope->depth <= MAX_DEPTH ||
           scope_refuse(scope, node, "this is nested over %d deep", MAX_DEPTH);
}

int scope_emit(Scope *scope, PyObject *node, Instruction instruction, const int *uses, int count) {
    for (int k = 0; k < count; k++)
        if (uses[k] == NONE) return NONE;
    instruction.location = scope_locate(scope, node);
    const int index = ir_append(scope->code, instruction);
    return index != NONE && ir_set_uses(scope->code, index, uses, count) ? index : NONE;
}

Binding *scope_variable(const Scope *scope, PyObject *name) {
    PyObject *index = PyDict_GetItem(scope->indices, name);
    return index ? &scope->bindings[PyLong_AsLong(index)] : NULL;
}

int scope_parameter(Scope *scope, PyObject *node, PyObject *name) {
    const int index = ir_parameter(scope->code, name);
    if (index == NONE) return NONE;
    Parameter *parameter = &scope->code->parameters[index];
    if (parameter->value == NONE)
        parameter->value = scope_emit(
            scope, node, (Instruction){.opcode = IR_PARAMETER, .parameter = index}, NULL, 0);
    return parameter->value;
}

int scope_jump(Scope *scope, PyObject *node) {
    scope->is_reached = false;
    return scope_emit(scope, node, (Instruction){.opcode = IR_JUMP}, NULL, 0);
}

bool scope_aim_jump(Code *code, int jump, int target, const int *values, int count) {
    code->instructions[jump].link = target;
    code->instructions[jump].next_jump = code->instructions[target].next_jump;
    code->instructions[target].next_jump = jump;
    return ir_set_uses(code, jump, values, count);
}

bool join_open(Scope *scope, PyObject *node, Instruction opener, const int *condition, Join *join) {
    join->opener = join->first_hidden = scope_emit(scope, node, opener, condition, condition != 0);
    return join->opener != NONE;
}

bool join_else(Scope *scope, PyObject *node, const Join *join) {
    const int other = scope_emit(scope, node, (Instruction){.opcode = IR_ELSE}, NULL, 0);
    scope->code->instructions[join->opener].link = other;
    scope->is_reached = true;
    return other != NONE;
}

bool join_add(Scope *scope, PyObject *node, Join *join, const Binding *bindings, int width) {
    if (!scope->is_reached) return true;
    const size_t count = join->path_count + 1;
    int *jumps = PyMem_Realloc(join->jumps, count * sizeof *jumps);
    if (jumps) join->jumps = jumps;
    Binding *all = PyMem_Realloc(join->bindings, count * width * sizeof *all);
    if (all) join->bindings = all;
    if (!jumps || !all) return PyErr_NoMemory();
    join->width = width;
    memcpy(all + join->path_count * width, bindings, width * sizeof *all);
    jumps[join->path_count] = scope_jump(scope, node);
    return jumps[join->path_count++] != NONE;
}

static bool is_visible_after(const Code *code, const Join *join, int value) {
    const Opcode opcode = code->instructions[value].opcode;
    return value < join->first_hidden || opcode == IR_CONSTANT || opcode == IR_PARAMETER ||
           opcode == IR_EXTENT;
}

// Merges one binding of every path, and says whether it takes a PHI.
static bool merge(const Code *code, const Join *join, int slot, Binding *merged) {
    *merged = join->bindings[slot];
    bool differs = false;
    for (int path = 1; path < join->path_count; path++) {
        const Binding *other = &join->bindings[path * join->width + slot];
        differs |= other->value != merged->value;
        merged->is_set &= other->is_set;
        if (other->value == NONE) merged->value = NONE;
    }
    return merged->value != NONE && (differs || !is_visible_after(code, join, merged->value));
}

bool join_close(Scope *scope, PyObject *node, Join *join, Binding *merged) {
    Code *code = scope->code;
    const int target =
        scope_emit(scope, node, (Instruction){.opcode = IR_JOIN, .opener = join->opener}, NULL, 0);
    if (target == NONE) return false;
    Instruction *last = &code->instructions[join->opener];
    if (last->opcode == IR_IF) last = &code->instructions[last->link];
    last->link = target;
    scope->is_reached = join->path_count > 0;

    PY_FREED int *slots = PyMem_Malloc((2 * join->width + 1) * sizeof *slots);
    if (!slots) return PyErr_NoMemory();
    int *values = slots + join->width, count = 0;
    for (int slot = 0; slot < join->width; slot++) {
        if (!merge(code, join, slot, &merged[slot])) continue;
        slots[count++] = slot;
        merged[slot].value =
            scope_emit(scope, node, (Instruction){.opcode = IR_PHI, .link = target}, NULL, 0);
        if (merged[slot].value == NONE) return false;
    }
    code->instructions[target].phi_count = count;
    for (int path = 0; path < join->path_count; path++) {
        for (int k = 0; k < count; k++)
            values[k] = join->bindings[path * join->width + slots[k]].value;
        if (!scope_aim_jump(code, join->jumps[path], target, values, count)) return false;
    }
    return true;
}

void join_free(Join *join) {
    PyMem_Free(join->jumps);
    PyMem_Free(join->bindings);
}
