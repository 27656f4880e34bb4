// The type of one operation. NumPy's own rules (core/typing.h) decide, once the operands' kinds
// have been adjusted for the manner in which it is called.
#include "lang/infer.h"

#include "core/reducers.h"

typedef struct {
    Op op;
    Manner manner;
    int count, kinds[MAX_ARITY];
    Stage stages[MAX_ARITY];
    bool all_weak;
    // The answers.
    int kind;
    UseType *uses;
} Operation;

static int weakened(DType dtype) {
    if (dtype == BOOL) return WEAK_BOOL;
    if (dtype_is_complex(dtype)) return WEAK_COMPLEX;
    return dtype_is_inexact(dtype) ? WEAK_FLOAT : WEAK_INT;
}

static bool gives_python_number(const Operation *operation) {
    return operation->all_weak && operation->manner != MANNER_NUMPY;
}

static void take_result(Operation *operation, DType dtype) {
    operation->kind = gives_python_number(operation) ? weakened(dtype) : dtype;
}

// Types the operation as NumPy would for operands of the `given` kinds.
static bool type_as_given(Operation *operation, const int *given) {
    Step step;
    if (!type_step(operation->op, given, NULL, &step)) return false;
    operation->op = step.op;
    take_result(operation, step.result);
    for (int k = 0; k < operation->count; k++)
        operation->uses[k] = use_as(operation->kinds[k], step.types[k]);
    return true;
}

// A Python int is compared exactly with integers of any range. One that the host knows takes the
// other's dtype, and if it does not fit, intervals.c knows the answer.
static bool type_comparison(Operation *operation) {
    int given[MAX_ARITY] = {operation->kinds[0], operation->kinds[1]};
    for (int k = 0; k < 2; k++)
        if (given[k] == WEAK_INT && operation->stages[k] == STAGE_VARYING &&
            !kind_is_inexact(given[1 - k]))
            given[k] = I64;
    if (!type_as_given(operation, given)) return false;
    for (int k = 0; k < 2; k++)
        if (operation->uses[k].rule == RULE_FIT) operation->uses[k].rule = RULE_CLAMP;
    for (int k = 0; k < 2; k++) // with a Python float too, if int64 already holds it
        if (given[k] == WEAK_INT && given[1 - k] == WEAK_FLOAT &&
            operation->stages[k] == STAGE_VARYING)
            operation->uses[k] = (UseType){I64, RULE_WRAP};
    return true;
}

// As in np.clip, the three are promoted together, and the first is never weak. If it is an
// integer, a bound beyond its range limits nothing.
static bool type_clip(Operation *operation) {
    const int *kinds = operation->kinds;
    const unsigned all = KIND_BIT(kind_dtype(kinds[0])) | KIND_BIT(kinds[1]) | KIND_BIT(kinds[2]);
    DType dtype = BOOL;
    if (!infer_result_type(all, &dtype)) return false;
    take_result(operation, dtype);
    for (int k = 0; k < 3; k++) {
        operation->uses[k] = use_as(operation->kinds[k], dtype);
        if (k && kind_is_integer(kinds[0]) && operation->uses[k].rule == RULE_FIT)
            operation->uses[k].rule = k == 1 ? RULE_LOWER_BOUND : RULE_UPPER_BOUND;
    }
    return true;
}

// Of an integer, rounding to a whole number gives that integer.
static bool keep_integer(Operation *operation) {
    const int kind = operation->kinds[0] == WEAK_BOOL ? WEAK_INT : operation->kinds[0];
    operation->op = OP_positive;
    operation->kind = kind;
    operation->uses[0] = use_as(kind, kind_dtype(kind));
    return true;
}

static bool type_round(Operation *operation) {
    const int kind = operation->kinds[0] == WEAK_BOOL ? WEAK_INT : operation->kinds[0];
    const DType dtype = kind == BOOL ? F16 : kind_dtype(kind);
    take_result(operation, dtype);
    operation->uses[0] = use_as(kind, dtype);
    operation->uses[1] = (UseType){I64, RULE_CLAMP};
    return infer_check_integer(operation->kinds[1], "the number of decimals");
}

static bool type_complex(Operation *operation) {
    operation->kind = WEAK_COMPLEX;
    for (int k = 0; k < 2; k++) {
        if (dtype_is_complex(kind_dtype(operation->kinds[k])))
            return FAIL(PyExc_TypeError, "the parts of a complex number must be real");
        operation->uses[k] = (UseType){F64, RULE_WRAP};
    }
    return true;
}

// Python's bools stay bools in these operations, and count as ints in any other.
static bool keeps_bools(Op op) {
    return op == OP_bitwise_and || op == OP_bitwise_or || op == OP_bitwise_xor ||
           op == OP_logical_not || op == OP_minimum || op == OP_maximum;
}

static bool type_ordinary(Operation *operation) {
    const Op op = operation->op;
    int given[MAX_ARITY] = {0};
    for (int k = 0; k < operation->count; k++) {
        given[k] = operation->kinds[k];
        if (given[k] == WEAK_BOOL && gives_python_number(operation) && !keeps_bools(op))
            given[k] = WEAK_INT;
    }
    if (!type_as_given(operation, given)) return false;
    const bool is_shift = op == OP_left_shift || op == OP_right_shift;
    if ((op == OP_power && DTYPES[kind_dtype(operation->kind)].kind == 'i') ||
        (is_shift && operation->kind == WEAK_INT))
        operation->uses[1].rule = RULE_COUNT;
    if (op == OP_power && operation->kind == WEAK_FLOAT) operation->op = OP_integer_base_power;
    return true;
}

static bool type_math_of_integers(Operation *operation) {
    for (int k = 0; k < operation->count; k++) {
        const int kind = operation->kinds[k];
        if (kind != WEAK_BOOL && !infer_check_integer(kind, "this argument")) return false;
        operation->uses[k] = use_as_int(kind);
    }
    operation->kind = WEAK_INT;
    return true;
}

static bool type_math(Operation *operation) {
    const Op op = operation->op;
    if (op == OP_gcd || op == OP_lcm || op == OP_isqrt) return type_math_of_integers(operation);
    const bool rounds = op == OP_floor || op == OP_ceil || op == OP_trunc;
    if (rounds && !kind_is_inexact(operation->kinds[0])) return keep_integer(operation);
    int given[MAX_ARITY] = {0};
    for (int k = 0; k < operation->count; k++) {
        const int kind = operation->kinds[k];
        if (dtype_is_complex(kind_dtype(kind)))
            return FAIL(PyExc_TypeError, "math takes no complex numbers: use NumPy's function");
        if (kind_is_weak(kind)) given[k] = WEAK_FLOAT;
        else given[k] = kind == F16 || kind == F32 ? F32 : F64;
    }
    if (op == OP_ldexp) {
        if (!infer_check_integer(operation->kinds[1], "the exponent")) return false;
        given[0] = kind_dtype(given[0]);
        given[1] = I64;
    }
    if (!type_as_given(operation, given)) return false;
    if (op == OP_ldexp) operation->uses[1].rule = RULE_CLAMP;
    if (op == OP_power && operation->uses[0].dtype == F64) operation->op = OP_integer_base_power;
    if (operation->kind == BOOL) operation->kind = WEAK_BOOL;
    return true;
}

// The language's own functions give these operands of the right kinds.
static bool type_draw(Operation *operation) {
    const DType last = operation->op == OP_random_poisson ? F64 : U64;
    for (int k = 0; k < operation->count; k++)
        operation->uses[k] = use_as(operation->kinds[k], k ? last : U64);
    operation->kind = last;
    return true;
}

static bool type_normal_draw(Operation *operation) {
    const DType bits = operation->kinds[0];
    operation->uses[0] = use_as(bits, bits);
    operation->kind = bits == U32 ? F32 : F64;
    return true;
}

static bool type_operation(Operation *operation) {
    const int first = operation->kinds[0];
    if (operation->manner == MANNER_MATH) return type_math(operation);
    if (op_is_comparison(operation->op)) return type_comparison(operation);
    if (operation->op == OP_random_poisson || operation->op == OP_random_up_to)
        return type_draw(operation);
    if (operation->op == OP_random_normal) return type_normal_draw(operation);
    if (operation->op == OP_clip) return type_clip(operation);
    if (operation->op == OP_round) return type_round(operation);
    if (operation->op == OP_from_parts) return type_complex(operation);
    if (operation->op == OP_rint && operation->manner == MANNER_PYTHON &&
        (kind_is_integer(first) || first == WEAK_BOOL))
        return keep_integer(operation);
    return type_ordinary(operation);
}

// NumPy's types refuse a Python number that they cannot hold, but int(x) is a plain cast of a
// float.
bool infer_cast(int from, DType dtype, UseType *use) {
    if (from == WEAK_COMPLEX && dtype != BOOL && !dtype_is_complex(dtype))
        return FAIL(PyExc_TypeError, "a complex number is not real: write real(z) or abs(z)");
    *use = use_as(from, dtype);
    if (from == WEAK_FLOAT && dtype_is_integer(dtype) && dtype != I64) use->rule = RULE_FIT;
    return warn_if_discarding(kind_dtype(from), dtype);
}

static bool type_cast(Operation *cast, int kind) {
    const int from = cast->kinds[0];
    if (kind == KIND_WORKING) kind = from == F16 ? F32 : from;
    else if (kind == KIND_SUMMED) kind = reducer_default_dtype(REDUCER_add, kind_dtype(from));
    cast->kind = kind;
    if (!infer_cast(from, kind_dtype(kind), cast->uses)) return false;
    if (kind == WEAK_INT) cast->uses[0].rule = RULE_FIT;
    return true;
}

// The host has only Python's operators and NumPy's ufuncs, and the latter would let an int wrap.
static bool host_can_compute(const Instruction *instruction, int kind) {
    if (instruction->opcode == IR_CAST) return true;
    if (kind == WEAK_INT && (instruction->op == OP_gcd || instruction->op == OP_lcm)) return false;
    return op_has(instruction->op, OP_IN_NUMPY);
}

bool infer_operation(Types *types, int index) {
    const Instruction *instruction = &types->code->instructions[index];
    Operation operation = {.op = instruction->op,
                           .manner = instruction->manner,
                           .count = instruction->use_count,
                           .all_weak = true,
                           .uses = &types->uses[instruction->first_use]};
    Stage stage = STAGE_CONSTANT;
    for (int k = 0; k < operation.count; k++) {
        const ValueType *operand = types_of_use(types, instruction->first_use + k);
        operation.kinds[k] = operand->kind;
        operation.stages[k] = operand->stage;
        operation.all_weak &= kind_is_weak(operand->kind);
        if (operand->stage > stage) stage = operand->stage;
    }
    const bool is_cast = instruction->opcode == IR_CAST;
    if (!(is_cast ? type_cast(&operation, instruction->kind) : type_operation(&operation)))
        return false;
    const bool stays_in_kernel =
        stage == STAGE_UNIFORM && !types->hoists && !is_cast && !op_is_comparison(instruction->op);
    if (stays_in_kernel || !host_can_compute(instruction, operation.kind)) stage = STAGE_VARYING;
    types->values[index] = (ValueType){operation.kind, stage, operation.op};
    return true;
}
