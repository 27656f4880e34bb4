#include "lang/failure.h"

#include "core/number.h"
#include "lang/host.h"

static bool fail_as_negative(const Call *call, int user) {
    if (call->code->instructions[user].op != OP_power)
        return FAIL(PyExc_ValueError, "negative shift count");
    return FAIL(PyExc_ValueError, "Integers to negative integer powers are not allowed: make the "
                                  "base a float, as in 2.0 ** -k");
}

bool failure_of_use(const Call *call, int use, PyObject *number, bool or_beyond) {
    const int user = call->code->uses[use].user;
    const Instruction *instruction = &call->code->instructions[user];
    const UseType *type = &call->types->uses[use];
    const Wide value = number_bounds(number).low;
    if (kind_is_inexact(types_of_use(call->types, use)->kind))
        return FAIL(PyExc_OverflowError, "this float is too large for %S",
                    dtype_descr(type->dtype));
    if (type->rule == RULE_COUNT && value < 0) return fail_as_negative(call, user);
    if (type->rule == RULE_STEP && value == 0)
        return FAIL(PyExc_ValueError, "range() arg 3 must not be zero");
    // A kernel's report has no room for a huge number.
    OWNED PyObject *shown = PyUnicode_FromFormat(or_beyond ? "" : " %S", number);
    if (!shown) return false;
    if (type->rule != RULE_SUBSCRIPT)
        return FAIL(PyExc_OverflowError, "Python integer%U out of bounds for %S", shown,
                    dtype_descr(type->dtype));
    const int axis = use - instruction->first_use;
    return FAIL(PyExc_IndexError, "index%U is out of bounds for axis %d with size %lld", shown,
                axis, call_subscript_extent(call, use));
}

bool failure_of_operation(int kind) {
    if (kind == WEAK_INT)
        return FAIL(PyExc_OverflowError,
                    "this Python int overflows the int64 that holds it: compute with floats, or "
                    "with np.int64 or np.uint64, which wrap");
    return FAIL(PyExc_ValueError, "a negative number to a fractional power is complex: make the "
                                  "base complex, or use math.pow, which gives NaN");
}

bool failure_raise(const Call *call, i64 report) {
    const Code *code = call->code;
    const i64 half = 1LL << (FAILURE_VALUE_BITS - 1), value = report % (2 * half) - half;
    const int site = (int)(report >> FAILURE_VALUE_BITS) - 1;
    if (call->marks[site] & MARK_FAILS) return host_raise(call, site);
    const int index = site < code->use_count ? code->uses[site].user : site - code->use_count;
    OWNED PyObject *number = PyLong_FromLongLong(value);
    if (!number) return false;
    PyObject *error = code->instructions[index].number;
    if (site < code->use_count) failure_of_use(call, site, number, llabs(value) + 1 >= half);
    else if (code->instructions[index].opcode == IR_REQUIRE)
        PyErr_SetObject(PyTuple_GET_ITEM(error, 0), PyTuple_GET_ITEM(error, 1));
    else failure_of_operation(call->types->values[index].kind);
    return ir_locate_error(code->instructions[index].location);
}
