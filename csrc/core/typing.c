#include "core/typing.h"

DType kind_dtype(int kind) {
    switch (kind) {
    case WEAK_INT: return I64;
    case WEAK_FLOAT: return F64;
    case WEAK_COMPLEX: return C128;
    case WEAK_BOOL: return BOOL;
    default: return (DType)kind;
    }
}

static PyObject *kind_object(int kind) {
    if (kind < WEAK_INT) return (PyObject *)dtype_descr(kind);
    return (PyObject *)(kind == WEAK_INT     ? &PyLong_Type
                        : kind == WEAK_FLOAT ? &PyFloat_Type
                                             : &PyComplex_Type);
}

PyObject *numpy_ufunc(Op op) {
    static PyObject *ufuncs[OP_COUNT];
    if (!ufuncs[op])
        ufuncs[op] = import_name(op == OP_erf || op == OP_erfc ? "math" : "numpy", OPS[op].name);
    return ufuncs[op];
}

static Op typed_as(Op op) {
    if (op == OP_erf || op == OP_erfc || op_has(op, OP_SPECIAL)) return OP_cbrt;
    return op == OP_real || op == OP_imag ? OP_absolute : op;
}

// `wanted` is the class of a dtype, or None.
static bool ask_numpy(Op op, const int *kinds, PyObject *wanted, Step *step) {
    const int arity = OPS[op].arity;
    PyObject *first = kind_object(kinds[0]), *ufunc = numpy_ufunc(typed_as(op));
    OWNED PyObject *method = ufunc ? PyObject_GetAttrString(ufunc, "resolve_dtypes") : NULL;
    if (!method) return false;
    OWNED PyObject *given = arity == 1
                                ? Py_BuildValue("((OO))", first, Py_None)
                                : Py_BuildValue("((OOO))", first, kind_object(kinds[1]), Py_None);
    OWNED PyObject *options =
        arity == 1 ? Py_BuildValue("{s(OO)}", "signature", Py_None, wanted)
                   : Py_BuildValue("{s(OOO)}", "signature", Py_None, Py_None, wanted);
    OWNED PyObject *loop = given && options ? PyObject_Call(method, given, options) : NULL;
    if (!loop && typed_as(op) == OP_cbrt && PyErr_ExceptionMatches(PyExc_TypeError))
        return FAIL(PyExc_TypeError, "%s takes real numbers, and gives floats", OPS[op].name);
    if (!loop) return false;
    *step = (Step){.op = op};
    for (int k = 0; k <= arity; k++)
        if (!dtype_from_object(PyTuple_GET_ITEM(loop, k),
                               k < arity ? &step->types[k] : &step->result))
            return false;
    // Other float16 operations are done in float32.
    if (step->result == F16 && (op == OP_nextafter || op == OP_spacing))
        step->op = op == OP_spacing ? OP_half_spacing : OP_half_nextafter;
    return true;
}

bool type_step(Op op, const int *kinds, const DType *wanted, Step *step) {
    static struct {
        bool known;
        Step step;
    } answers[OP_COUNT][KIND_COUNT][KIND_COUNT];
    if (op == OP_where) {
        if (!type_step(OP_add, kinds + 1, NULL, step)) return false;
        const DType dtype = wanted ? *wanted : step->result;
        *step = (Step){.op = op, .result = dtype, .types = {BOOL, dtype, dtype}};
        return true;
    }
    int pair[2] = {kinds[0], kinds[OPS[op].arity - 1]};
    const bool both_weak = pair[0] >= WEAK_INT && pair[1] >= WEAK_INT;
    for (int k = 0; k < 2; k++)
        if (both_weak || pair[k] == WEAK_BOOL) pair[k] = kind_dtype(pair[k]);
    if (op_has(op, OP_SPECIAL) && pair[0] < F16) pair[0] = pair[1] = F64;
    if (wanted) return ask_numpy(op, pair, (PyObject *)Py_TYPE(dtype_descr(*wanted)), step);
    __auto_type answer = &answers[op][pair[0]][pair[1]];
    if (!answer->known && !ask_numpy(op, pair, Py_None, &answer->step)) return false;
    answer->known = true;
    *step = answer->step;
    return true;
}

DType promote(DType a, DType b) {
    OWNED PyArray_Descr *common = PyArray_PromoteTypes(dtype_descr(a), dtype_descr(b));
    dtype_from_descr(common, &a);
    return a;
}

bool check_output_cast(const char *name, DType result, DType out) {
    if (result == out ||
        PyArray_CanCastTypeTo(dtype_descr(result), dtype_descr(out), NPY_SAME_KIND_CASTING))
        return true;
    return FAIL(PyExc_TypeError,
                "Cannot cast the output of '%s' from %R to %R with casting rule 'same_kind'", name,
                dtype_descr(result), dtype_descr(out));
}

bool warn_if_discarding(DType from, DType to) {
    if (!dtype_is_complex(from) || dtype_is_complex(to) || to == BOOL) return true;
    OWNED PyObject *category = import_name("numpy.exceptions", "ComplexWarning");
    return category &&
           PyErr_WarnEx(category, "Casting complex values to real discards the imaginary part",
                        1) == 0;
}
