#include "python/ufunc.h"

#include "core/hooks.h"
#include "core/typing.h"
#include "engine/foreign.h"
#include "engine/lock.h"
#include "python/apply.h"
#include "python/array.h"
#include "python/assign.h"
#include "python/parse.h"
#include "python/turns.h"

enum { RECENT_FUNCTIONS = 127 }; // a prime, since their addresses are aligned

typedef struct {
    PyObject ob_base;
    vectorcallfunc call;
    Op op;
} Ufunc;

typedef struct {
    PyObject *out, *type, *where;
} Options;

// Returns false, with no error, for a keyword that is left to pygpured._functions.ufunc_options.
static bool read_option(PyObject *name, PyObject *value, Options *options) {
    if (PyUnicode_CompareWithASCIIString(name, "out") == 0) options->out = value;
    else if (PyUnicode_CompareWithASCIIString(name, "dtype") == 0) options->type = value;
    else if (PyUnicode_CompareWithASCIIString(name, "where") == 0) options->where = value;
    else return false;
    return true;
}

// np.where is no ufunc, and never gives a scalar.
static PyObject *deliver(Op op, PyObject *result, PyObject *out) {
    PyObject *delivered = assign_deliver(result, out, OPS[op].name);
    if (delivered && op == OP_where) ((Array *)delivered)->is_scalar = false;
    return delivered;
}

// Whether none of these needs the user's code to become an operand.
static bool are_read(PyObject *const *objects, int count) {
    for (int k = 0; k < count; k++)
        if (!is_array(objects[k]) && !PyArray_IsAnyScalar(objects[k]) &&
            !PyArray_CheckExact(objects[k]))
            return false;
    return true;
}

// `args` has the operands, then perhaps the output.
static PyObject *call_operation(Op op, PyObject *const *args, Py_ssize_t count, Options options) {
    const int arity = OPS[op].arity;
    if (count != arity && (count != arity + 1 || options.out != Py_None))
        return PyErr_Format(PyExc_TypeError,
                            "%s() takes %d operand(s) and an optional output, but %zd were given",
                            OPS[op].name, arity, count);
    DType dtype = F64;
    PyObject *out = NULL;
    if (!parse_out(count > arity ? args[arity] : options.out, &out) ||
        !dtype_from_object(options.type, &dtype))
        return NULL;
    HOLD_BACK;
    KEPT_TURN const bool is_kept =
        out && are_read(args, arity) && are_read(&options.where, 1) && engine_keep_turn();
    if (PyErr_Occurred()) return NULL;
    const DType *wanted = options.type == Py_None ? NULL : &dtype;
    const bool is_masked = options.where != Py_True;
    PyObject *result = op == OP_power && is_masked ? apply_power_where(args, wanted, options.where)
                                                   : apply_to_objects(op, args, wanted);
    if (!result || !out || !is_masked) return deliver(op, result, out);
    OWNED PyObject *everywhere = result;
    if (!check_output_cast(OPS[op].name, view_of(everywhere)->dtype, view_of(out)->dtype))
        return NULL;
    return assign_deliver(apply_to_objects(OP_where, (PyObject *[]){options.where, everywhere, out},
                                           &view_of(out)->dtype),
                          out, NULL);
}

static PyObject *ufunc_call(PyObject *self, PyObject *const *args, size_t flagged_count,
                            PyObject *names) {
    const Op op = ((Ufunc *)self)->op;
    const Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
    if (op == OP_where && count == 1 && !names) return hook_call(HOOK_nonzero, "(O)", args[0]);
    Options options = {Py_None, Py_None, Py_True};
    for (Py_ssize_t k = 0; names && k < PyTuple_GET_SIZE(names); k++) {
        if (read_option(PyTuple_GET_ITEM(names, k), args[count + k], &options)) continue;
        OWNED PyObject *general = hook_function(HOOK_call_operation);
        OWNED PyObject *bound = general ? PyMethod_New(general, self) : NULL;
        return bound ? PyObject_Vectorcall(bound, args, flagged_count, names) : NULL;
    }
    return call_operation(op, args, count, options);
}

// Finds the operation behind one of NumPy's functions. It raises only if NumPy lacks one of ours.
static bool find_operation(PyObject *function, Op *op) {
    static struct {
        PyObject *function;
        Op op;
    } recent[RECENT_FUNCTIONS];
    const size_t at = (uintptr_t)function % RECENT_FUNCTIONS;
    *op = recent[at].op;
    if (recent[at].function == function) return true;
    for (*op = 0; *op < OP_COUNT; ++*op) {
        if (!op_has(*op, OP_IN_NUMPY)) continue;
        PyObject *ufunc = numpy_ufunc(*op);
        if (!ufunc) return false;
        if (ufunc != function) continue;
        recent[at].function = function;
        recent[at].op = *op;
        return true;
    }
    return false;
}

static bool any_has_turn(PyObject *const *operands, Py_ssize_t count) {
    for (Py_ssize_t k = 0; k < count; k++)
        if (turns_of(operands[k]) == TURN_UFUNC) return true;
    return false;
}

// NumPy also offers a turn to the mask and to the outputs, which it passes as a tuple.
static bool any_option_has_turn(PyObject *keywords) {
    if (!keywords) return false;
    PyObject *mask = PyDict_GetItemString(keywords, "where");
    if (mask && any_has_turn(&mask, 1)) return true;
    PyObject *outs = PyDict_GetItemString(keywords, "out");
    return outs && PyTuple_Check(outs) &&
           any_has_turn(PySequence_Fast_ITEMS(outs), PyTuple_GET_SIZE(outs));
}

PyObject *ufunc_dispatch(PyObject *Py_UNUSED(self), PyObject *args, PyObject *keywords) {
    PyObject *const *items = PySequence_Fast_ITEMS(args);
    const Py_ssize_t count = PyTuple_GET_SIZE(args);
    if (count < 2 || !PyUnicode_Check(items[1]))
        return PyErr_Format(PyExc_TypeError,
                            "__array_ufunc__ takes a ufunc and the name of its method");
    if (any_has_turn(items + 2, count - 2) || any_option_has_turn(keywords)) {
        OWNED PyObject *yield = hook_function(HOOK_yield_ufunc);
        return yield ? PyObject_Call(yield, args, keywords) : NULL;
    }
    Op op = 0;
    bool is_plain = PyUnicode_CompareWithASCIIString(items[1], "__call__") == 0 &&
                    find_operation(items[0], &op);
    Options options = {Py_None, Py_None, Py_True};
    PyObject *name = NULL, *value = NULL;
    for (Py_ssize_t at = 0; is_plain && keywords && PyDict_Next(keywords, &at, &name, &value);)
        is_plain = read_option(name, value, &options);
    if (is_plain) return call_operation(op, items + 2, count - 2, options);
    OWNED PyObject *composed = PyErr_Occurred() ? NULL : hook_function(HOOK_call_ufunc);
    return composed ? PyObject_Call(composed, args, keywords) : NULL;
}

static PyObject *ufunc_name(PyObject *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(OPS[((Ufunc *)self)->op].name);
}

static PyObject *ufunc_arity(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(OPS[((Ufunc *)self)->op].arity);
}

static PyObject *ufunc_doc(PyObject *self, void *Py_UNUSED(closure)) {
    return hook_call(HOOK_describe_ufunc, "(O)", self);
}

static PyObject *ufunc_repr(PyObject *self) {
    return PyUnicode_FromFormat("<pygpured.ufunc '%s'>", OPS[((Ufunc *)self)->op].name);
}

// A function is pickled by its name.
static PyObject *ufunc_reduce(PyObject *self, PyObject *Py_UNUSED(unused)) {
    return ufunc_name(self, NULL);
}

static PyTypeObject UfuncType = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "pygpured.ufunc",
    .tp_basicsize = sizeof(Ufunc),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Ufunc, call),
    .tp_call = PyVectorcall_Call,
    .tp_repr = ufunc_repr,
    .tp_methods = (PyMethodDef[]){{"__reduce__", ufunc_reduce, METH_NOARGS, NULL}, {NULL}},
    .tp_getset = (PyGetSetDef[]){{"__name__", ufunc_name, NULL, NULL, NULL},
                                 {"nin", ufunc_arity, NULL, "The number of operands.", NULL},
                                 {"__doc__", ufunc_doc, NULL, NULL, NULL},
                                 {NULL}},
};

bool ufunc_add_all(PyObject *module) {
    if (PyModule_AddType(module, &UfuncType) < 0) return false;
    for (int op = 0; op < OP_COUNT; op++) {
        if (!op_has(op, OP_EXPORTED)) continue;
        OWNED Ufunc *ufunc = PyObject_New(Ufunc, &UfuncType);
        if (!ufunc) return false;
        ufunc->call = ufunc_call;
        ufunc->op = op;
        if (PyModule_AddObjectRef(module, OPS[op].name, (PyObject *)ufunc) < 0) return false;
    }
    return true;
}
