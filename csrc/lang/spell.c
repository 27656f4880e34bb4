#include "lang/spell.h"

#include "lang/slots.h"

Text spell(const char *format, ...) {
    Text text;
    va_list values;
    va_start(values, format);
    PyOS_vsnprintf(text.chars, sizeof text.chars, format, values);
    va_end(values);
    return text;
}

const char *spell_kind(int kind) { return DTYPES[kind_dtype(kind)].name; }

// The shortest digits that give the same float, whatever the locale.
static Text spell_real(double value, DType dtype) {
    const char *type = DTYPES[dtype].name;
    if (!isfinite(value)) {
        const bool is_negated = isnan(value) ? !signbit(value) : value < 0;
        return spell("%s(%sop::%s())", type, is_negated ? "-" : "",
                     isnan(value) ? "not_a_number" : "infinity");
    }
    Text text =
        spell("%s(reinterpret<f64>(%#llxULL))", type, (u64)(Scalar){.f64 = {value}}.integer);
    const int most = dtype == F32 ? 9 : 17;
    for (int precision = most - 2; precision <= most; precision++) {
        char *digits = PyOS_double_to_string(value, 'g', precision, Py_DTSF_ADD_DOT_0, NULL);
        if (!digits) break;
        const double parsed = PyOS_string_to_double(digits, NULL, NULL);
        const bool is_exact = precision == most || (dtype == F32 ? (float)parsed : parsed) == value;
        if (is_exact) text = spell("%s%s", digits, dtype == F32 ? "f" : "");
        PyMem_Free(digits);
        if (is_exact) break;
    }
    return text;
}

static Text spell_integer(Wide value, DType dtype) {
    if (dtype == BOOL) return spell("%s", value ? "true" : "false");
    if (value == INT64_MIN) return spell("i64(1ULL << 63)");
    if (dtype == U64) return spell("%lluULL", (u64)value);
    if (dtype == I64) return spell("%lldLL", (i64)value);
    if (dtype == I32 && value > INT32_MIN) return spell("%lld", (i64)value);
    return spell("%s(%lld)", DTYPES[dtype].name, (i64)value);
}

Text spell_scalar(const Scalar *scalar) {
    switch (scalar->dtype) {
    case F16: return spell("f16{%#x}", (uint16_t)scalar->integer);
    case F32: return spell_real(scalar->f32[0], F32);
    case F64: return spell_real(scalar->f64[0], F64);
    case C64:
        return spell("c64{%s, %s}", spell_real(scalar->f32[0], F32).chars,
                     spell_real(scalar->f32[1], F32).chars);
    case C128:
        return spell("c128{%s, %s}", spell_real(scalar->f64[0], F64).chars,
                     spell_real(scalar->f64[1], F64).chars);
    default: return spell_integer(interval_of_scalar(scalar).low, scalar->dtype);
    }
}

Text spell_name(const Call *call, int value) {
    const Instruction *instruction = &call->code->instructions[value];
    if (instruction->opcode == IR_PARAMETER) return spell("in%d", instruction->parameter);
    if (instruction->opcode == IR_COUNTER) return spell("k%d", value);
    return spell(instruction->opcode == IR_PHI ? "v%d" : "t%d", value);
}

Text spell_given(const Call *call, int use) {
    switch (types_of_use(call->types, use)->stage) {
    case STAGE_CONSTANT: return spell_scalar(&call->host.passed[use].scalar);
    case STAGE_UNIFORM: return spell("s%d", slots_find(call->typed, use));
    default: return spell_name(call, call->code->uses[use].value);
    }
}

static Text cast_text(Text text, DType from, DType to) {
    return from == to ? text : spell("cast<%s>(%s)", DTYPES[to].name, text.chars);
}

Text spell_use(const Call *call, int use) {
    const Types *types = call->types;
    const DType dtype = types->uses[use].dtype;
    const Text given = spell_given(call, use);
    if (call->marks[use] & MARK_CLAMP)
        return spell("clamp_to<%s>(%s)", DTYPES[dtype].name, given.chars);
    const DType from = types_is_passed(types, use) ? types_passed_dtype(types, use)
                                                   : kind_dtype(types_of_use(types, use)->kind);
    return cast_text(given, from, dtype);
}

Text spell_narrow(const Call *call, int use) {
    if (types_of_use(call->types, use)->stage != STAGE_CONSTANT || call->marks[use])
        return spell("i32(%s)", spell_use(call, use).chars);
    return spell_integer(interval_of_scalar(&call->host.passed[use].scalar).low, I32);
}

// Arithmetic on float16 is done in float32.
static DType working(DType dtype) { return dtype == F16 ? F32 : dtype; }

static Text spell_operand(const Call *call, int index, int k) {
    const Step step = {.op = call->ops[index],
                       .result = kind_dtype(call->types->values[index].kind)};
    const int use = call->code->instructions[index].first_use + (swaps_operands(&step) ? 1 - k : k);
    const DType dtype = call->types->uses[use].dtype;
    return cast_text(spell_use(call, use), dtype, working(dtype));
}

static Text list_operands(const Call *call, int index, int count) {
    Text text = spell_operand(call, index, 0);
    for (int k = 1; k < count; k++)
        text = spell("%s, %s", text.chars, spell_operand(call, index, k).chars);
    return text;
}

Text spell_operands(const Call *call, int index) {
    return list_operands(call, index, call->code->instructions[index].use_count);
}

// The C++ operator that does the same for real operands of one dtype, or NULL.
static const char *symbol_of(Op op, DType dtype) {
    switch (op) {
    case OP_add: return dtype == BOOL ? "|" : "+";
    case OP_subtract: return "-";
    case OP_multiply: return dtype == BOOL ? "&" : "*";
    case OP_divide: return "/";
    case OP_bitwise_and: return "&";
    case OP_bitwise_or: return "|";
    case OP_bitwise_xor: return "^";
    case OP_equal: return "==";
    case OP_not_equal: return "!=";
    case OP_less: return "<";
    case OP_less_equal: return "<=";
    case OP_greater: return ">";
    case OP_greater_equal: return ">=";
    default: return NULL;
    }
}

// A Python int has been checked or proved not to overflow. NumPy's integers wrap, which in C++ only
// unsigned ones of 32 bits or more may do.
static Text spell_infix(const Call *call, int index, const char *symbol) {
    const int kind = call->types->values[index].kind;
    const Text left = spell_operand(call, index, 0), right = spell_operand(call, index, 1);
    const bool may_overflow = strchr("+-*", *symbol) && kind_is_integer(kind) && kind != WEAK_INT &&
                              kind != U32 && kind != U64;
    if (!may_overflow) return spell("%s %s %s", left.chars, symbol, right.chars);
    const char *wrapping = kind == I64 ? "u64" : "u32";
    return spell("%s(%s(%s) %s %s(%s))", spell_kind(kind), wrapping, left.chars, symbol, wrapping,
                 right.chars);
}

static Text spell_working_value(const Call *call, int index) {
    const Op op = call->ops[index];
    const UseType *uses = &call->types->uses[call->code->instructions[index].first_use];
    const bool is_real = !dtype_is_complex(uses[0].dtype);
    const char *symbol = symbol_of(op, uses[0].dtype);
    if (symbol && is_real && uses[0].dtype == uses[1].dtype)
        return spell_infix(call, index, symbol);
    const Text operands = list_operands(call, index, OPS[op].arity);
    if (op == OP_logical_not && uses[0].dtype == BOOL) return spell("!%s", operands.chars);
    if (op == OP_negative && is_real && dtype_is_inexact(uses[0].dtype))
        return spell("-%s", operands.chars);
    return spell("op::%s(%s)", OPS[op].name, operands.chars);
}

static Text spell_narrow_value(const Call *call, int index) {
    const int use = call->code->instructions[index].first_use;
    const Text left = spell_narrow(call, use), right = spell_narrow(call, use + 1);
    const char *symbol = symbol_of(call->ops[index], I32);
    if (symbol) return spell("%s %s %s", left.chars, symbol, right.chars);
    return spell("op::%s(%s, %s)", OPS[call->ops[index]].name, left.chars, right.chars);
}

// See kernels/math/routine.cuh.
static Text spell_division(const Call *call, int index, int mark) {
    const int use = call->code->instructions[index].first_use;
    Text (*spell_side)(const Call *, int) = mark & MARK_NARROW ? spell_narrow : spell_use;
    const char *function = mark & MARK_NEAR                   ? "wrap_once"
                           : call->ops[index] == OP_remainder ? "remainder_by_positive"
                                                              : "quotient_by_positive";
    return spell("%s(%s, %s)", function, spell_side(call, use).chars,
                 spell_side(call, use + 1).chars);
}

Text spell_operation(const Call *call, int index) {
    const int mark = call->marks[site_of_instruction(call->code, index)];
    if (mark & (MARK_TRUE | MARK_FALSE)) return spell_integer(mark == MARK_TRUE, BOOL);
    if (mark & MARK_POSITIVE) return spell_division(call, index, mark);
    if (mark & MARK_NARROW) return spell_narrow_value(call, index);
    if (call->ops[index] == OP_positive)
        return spell_use(call, call->code->instructions[index].first_use);
    // Some functions give float16 and complex64 results in a wider type.
    const DType dtype = kind_dtype(call->types->values[index].kind);
    const Text value = spell_working_value(call, index);
    return dtype == F16 || dtype == C64 ? spell("cast<%s>(%s)", DTYPES[dtype].name, value.chars)
                                        : value;
}
