#include "lang/scope.h"

enum { MAX_DEPTH = 100, MAX_COMPOUNDS = 1 << 14 };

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
    for (int k = 0; k < count; k++)
        if (!scope_check_number(scope, node, uses[k])) return NONE;
    instruction.location = scope_locate(scope, node);
    const int index = ir_append(scope->code, instruction);
    return index != NONE && ir_set_uses(scope->code, index, uses, count) ? index : NONE;
}

int scope_integer(Scope *scope, PyObject *node, i64 number) {
    const Instruction constant = {.opcode = IR_CONSTANT,
                                  .number = ir_keep(scope->code, PyLong_FromLongLong(number))};
    return constant.number ? scope_emit(scope, node, constant, NULL, 0) : NONE;
}

int scope_operation(Scope *scope, PyObject *node, Op op, int left, int right) {
    const Instruction operation = {.opcode = IR_OPERATION, .op = op, .manner = MANNER_PYTHON};
    return scope_emit(scope, node, operation, (int[]){left, right}, 2);
}

int scope_cast(Scope *scope, PyObject *node, int value, int kind) {
    const Instruction cast = {.opcode = IR_CAST, .op = OP_positive, .kind = kind};
    return scope_emit(scope, node, cast, &value, 1);
}

bool scope_require(Scope *scope, PyObject *node, int condition, PyObject *type,
                   const char *message) {
    PyObject *error =
        condition == NONE ? NULL : ir_keep(scope->code, Py_BuildValue("(Os)", type, message));
    return error && scope_emit(scope, node, (Instruction){.opcode = IR_REQUIRE, .number = error},
                               &condition, 1) != NONE;
}

const Compound *scope_compound(const Scope *scope, int value) {
    return scope_is_compound(value) ? scope->code->compounds[value - FIRST_COMPOUND] : NULL;
}

const Compound *scope_array(const Scope *scope, int value) {
    const Compound *compound = scope_compound(scope, value);
    return compound && compound->sort != SORT_DTYPE ? compound : NULL;
}

int scope_add_compound(Scope *scope, PyObject *node, const Compound *compound) {
    if (scope->code->compound_count == MAX_COMPOUNDS) {
        scope_refuse(scope, node, "with the functions that it calls, this code is too long");
        return NONE;
    }
    scope->code->has_arrays |= compound->sort != SORT_DTYPE && compound->ndim;
    Compound *copy = PyMem_Malloc(sizeof *copy);
    if (copy) *copy = *compound;
    else PyErr_NoMemory();
    return copy && ir_add_compound(scope->code, copy)
               ? FIRST_COMPOUND + scope->code->compound_count - 1
               : NONE;
}

bool scope_refuse_clash(Location location) {
    return ir_fail(location, PyExc_TypeError,
                   "a variable here is not an array of the same shape on every path, or in every "
                   "turn: give it that shape before the `if` or the loop, as with np.zeros(3)");
}

bool scope_check_number(const Scope *scope, PyObject *node, int value) {
    if (!scope_is_compound(value))
        return scope->code->instructions[value].opcode != IR_CLASH ||
               scope_refuse_clash(scope_locate(scope, node));
    return ir_fail(scope_locate(scope, node), PyExc_TypeError, "this takes one number, and not %s",
                   scope_array(scope, value)
                       ? "an array: write w[k], or a reduction such as w.max()"
                       : "a dtype");
}

bool scope_check_given(const Scope *scope, int parameter) {
    const Parameter *own = &scope->code->parameters[parameter];
    return own->fallback || operands_find(scope->code->given, own->name) ||
           ir_fail_as_unknown(own->location, scope->code->given);
}

int scope_clash(Scope *scope, PyObject *node) {
    return scope_emit(scope, node, (Instruction){.opcode = IR_CLASH}, NULL, 0);
}

int scope_phi(Scope *scope, PyObject *node, int target, int model) {
    const Compound *array = scope_array(scope, model);
    const Instruction phi = {
        .opcode = IR_PHI, .link = target, .size = array ? compound_size(array) : 0};
    const int value = scope_emit(scope, node, phi, NULL, 0);
    if (!array || value == NONE) return value;
    const Compound whole = compound_whole(array, value);
    return scope_add_compound(scope, node, &whole);
}

Binding *scope_save_bindings(const Scope *scope) {
    Binding *saved = PyMem_Malloc((scope->variable_count + 1) * sizeof *saved);
    if (!saved) return (Binding *)PyErr_NoMemory();
    return memcpy(saved, scope->bindings, scope->variable_count * sizeof *saved);
}

void scope_restore_bindings(Scope *scope, const Binding *saved) {
    memcpy(scope->bindings, saved, scope->variable_count * sizeof *saved);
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
    join->first_compound = FIRST_COMPOUND + scope->code->compound_count;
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
    if (scope_is_compound(value)) return value < join->first_compound;
    const Opcode opcode = code->instructions[value].opcode;
    return value < join->first_hidden || opcode == IR_CONSTANT || opcode == IR_PARAMETER ||
           opcode == IR_EXTENT || opcode == IR_CLASH;
}

static bool can_meet(const Scope *scope, int a, int b) {
    if (!scope_is_compound(a) && !scope_is_compound(b)) return true;
    const Compound *first = scope_array(scope, a), *second = scope_array(scope, b);
    return first && second && compound_same_shape(first, second);
}

typedef enum { MERGE_AS_IT_IS, MERGE_IN_PHI, MERGE_CLASHES } Merge;

// Merges one binding of every path.
static Merge merge(const Scope *scope, const Join *join, int slot, Binding *merged) {
    const int first = join->bindings[slot].value;
    *merged = join->bindings[slot];
    bool differs = false, clashes = false;
    for (int path = 0; path < join->path_count; path++) {
        const Binding *other = &join->bindings[path * join->width + slot];
        differs |= other->value != first;
        clashes |= !can_meet(scope, first, other->value);
        merged->is_set &= other->is_set;
        if (other->value == NONE) merged->value = NONE;
    }
    if (merged->value == NONE || (!differs && is_visible_after(scope->code, join, first)))
        return MERGE_AS_IT_IS;
    return clashes ? MERGE_CLASHES : MERGE_IN_PHI;
}

bool join_close(Scope *scope, PyObject *node, Join *join, Binding *merged) {
    enum { CLASHING = NONE - 1 };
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
        const Merge how = merge(scope, join, slot, &merged[slot]);
        if (how == MERGE_CLASHES) merged[slot].value = CLASHING;
        if (how != MERGE_IN_PHI) continue;
        slots[count++] = slot;
        merged[slot].value = scope_phi(scope, node, target, merged[slot].value);
        if (merged[slot].value == NONE) return false;
    }
    for (int slot = 0; slot < join->width; slot++) { // after the PHIs, which stand together
        if (merged[slot].value != CLASHING) continue;
        merged[slot].value = scope_clash(scope, node);
        if (merged[slot].value == NONE) return false;
    }
    code->instructions[target].phi_count = count;
    for (int path = 0; path < join->path_count; path++) {
        for (int k = 0; k < count; k++) {
            const int value = join->bindings[path * join->width + slots[k]].value;
            values[k] = scope_is_compound(value) ? scope_compound(scope, value)->base : value;
        }
        if (!scope_aim_jump(code, join->jumps[path], target, values, count)) return false;
    }
    return true;
}

void join_free(Join *join) {
    Py_XDECREF(join->rebound);
    PyMem_Free(join->jumps);
    PyMem_Free(join->bindings);
}
