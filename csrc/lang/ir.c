#include "lang/ir.h"

// A failure's report has room for the sum of these (kernels/args.h).
enum { MAX_INSTRUCTIONS = 1 << 17, MAX_USES = 1 << 22 };

// An array has room up to the next power of two.
static bool make_room(void **items, int count, size_t size) {
    if (count & (count - 1)) return true;
    void *grown = PyMem_Realloc(*items, (count ? 2UL * count : 1) * size);
    if (!grown) return PyErr_NoMemory();
    *items = grown;
    return true;
}

static bool fail_as_too_long(Location location) {
    return ir_fail(location, PyExc_SyntaxError,
                   "with the functions that it calls, this code is too long");
}

bool ir_overwrites_source(const Code *code, int jump) {
    const int target = code->instructions[jump].link;
    EACH_PHI(phi, code, target) {
        const int value = code->uses[ir_incoming(code, jump, phi)].value;
        if (value > target && value < phi) return true;
    }
    return false;
}

int ir_append(Code *code, Instruction instruction) {
    if (code->count == MAX_INSTRUCTIONS) {
        fail_as_too_long(instruction.location);
        return NONE;
    }
    if (!make_room((void **)&code->instructions, code->count, sizeof instruction)) return NONE;
    instruction.next_jump = NONE;
    const Opcode opcode = instruction.opcode;
    code->effect_count += opcode == IR_STORE || opcode == IR_UPDATE || opcode == IR_DRAW;
    code->instructions[code->count] = instruction;
    return code->count++;
}

bool ir_set_uses(Code *code, int user, const int *values, int count) {
    Instruction *instruction = &code->instructions[user];
    if (code->use_count + count > MAX_USES) return fail_as_too_long(instruction->location);
    instruction->first_use = code->use_count;
    instruction->use_count = count;
    for (int k = 0; k < count; k++) {
        if (!make_room((void **)&code->uses, code->use_count, sizeof(Use))) return false;
        code->uses[code->use_count++] = (Use){.value = values[k], .user = user};
    }
    return true;
}

int ir_parameter(Code *code, PyObject *name) {
    PyObject *known = PyDict_GetItem(code->parameter_indices, name);
    if (known) return (int)PyLong_AsLong(known);
    const int index = code->parameter_count;
    OWNED PyObject *number = PyLong_FromLong(index);
    if (!number || !make_room((void **)&code->parameters, index, sizeof(Parameter)) ||
        PyDict_SetItem(code->parameter_indices, name, number) < 0)
        return NONE;
    code->parameters[index] = (Parameter){.name = name, .value = NONE};
    return code->parameter_count++;
}

bool ir_add_guard(Code *code, Guard guard) {
    for (const Guard *known = code->guards; known < code->guards + code->guard_count; known++)
        if (known->name == guard.name && known->fact == guard.fact && known->axis == guard.axis &&
            known->value == guard.value)
            return true;
    if (!make_room((void **)&code->guards, code->guard_count, sizeof guard)) return false;
    code->guards[code->guard_count++] = guard;
    return true;
}

bool ir_add_compound(Code *code, Compound *compound) {
    if (!make_room((void **)&code->compounds, code->compound_count, sizeof(Compound *))) {
        PyMem_Free(compound);
        return false;
    }
    code->compounds[code->compound_count++] = compound;
    return true;
}

PyObject *ir_keep(Code *code, PyObject *object) {
    OWNED PyObject *owned = object;
    return owned && PyList_Append(code->kept, owned) == 0 ? object : NULL;
}

void ir_free(Code *code) {
    Py_XDECREF(code->kept);
    Py_XDECREF(code->parameter_indices);
    Py_XDECREF(code->called);
    PyMem_Free(code->instructions);
    PyMem_Free(code->uses);
    PyMem_Free(code->parameters);
    PyMem_Free(code->guards);
    for (int k = 0; k < code->compound_count; k++) PyMem_Free(code->compounds[k]);
    PyMem_Free((void *)code->compounds);
    PyMem_Free(code);
}

bool ir_raise(PyObject *error) {
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return false;
}

bool ir_fail(Location location, PyObject *type, const char *format, ...) {
    va_list values;
    va_start(values, format);
    OWNED PyObject *message = PyUnicode_FromFormatV(format, values);
    va_end(values);
    return message && ir_raise(PyObject_CallMethod(location.source, "error", "OOO", type, message,
                                                   location.node));
}

bool ir_fail_as_too_large(Location location) {
    return ir_fail(location, PyExc_ValueError,
                   "a local array may take 512 KiB: give each element a smaller part of the work");
}

bool ir_fail_as_empty(Location location) {
    return ir_fail(location, PyExc_ValueError,
                   "a local array or a row must have at least one item");
}

bool ir_fail_as_unknown(Location location, LangOperands operands) {
    OWNED PyObject *names = PyTuple_New(operands.count);
    if (!names) return false;
    for (int k = 0; k < operands.count; k++)
        PyTuple_SET_ITEM(names, k, Py_NewRef(operands.items[k].name));
    return ir_raise(
        PyObject_CallMethod(location.source, "unknown_name", "OO", location.node, names));
}

bool ir_locate_error(Location location) {
    OWNED PyObject *type = NULL;
    OWNED PyObject *error = NULL;
    OWNED PyObject *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    return ir_raise(PyObject_CallMethod(location.source, "locate", "OO", error, location.node));
}
