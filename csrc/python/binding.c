#include "python/binding.h"

#include "core/hooks.h"
#include "core/number.h"
#include "python/apply.h"
#include "python/array.h"
#include "python/host.h"

bool binding_begin(Binding *binding, PyObject *variants, Py_ssize_t most) {
    memset(binding, 0, offsetof(Binding, shape.dims));
    binding->variants = variants;
    binding->given.items = PyMem_Malloc(most * (sizeof(LangOperand) + sizeof(PyObject *)));
    binding->objects = (PyObject **)(binding->given.items + most);
    return binding->given.items || PyErr_NoMemory();
}

void binding_end(Binding *binding) {
    for (int k = 0; k < binding->given.count; k++) Py_DECREF(binding->objects[k]);
    Py_XDECREF(binding->capsule);
    PyMem_Free(binding->given.items);
    PyMem_Free(binding->operands);
}

// The call takes its draws here, so that deferring it changes none.
static PyObject *read_generator(PyObject *generator, LangOperand *operand) {
    static PyObject *reserve;
    if (!reserve) reserve = PyUnicode_InternFromString("_reserve");
    OWNED PyObject *stream = reserve ? PyObject_CallMethodNoArgs(generator, reserve) : NULL;
    operand->is_generator = true;
    return stream && PyArg_ParseTuple(stream, "KK", &operand->key, &operand->salt)
               ? Py_NewRef(generator)
               : NULL;
}

// The names of a function's outer operands are no identifiers (FunctionSource.outer_names).
static bool is_global(PyObject *name) { return !PyUnicode_IsIdentifier(name); }

// A global on the host is mostly a constant, so the Source keeps its copy on the device.
static PyObject *read_global(const Binding *binding, PyObject *name, PyObject *given) {
    OWNED PyArrayObject *host = host_array(given, NULL);
    if (!host) return NULL;
    if (!PyArray_NDIM(host)) return Py_NewRef(host);
    return PyObject_CallMethod(PyList_GET_ITEM(binding->variants, 0), "upload", "OO", name, host);
}

static PyObject *read_operand(const Binding *binding, PyObject *given, LangOperand *operand) {
    if (is_array(given) || number_is_pythons(given)) return Py_NewRef(given);
    OWNED PyObject *generator_type = hook_function(HOOK_Generator);
    if (!generator_type) return NULL;
    if (PyObject_TypeCheck(given, (PyTypeObject *)generator_type))
        return read_generator(given, operand);
    operand->is_converted = true;
    const bool is_kept = host_is_plain(given) && is_global(operand->name);
    PyObject *object = is_kept ? read_global(binding, operand->name, given) : operand_from(given);
    return object && PyArray_Check(object) ? PyArray_Return((PyArrayObject *)object) : object;
}

static bool locate_error(const Binding *binding, PyObject *name, PyObject *given) {
    OWNED PyObject *type = NULL;
    OWNED PyObject *error = NULL;
    OWNED PyObject *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    return ir_raise(PyObject_CallMethod(PyList_GET_ITEM(binding->variants, 0), "locate_operand",
                                        "OOO", error, name, given));
}

bool binding_add(Binding *binding, PyObject *name, PyObject *given) {
    LangOperand *operand = &binding->given.items[binding->given.count];
    *operand = (LangOperand){.name = name};
    PyObject *object = read_operand(binding, given, operand);
    if (!object) return locate_error(binding, name, given);
    binding->objects[binding->given.count++] = object;
    if (is_array(object)) operand->view = view_of(object);
    else if (!operand->is_generator) operand->number = object;
    return true;
}

// Every array but the tables is broadcast, whether it is used or not.
static bool match_operand(Binding *binding, const LangOperand *operand) {
    const Code *code = binding->code;
    PyObject *name = operand->name;
    PyObject *hidden = PyDict_GET_SIZE(code->called) ? PyDict_GetItem(code->called, name) : NULL;
    if (hidden)
        return ir_fail((Location){code->source, hidden}, PyExc_TypeError,
                       "%R is an operand here, so write np.%U for the function", name, name);
    PyObject *found = PyDict_GetItem(code->parameter_indices, name);
    const long index = found ? PyLong_AsLong(found) : NONE;
    const bool is_read = found && code->parameters[index].location.node;
    if (is_read) binding->operands[index] = *operand;
    if (!operand->view || (is_read && code->parameters[index].is_table)) return true;
    if (is_read && code->has_arrays && operand->view->ndim && is_global(name))
        return ir_fail(code->parameters[index].location, PyExc_TypeError,
                       "beside local arrays, write t[:] for all of a global array. To give each "
                       "element one of its items, pass it as an argument");
    return view_broadcast_with(&binding->shape, operand->view);
}

bool binding_match(Binding *binding) {
    binding->capsule = lang_select(binding->variants, binding->given);
    if (!binding->capsule) return false;
    const Code *code = binding->code = PyCapsule_GetPointer(binding->capsule, NULL);
    binding->operands = PyMem_Calloc(code->parameter_count, sizeof(LangOperand));
    if (!binding->operands) return PyErr_NoMemory();
    for (int k = 0; k < binding->given.count; k++)
        if (!match_operand(binding, &binding->given.items[k])) return false;
    for (int k = 0; k < code->parameter_count; k++) {
        const Parameter *parameter = &code->parameters[k];
        if (!parameter->location.node || binding->operands[k].name) continue;
        if (!parameter->fallback) return ir_fail_as_unknown(parameter->location, binding->given);
        binding->operands[k].number = parameter->fallback;
    }
    return true;
}

PyObject *binding_object(const Binding *binding, int parameter) {
    return binding->objects[operands_find(binding->given, binding->operands[parameter].name) -
                            binding->given.items];
}
