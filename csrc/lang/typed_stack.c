#include "lang/typed_stack.h"

#include "python/apply.h"

void say(Pass *pass, const char *format, ...) {
    if (!pass->text) return;
    fprintf(pass->text, "\n%*s", 4 * pass->indent, "");
    va_list values;
    va_start(values, format);
    vfprintf(pass->text, format, values);
    va_end(values);
}

void add(Pass *pass, const char *format, ...) {
    if (!pass->text) return;
    va_list values;
    va_start(values, format);
    vfprintf(pass->text, format, values);
    va_end(values);
}

bool add_value(Pass *pass, const char *wrapper, const Value *value, DType dtype) {
    if (!pass->text) return true;
    if (!value->constant) {
        if (value->parameter >= 0 && value->kind == WEAK_INT && dtype_is_integer(dtype))
            pass->typed->casts[value->parameter] |= 1U << dtype;
        return add(pass, "%s<%s>(t%d)", wrapper, type_name(dtype), value->term), true;
    }
    Scalar scalar = {0};
    if (!scalar_of_operand(value->constant, dtype, &scalar)) return false;
    u64 words[2];
    memcpy(words, scalar.bytes, sizeof words);
    add(pass, "%s<%s>(constant<%s>(%#llx", wrapper, type_name(dtype), type_name(scalar.dtype),
        words[0]);
    return add(pass, words[1] ? ", %#llx))" : "))", words[1]), true;
}

void push(Pass *pass, int kind) {
    pass->temporaries[pass->term] = kind;
    pass->stack[pass->top++] = (Value){kind, pass->term, -1, NULL};
    say(pass, "t%d = ", pass->term);
}

bool push_constant(Pass *pass, PyObject *number) {
    OWNED PyObject *operand = operand_from(number);
    if (!operand || PyList_Append(pass->constants, operand) < 0) return false;
    pass->stack[pass->top++] = (Value){kind_of(operand), pass->term, -1, operand};
    return true;
}

bool add_failure(Pass *pass, int axis, const Value *value) {
    if (!pass->text) return true;
    pass->typed->can_fail = true;
    add(pass, " return fail(report, %d, %d, as_index(", pass->term, axis);
    const bool added = add_value(pass, "cast", value, kind_dtype(value->kind));
    return add(pass, ")), %s{};", type_name(pass->typed->results[0])), added;
}

int join(int a, int b) {
    if (a == UNKNOWN || b == UNKNOWN || a == b || (a >= WEAK_INT && b >= WEAK_INT))
        return (int)greatest(a, b);
    Step step;
    if (type_step(OP_add, (int[]){a, b}, NULL, &step)) return step.result;
    return PyErr_Clear(), UNKNOWN;
}
