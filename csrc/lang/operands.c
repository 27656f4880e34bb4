#include "lang/operands.h"

#include "core/number.h"
#include "core/typing.h"

LangOperand *operands_find(LangOperands operands, PyObject *name) {
    for (int k = 0; k < operands.count; k++)
        if (operands.items[k].name == name) return &operands.items[k];
    for (int k = 0; k < operands.count; k++)
        if (PyUnicode_Compare(operands.items[k].name, name) == 0) return &operands.items[k];
    return NULL;
}

i64 operands_fact(const LangOperand *operand, Fact fact, int axis) {
    const View *view = operand ? operand->view : NULL;
    int kind = -1;
    if (operand && operand->number && fact == FACT_DTYPE && !number_kind(operand->number, &kind))
        PyErr_Clear();
    if (!view) return kind < DTYPE_COUNT ? kind : -1;
    if (fact == FACT_DTYPE) return view->dtype;
    if (fact == FACT_NDIM) return view->ndim;
    return axis < view->ndim ? view->dims[axis].extent : -1;
}

// By their bits, since a zero has a sign, and a NaN equals nothing.
static bool are_same_number(PyObject *a, PyObject *b) {
    if (a == b || !a || !b || Py_TYPE(a) != Py_TYPE(b)) return a == b;
    if (PyLong_Check(a)) return PyObject_RichCompareBool(a, b, Py_EQ) == 1;
    Scalar first = {0}, second = {0};
    if (number_to_scalar(a, C128, &first) && number_to_scalar(b, C128, &second))
        return memcmp(first.bytes, second.bytes, sizeof first.bytes) == 0;
    PyErr_Clear();
    return false;
}

bool operands_meet(LangOperands operands, const Guard *guard) {
    const LangOperand *operand = operands_find(operands, guard->name);
    if (guard->fact == FACT_NUMBER)
        return operand ? operand->number && are_same_number(operand->number, guard->number)
                       : !guard->number;
    const i64 value = operands_fact(operand, guard->fact, guard->axis);
    return guard->fact == FACT_LEAST_EXTENT ? value >= guard->value : value == guard->value;
}
