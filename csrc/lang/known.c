#include "lang/known.h"

#include "core/number.h"
#include "core/typing.h"
#include "lang/host.h"

enum { MAX_DEPTH = 14, MAX_TERMS = 16 };

static const Interval MODEST = {-(1LL << 40), 1LL << 40};

static const LangOperand *operand_of(const Scope *scope, int parameter) {
    return operands_find(scope->code->given, scope->code->parameters[parameter].name);
}

bool known_fact(Scope *scope, int parameter, Fact fact, int axis, i64 *value) {
    Parameter *own = &scope->code->parameters[parameter];
    const i64 actual = operands_fact(operand_of(scope, parameter), fact, axis);
    if (fact == FACT_LEAST_EXTENT && actual < *value) fact = FACT_EXTENT;
    if (fact != FACT_LEAST_EXTENT) *value = actual;
    if (fact == FACT_EXTENT) own->fixed_axes |= 1ULL << axis;
    return ir_add_guard(scope->code, (Guard){own->name, fact, axis, *value, NULL});
}

// Borrowed, or NULL.
static PyObject *number_of(const Scope *scope, int parameter) {
    const LangOperand *operand = operand_of(scope, parameter);
    return operand ? operand->number : scope->code->parameters[parameter].fallback;
}

bool known_fix_number(Scope *scope, int parameter) {
    Parameter *own = &scope->code->parameters[parameter];
    PyObject *number = number_of(scope, parameter);
    if (own->is_fixed || !number) return true;
    own->is_fixed = true;
    const Guard guard = {own->name, FACT_NUMBER,
                         .number = operand_of(scope, parameter) ? number : NULL};
    return ir_keep(scope->code, Py_NewRef(number)) && ir_add_guard(scope->code, guard);
}

static bool is_computed(const Instruction *instruction) {
    return instruction->opcode == IR_OPERATION || instruction->opcode == IR_CAST;
}

static bool follows_from(const Scope *scope, int value, bool operands, int depth) {
    if (scope_is_compound(value)) return false;
    const Instruction *instruction = &scope->code->instructions[value];
    if (instruction->opcode == IR_CONSTANT) return true;
    if (instruction->opcode == IR_EXTENT) return operands;
    if (instruction->opcode == IR_PARAMETER)
        return operands && number_of(scope, instruction->parameter);
    if (!is_computed(instruction) || depth == MAX_DEPTH || instruction->kind >= KIND_COUNT ||
        !op_has(instruction->op, OP_IN_NUMPY))
        return false;
    for (int k = 0; k < instruction->use_count; k++)
        if (!follows_from(scope, ir_operand(scope->code, instruction, k), operands, depth + 1))
            return false;
    return true;
}

bool known_at_call(const Scope *scope, int value) { return follows_from(scope, value, true, 0); }
bool known_is_literal(const Scope *scope, int value) {
    return follows_from(scope, value, false, 0);
}

static PyObject *evaluate(Scope *scope, int value) {
    const Instruction instruction = scope->code->instructions[value];
    if (instruction.opcode == IR_CONSTANT) return Py_NewRef(instruction.number);
    if (instruction.opcode == IR_PARAMETER)
        return known_fix_number(scope, instruction.parameter)
                   ? Py_NewRef(number_of(scope, instruction.parameter))
                   : NULL;
    i64 extent = 0;
    if (instruction.opcode == IR_EXTENT)
        return known_fact(scope, instruction.parameter, FACT_EXTENT, instruction.axis, &extent)
                   ? PyLong_FromLongLong(extent)
                   : NULL;
    OWNED PyObject *a = evaluate(scope, ir_operand(scope->code, &instruction, 0));
    OWNED PyObject *b = a && instruction.use_count > 1
                            ? evaluate(scope, ir_operand(scope->code, &instruction, 1))
                            : Py_XNewRef(a);
    if (!b) return NULL;
    if (instruction.opcode == IR_CAST && instruction.kind == WEAK_INT) return PyNumber_Long(a);
    if (instruction.opcode == IR_CAST)
        return PyObject_CallOneArg((PyObject *)dtype_descr(kind_dtype(instruction.kind))->typeobj,
                                   a);
    PyObject *result = host_python_operation(instruction.op, a, b);
    PyObject *ufunc = result || PyErr_Occurred() ? NULL : numpy_ufunc(instruction.op);
    if (!ufunc) return result;
    return PyObject_CallFunctionObjArgs(ufunc, a, instruction.use_count > 1 ? b : NULL, NULL);
}

static bool refuse_unknown(Scope *scope, PyObject *node, const char *what) {
    return scope_refuse(scope, node,
                        "%s must be known at the call: compute it from literals, numbers that are "
                        "passed or global, len(t) and t.shape",
                        what);
}

bool known_integer(Scope *scope, PyObject *node, int value, const char *what, i64 *number) {
    if (value == NONE) return false;
    if (!known_at_call(scope, value)) return refuse_unknown(scope, node, what);
    OWNED PyObject *given = evaluate(scope, value);
    OWNED PyObject *integer = given ? PyNumber_Index(given) : NULL;
    if (!integer) return ir_locate_error(scope_locate(scope, node));
    *number = (i64)wide_greatest(wide_least(number_bounds(integer).low, MODEST.high), MODEST.low);
    return true;
}

// A sum of multiples of values.
typedef struct {
    Scope *scope;
    PyObject *node;
    bool asks_factors; // otherwise only a literal factor is taken out of a product
    int count;
    struct {
        int value;
        i64 factor;
    } terms[MAX_TERMS];
} Sum;

static bool are_equal(const Code *code, int a, int b, int depth) {
    const Instruction *first = &code->instructions[a], *second = &code->instructions[b];
    if (a == b || first->opcode != second->opcode || depth == MAX_DEPTH) return a == b;
    if (first->opcode == IR_CONSTANT)
        return PyObject_RichCompareBool(first->number, second->number, Py_EQ) == 1;
    const bool is_pure =
        is_computed(first) || first->opcode == IR_EXTENT || first->opcode == IR_READ;
    if (!is_pure || first->op != second->op || first->kind != second->kind ||
        first->parameter != second->parameter || first->axis != second->axis)
        return false;
    for (int k = 0; k < first->use_count; k++)
        if (!are_equal(code, ir_operand(code, first, k), ir_operand(code, second, k), depth + 1))
            return false;
    return true;
}

static bool add_whole_term(Sum *sum, int value, i64 factor) {
    int k = 0;
    while (k < sum->count && !are_equal(sum->scope->code, sum->terms[k].value, value, 0)) k++;
    if (k == MAX_TERMS) return refuse_unknown(sum->scope, sum->node, "the length of a slice");
    sum->count += k == sum->count;
    sum->terms[k].value = value;
    sum->terms[k].factor += factor;
    return true;
}

static bool add_term(Sum *sum, int value, i64 factor, int depth) {
    Scope *scope = sum->scope;
    const Instruction term = scope->code->instructions[value];
    if (term.opcode != IR_OPERATION || term.use_count != 2 || depth == MAX_DEPTH)
        return add_whole_term(sum, value, factor);
    const int sides[] = {ir_operand(scope->code, &term, 0), ir_operand(scope->code, &term, 1)};
    if (term.op == OP_add || term.op == OP_subtract)
        return add_term(sum, sides[0], factor, depth + 1) &&
               add_term(sum, sides[1], term.op == OP_add ? factor : -factor, depth + 1);
    for (int k = 0; k < 2 && term.op == OP_multiply && llabs(factor) < (1 << 20); k++) {
        i64 multiple = 0;
        if (!follows_from(scope, sides[k], sum->asks_factors, 0)) continue;
        return known_integer(scope, sum->node, sides[k], "a factor", &multiple) &&
               add_term(sum, sides[1 - k], factor * multiple, depth + 1);
    }
    return add_whole_term(sum, value, factor);
}

static bool is_sum_known(const Sum *sum) {
    for (int k = 0; k < sum->count; k++)
        if (sum->terms[k].factor && !known_at_call(sum->scope, sum->terms[k].value)) return false;
    return true;
}

bool known_difference(Scope *scope, PyObject *node, int start, int stop, i64 *difference) {
    Sum sum;
    for (int asks_factors = false; asks_factors <= true; asks_factors++) {
        sum = (Sum){scope, node, .asks_factors = asks_factors};
        if (!add_term(&sum, stop, 1, 0) || !add_term(&sum, start, -1, 0)) return false;
        if (is_sum_known(&sum)) break;
    }
    Wide total = 0;
    for (int k = 0; k < sum.count; k++) {
        i64 number = 0;
        if (sum.terms[k].factor &&
            !known_integer(scope, node, sum.terms[k].value, "the length of a slice", &number))
            return false;
        total += (Wide)number * sum.terms[k].factor;
    }
    *difference = (i64)wide_greatest(wide_least(total, MODEST.high), 0);
    return true;
}
