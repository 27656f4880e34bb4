// Runs an expression's terms on a stack of operands.
#include "text/text.h"

#include "array/array.h"
#include "text/terms.h"

enum { EXPRESSIONS_KEPT = 256 };

static PyObject *find_expression(PyObject *text) {
    static PyObject *known;
    if (!known && !(known = PyDict_New())) return NULL;
    PyObject *hit = PyDict_GetItemWithError(known, text);
    if (hit || PyErr_Occurred()) return Py_XNewRef(hit);
    OWNED PyObject *lowered = lower_text(text);
    if (PyDict_GET_SIZE(known) >= EXPRESSIONS_KEPT) PyDict_Clear(known);
    return lowered && PyDict_SetItem(known, text, lowered) == 0 ? Py_NewRef(lowered) : NULL;
}

// An operand is converted when it is first used, and only then.
static PyObject *look_up(const Expression *expression, const Term *term, PyObject *operands) {
    PyObject *given = term->name ? PyDict_GetItem(operands, term->name) : NULL;
    if (!given && term->object) return Py_NewRef(term->object);
    if (!given)
        return raise_returned(PyObject_CallMethod(expression->source, "unknown_name", "OO",
                                                  term->node, operands)),
               NULL;
    OWNED PyObject *operand = operand_from(given);
    return operand && (operand == given || PyDict_SetItem(operands, term->name, operand) == 0)
               ? Py_NewRef(operand)
               : NULL;
}

static PyObject *operate(const Term *term, PyObject *const *values, int count) {
    bool on_host = term->op != OP_erf && term->op != OP_erfc,
         plain = term->kind == TERM_OPERATOR || term->kind == TERM_LINK;
    for (int k = 0; k < count; k++)
        on_host = on_host && !is_array(values[k]), plain = plain && is_weak(values[k]);
    if (!on_host && term->kind == TERM_CAST)
        return array_cast(view_of(values[0]), term->dtype, NPY_KEEPORDER);
    if (!on_host)
        return term->kind == TERM_FUNCTION ? apply_to_objects(term->op, values, NULL)
                                           : apply_operator(term->op, values);
    // Only these two can make a Python integer too large to compute.
    if (plain && term->op != OP_power && term->op != OP_left_shift)
        return PyObject_Vectorcall(term->object, values, count, NULL);
    OWNED PyObject *scalars = PyTuple_New(count);
    for (int k = 0; scalars && k < count; k++) PyTuple_SET_ITEM(scalars, k, Py_NewRef(values[k]));
    return scalars
               ? call_python("pygpured._source", "compute_on_host", "(OO)", term->object, scalars)
               : NULL;
}

// Raises the current error again, with a caret under the term.
static bool point_at(const Expression *expression, const Term *term) {
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    raise_returned(PyObject_CallMethod(expression->source, "locate", "OO", error, term->node));
    Py_XDECREF(type);
    Py_XDECREF(error);
    Py_XDECREF(traceback);
    return false;
}

static bool run_term(const Expression *expression, const Term *term, PyObject *operands,
                     PyObject *stack) {
    if (term->kind == TERM_NUMBER) return PyList_Append(stack, term->object) == 0;
    if (term->kind == TERM_NAME) {
        OWNED PyObject *operand = look_up(expression, term, operands);
        return operand ? PyList_Append(stack, operand) == 0 : point_at(expression, term);
    }
    if (term->name && PyDict_GetItem(operands, term->name))
        return fail_at(expression->source, term->node, PyExc_TypeError,
                       "%R is an operand here, so write np.%U for the function", term->name,
                       term->name);
    const int count = term->kind == TERM_CAST ? 1 : OPS[term->op].arity;
    const Py_ssize_t top = PyList_GET_SIZE(stack), first = top - count;
    PyObject *result = operate(term, PySequence_Fast_ITEMS(stack) + first, count);
    if (!result) return point_at(expression, term);
    PyList_SetItem(stack, first, result);
    return term->kind == TERM_LINK || PyList_SetSlice(stack, first + 1, top, NULL) == 0;
}

// Text that uses no array gives its value in the shape of the arrays that came with it.
static PyObject *spread(PyObject *value, PyObject *operands) {
    OWNED PyArrayObject *host = host_array(value, NULL);
    View result;
    if (!host || !view_of_host(host, &result)) return NULL;
    PyObject *operand = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(operands, &at, NULL, &operand);)
        if (is_array(operand) && !view_broadcast_with(&result, view_of(operand))) return NULL;
    return view_arrange(&result, NULL) ? array_filled(&result, (PyObject *)host) : NULL;
}

static PyObject *run_expression(const Expression *expression, PyObject *operands) {
    OWNED PyObject *stack = PyList_New(0);
    for (int k = 0; stack && k < expression->count; k++)
        if (!run_term(expression, &expression->terms[k], operands, stack)) return NULL;
    if (!stack) return NULL;
    PyObject *value = PyList_GET_ITEM(stack, 0);
    if (!is_array(value)) return spread(value, operands);
    return expression->count == 1 ? array_cast(view_of(value), view_of(value)->dtype, NPY_KEEPORDER)
                                  : Py_NewRef(value);
}

PyObject *text_evaluate(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    if (count != 1 || !PyUnicode_Check(args[0]))
        return PyErr_Format(PyExc_TypeError,
                            "elementwise() takes the expression as a string, and then operands by "
                            "name: elementwise('a * b', a=..., b=...)");
    OWNED PyObject *operands = PyDict_New();
    PyObject *out = NULL;
    for (Py_ssize_t k = 0; operands && names && k < PyTuple_GET_SIZE(names); k++) {
        PyObject *name = PyTuple_GET_ITEM(names, k);
        if (is_array(self) && PyUnicode_CompareWithASCIIString(name, "x") == 0)
            return PyErr_Format(PyExc_TypeError,
                                "x is the array itself, so no other operand can have that name");
        if (PyUnicode_CompareWithASCIIString(name, "out") == 0
                ? !read_out(args[1 + k], &out)
                : PyDict_SetItem(operands, name, args[1 + k]) < 0)
            return NULL;
    }
    if (!operands || (is_array(self) && PyDict_SetItemString(operands, "x", self) < 0)) return NULL;
    OWNED PyObject *capsule = find_expression(args[0]);
    return capsule ? deliver(run_expression(PyCapsule_GetPointer(capsule, NULL), operands), out,
                             "elementwise")
                   : NULL;
}
