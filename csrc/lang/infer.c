// One pass in order types everything but the PHIs of a loop. Those gather the kinds that each turn
// brings back, and the loop is typed again until they gather no more. An inner loop settles before
// the code after it is typed, so that a Python number which is about to become float32 does not
// leave a float64 behind.
#include "lang/infer.h"

#include "core/number.h"

// What has met at a PHI.
typedef struct {
    unsigned kinds;    // a bit for each
    Interval literals; // holds its Python ints, if they are all literals. Otherwise it is ANY
} Met;

typedef struct {
    Types *types;
    const Code *code;
    Met *met; // for each instruction
} Inference;

bool infer_check_integer(int kind, const char *what) {
    return kind_is_integer(kind) ||
           FAIL(PyExc_TypeError, "%s must be an integer, not %S: write int(...)", what,
                dtype_descr(kind_dtype(kind)));
}

static Interval literals_of(const Inference *inference, int value) {
    const Instruction *instruction = &inference->code->instructions[value];
    if (instruction->opcode == IR_CONSTANT) return number_bounds(instruction->number);
    return instruction->opcode == IR_PHI ? inference->met[value].literals : INTERVAL_ANY;
}

static int widest_weak(unsigned kinds) {
    if (kinds & KIND_BIT(WEAK_COMPLEX)) return WEAK_COMPLEX;
    if (kinds & KIND_BIT(WEAK_FLOAT)) return WEAK_FLOAT;
    return kinds & KIND_BIT(WEAK_INT) ? WEAK_INT : WEAK_BOOL;
}

bool infer_result_type(unsigned kinds, DType *dtype) {
    *dtype = BOOL;
    for (int other = DTYPE_COUNT - 1; other > BOOL; other--) // floats first, as NumPy takes them
        if (kinds & KIND_BIT(other)) *dtype = promote(*dtype, other);
    Step step;
    if (!type_step(OP_add, (int[]){*dtype, widest_weak(kinds)}, NULL, &step)) return false;
    *dtype = step.result;
    return true;
}

// The kind of a PHI, by the table in docs/expressions.md.
static bool promote_met(const Met *met, bool is_sum, uint8_t *kind) {
    const int weak = widest_weak(met->kinds);
    if (!(met->kinds & (KIND_BIT(DTYPE_COUNT) - 1))) {
        *kind = weak;
        return true;
    }
    DType dtype = BOOL;
    if (!infer_result_type(met->kinds, &dtype)) return false;
    const bool has_floats =
        kind_is_inexact(weak) || met->kinds & (KIND_BIT(DTYPE_COUNT) - KIND_BIT(F16));
    if (dtype_is_inexact(dtype) && !has_floats)
        return FAIL(PyExc_TypeError, "uint64 meets a signed integer here, and no integer holds "
                                     "both: cast one of them, with np.uint64(...) or int(...)");
    const bool is_narrow = weak == WEAK_INT && dtype_is_integer(dtype) && dtype != U64;
    const bool holds_ints = !is_sum && interval_within(met->literals, interval_of_dtype(dtype));
    *kind = is_narrow && !holds_ints ? I64 : dtype;
    return true;
}

// Gathers what the jumps before `end` bring to a PHI, and says whether any of that is new.
static bool gather_phi(Inference *inference, int phi, int end) {
    const Code *code = inference->code;
    const int target = code->instructions[phi].link;
    Met *met = &inference->met[phi];
    const Met before = *met;
    if (!before.kinds || code->instructions[target].opcode == IR_JOIN)
        *met = (Met){.literals = INTERVAL_EMPTY};
    EACH_JUMP(jump, code, target) {
        if (jump > end) continue;
        const int value = code->uses[ir_incoming(code, jump, phi)].value;
        const int kind = inference->types->values[value].kind;
        met->kinds |= KIND_BIT(kind);
        if (kind == WEAK_INT)
            met->literals = interval_hull(met->literals, literals_of(inference, value));
    }
    return met->kinds != before.kinds || !interval_within(met->literals, before.literals);
}

// Types a PHI by what it has gathered, and the uses that feed it.
static bool type_phi(Inference *inference, int phi) {
    const Code *code = inference->code;
    const Instruction *instruction = &code->instructions[phi];
    Types *types = inference->types;
    ValueType *type = &types->values[phi];
    if (!promote_met(&inference->met[phi], instruction->change == CHANGE_SUM, &type->kind))
        return ir_locate_error(instruction->location);
    EACH_JUMP(jump, code, instruction->link) {
        const int use = ir_incoming(code, jump, phi);
        types->uses[use] = use_as(types_of_use(types, use)->kind, kind_dtype(type->kind));
    }
    return true;
}

static bool infer_range(Types *types, const Instruction *loop) {
    for (int use = loop->first_use; use < loop->first_use + loop->use_count; use++) {
        const int kind = types_of_use(types, use)->kind;
        if (kind != WEAK_BOOL && !infer_check_integer(kind, "a bound of range()")) return false;
        types->uses[use] = use_as_int(kind);
    }
    if (loop->use_count) types->uses[loop->first_use + 2].rule = RULE_STEP;
    return true;
}

static bool infer_instruction(Types *types, int index) {
    const Instruction *instruction = &types->code->instructions[index];
    ValueType *type = &types->values[index];
    int kind = 0;
    switch (instruction->opcode) {
    case IR_CONSTANT:
        if (!number_kind(instruction->number, &kind)) return false;
        *type = (ValueType){.kind = kind, .stage = STAGE_CONSTANT};
        return true;
    case IR_PARAMETER:
        type->kind = types->signatures[instruction->parameter].kind;
        type->stage = types->signatures[instruction->parameter].stage;
        return true;
    case IR_OPERATION:
    case IR_CAST: return infer_operation(types, index);
    case IR_EXTENT:
    case IR_READ:
    case IR_ARRAY:
    case IR_LOAD:
    case IR_SUBSCRIPT:
    case IR_STORE:
    case IR_UPDATE:
    case IR_OUTPUT: return infer_access(types, index);
    case IR_DRAW: type->kind = instruction->axis == DRAW_WORD ? U32 : U64; return true;
    case IR_COUNTER: type->kind = WEAK_INT; return true;
    case IR_REQUIRE:
    case IR_IF: types->uses[instruction->first_use] = (UseType){BOOL, RULE_WRAP}; return true;
    case IR_LOOP: return infer_range(types, instruction);
    case IR_RESULT:
        for (int k = 0; k < instruction->use_count; k++) {
            kind = types_of_use(types, instruction->first_use + k)->kind;
            types->uses[instruction->first_use + k] = use_as(kind, kind_dtype(kind));
        }
        return true;
    default: return true;
    }
}

// One PHI of a loop may feed another, so all of them gather before any changes its type.
static bool infer_phis(Inference *inference, int target, int end, bool *changed) {
    EACH_PHI(phi, inference->code, target) *changed |= gather_phi(inference, phi, end);
    EACH_PHI(phi, inference->code, target)
    if (!type_phi(inference, phi)) return false;
    return true;
}

static bool infer_span(Inference *inference, int start, int end);

static bool infer_loop(Inference *inference, int loop) {
    const int end = inference->code->instructions[loop].link;
    bool changed = true;
    if (!infer_phis(inference, loop, loop, &changed)) return false;
    do {
        changed = false;
        if (!infer_span(inference, loop + 1, end) || !infer_phis(inference, loop, end, &changed))
            return false;
    } while (changed);
    return true;
}

static bool infer_span(Inference *inference, int start, int end) {
    for (int index = start; index < end; index++) {
        const Instruction *instruction = &inference->code->instructions[index];
        bool changed = false;
        if (!infer_instruction(inference->types, index))
            return ir_locate_error(instruction->location);
        if (instruction->opcode == IR_JOIN && !infer_phis(inference, index, index, &changed))
            return false;
        if (instruction->opcode != IR_LOOP) continue;
        if (!infer_loop(inference, index)) return false;
        index = instruction->link;
    }
    return true;
}

// The use of a value, if its only one is reached whenever the value is; or else NONE.
static int certain_use(const Code *code, int value) {
    if (code->instructions[value].readers != 1) return NONE;
    for (const Instruction *next = &code->instructions[value + 1];; next++) {
        for (int k = 0; k < next->use_count; k++)
            if (ir_operand(code, next, k) == value && code->uses[next->first_use + k].is_live)
                return next->first_use + k;
        if (!ir_gives_value(next)) return NONE;
    }
}

// A choice of Python ints that goes straight to a uint64 is made in uint64, so that both sides may
// be as large as that allows: `crc ^ (POLYNOMIAL if crc & 1 else 0)`.
static void widen_choices(Types *types) {
    const Code *code = types->code;
    for (int phi = code->count - 1; phi >= 0; phi--) {
        const Instruction *instruction = &code->instructions[phi];
        if (instruction->opcode != IR_PHI || types->values[phi].kind != WEAK_INT ||
            code->instructions[instruction->link].opcode != IR_JOIN)
            continue;
        const int use = certain_use(code, phi);
        if (use == NONE || types->uses[use].dtype != U64 || types->uses[use].rule != RULE_FIT)
            continue;
        types->values[phi].kind = U64;
        EACH_JUMP(jump, code, instruction->link)
        types->uses[ir_incoming(code, jump, phi)] = (UseType){U64, RULE_FIT};
    }
}

bool infer_types(Types *types) {
    const Code *code = types->code;
    PY_FREED Met *met = PyMem_Calloc(code->count, sizeof *met);
    if (!met) return PyErr_NoMemory();
    for (int index = 0; index < code->count; index++)
        types->values[index] = (ValueType){.stage = STAGE_VARYING};
    if (!infer_span(&(Inference){types, code, met}, 0, code->count)) return false;
    widen_choices(types);
    return true;
}
