// Appends operands and instructions to the program that is being lowered.
#include "engine/lowering.h"

enum {
    FUSED_INPUTS = 16,   // only a routine, which cannot be cut, may have more
    FUSED_WEIGHT = 2048, // of the routines in one program
};

// Where a program has two kinds of axes, only an operand of the elements can be a large one.
static void describe(const Program *program, const Place *place, OperandSpec *operand) {
    const u64 still = place_still_axes(program, place) & ~(1ULL << program->ndim);
    const bool has_segments = program->kind == PROGRAM_SEGMENTS || program->kind == PROGRAM_RAGGED;
    operand->streams = !(has_segments ? still & program->folded : still);
    for (int axis = 0; axis < program->ndim; axis++)
        operand->varies |= program->folded >> axis & 1 && place->strides[axis];
}

static int add_operand(Lowering *lowering, Buffer *buffer, OperandSpec spec, const Place *place) {
    Program *program = &lowering->program;
    const int k = program->spec.operand_count;
    if (!program_has_room(program, k + 1, program->spec.scalar_count)) return FULL;
    program->spec.operand_count++;
    describe(program, place, &spec);
    program->spec.operands[k] = spec;
    lowering->origins[k] = (Origin){buffer, place->offset};
    lowering->needs_total[k] = false;
    // Until a buffer has memory, only the alignment of its address matters.
    const uintptr_t base = buffer ? (uintptr_t)buffer->data : 0;
    program->operands[k].data = (char *)(base + place->offset * dtype_size(spec.dtype));
    program->operands[k].is_written = spec.role == ROLE_OUTPUT;
    memcpy(program->operands[k].strides, place->strides, program->ndim * sizeof(i64));
    return k;
}

int instructions_add_output(Lowering *lowering, Buffer *buffer, DType dtype, const Place *place,
                            int value) {
    const OperandSpec spec = {.dtype = dtype, .role = ROLE_OUTPUT, .value = value};
    return add_operand(lowering, buffer, spec, place);
}

static int find_or_add_input(Lowering *lowering, Buffer *buffer, DType dtype, const Place *place,
                             int role) {
    const Program *program = &lowering->program;
    for (int k = 0; k < program->spec.operand_count; k++) {
        const OperandSpec *known = &program->spec.operands[k];
        if (lowering->origins[k].buffer != buffer || lowering->origins[k].offset != place->offset ||
            known->dtype != dtype || known->role != role ||
            memcmp(program->operands[k].strides, place->strides, program->ndim * sizeof(i64)) != 0)
            continue;
        lowering->shares += k < lowering->first_operand && known->streams && role != ROLE_COUNTER;
        return k;
    }
    if (lowering->input_count >= (lowering->in_routine ? MAX_INPUTS : FUSED_INPUTS)) return FULL;
    lowering->input_count++;
    return add_operand(lowering, buffer, (OperandSpec){.dtype = dtype, .role = role}, place);
}

// An input that moves along a short fold is passed as a table, from its first item.
int instructions_add_input(Lowering *lowering, Buffer *buffer, DType dtype, const Place *place,
                           bool whole) {
    const i64 stride = place->strides[lowering->program.ndim];
    const int role = buffer == &counter ? ROLE_COUNTER : whole || stride ? ROLE_TABLE : ROLE_PLAIN;
    int operands[] = {find_or_add_input(lowering, buffer, dtype, place, role), NO_VALUE};
    if (operands[0] == FULL || !stride) return operands[0];
    lowering->program.reads_tables |= role == ROLE_TABLE;
    if (stride != 1)
        operands[1] = instructions_add_scalar(lowering, &(Scalar){.integer = stride, .dtype = I64});
    if (operands[1] == FULL) return FULL;
    return instructions_add(lowering, INSTRUCTION_ITEM, 0, dtype, operands, 2);
}

int instructions_add_scalar(Lowering *lowering, const Scalar *scalar) {
    Program *program = &lowering->program;
    Spec *spec = &program->spec;
    if (!program_has_room(program, spec->operand_count, spec->scalar_count + 1)) return FULL;
    program->scalars[spec->scalar_count] = *scalar;
    spec->scalars[spec->scalar_count] = scalar->dtype;
    lowering->needs_total[FIRST_SCALAR + spec->scalar_count] = false;
    return FIRST_SCALAR + spec->scalar_count++;
}

// An instruction takes its flags from its operands, unless its kind decides them.
static int append(Lowering *lowering, Instruction instruction) {
    Spec *spec = &lowering->program.spec;
    if (spec->instruction_count == MAX_INSTRUCTIONS) return FULL;
    const InstructionKind kind = instruction.kind;
    bool needs_total = kind == INSTRUCTION_REDUCE;
    const uint8_t *operands = NULL;
    const int count = spec_operands(spec, &instruction, &operands);
    const bool is_plain_map = lowering->program.kind == PROGRAM_MAP && !lowering->in_short;
    for (int k = 0; k < count && !is_plain_map; k++) {
        if (operands[k] == NO_VALUE) continue;
        const Instruction *source = spec_instruction(spec, operands[k]);
        instruction.varies |= spec_varies(spec, operands[k]);
        instruction.in_short |= source && source->in_short;
        needs_total |= lowering->needs_total[operands[k]];
    }
    if (kind == INSTRUCTION_ITEM || kind == INSTRUCTION_SHORT)
        instruction.in_short = kind == INSTRUCTION_ITEM;
    if (kind == INSTRUCTION_SPREAD || kind > INSTRUCTION_SHORT)
        instruction.varies = kind != INSTRUCTION_REDUCE;

    const int value = FIRST_RESULT + spec->instruction_count;
    lowering->needs_total[value] = needs_total;
    spec->instructions[spec->instruction_count++] = instruction;
    return value;
}

static Instruction make(InstructionKind kind, int which, DType result, const int *operands,
                        int count) {
    Instruction instruction = {.kind = kind, .which = which, .step.result = result};
    for (int k = 0; k < MAX_ARITY; k++)
        instruction.step.operands[k] = k < count ? operands[k] : NO_VALUE;
    return instruction;
}

int instructions_add(Lowering *lowering, InstructionKind kind, int which, DType result,
                     const int *operands, int count) {
    return append(lowering, make(kind, which, result, operands, count));
}

// Work inside a short fold is done for each of its terms.
static void add_weight(Lowering *lowering, int weight) {
    Program *program = &lowering->program;
    program->weight += weight * (int)program->shape[program->ndim];
}

int instructions_add_step(Lowering *lowering, const Step *step) {
    if (step->op == OP_positive && step->types[0] == step->result &&
        spec_dtype(&lowering->program.spec, step->operands[0]) == step->result)
        return step->operands[0];
    add_weight(lowering, OPS[step->op].weight);
    return append(lowering, (Instruction){.kind = INSTRUCTION_STEP, .step = *step});
}

int instructions_add_routine(Lowering *lowering, const Node *node, int arity) {
    Program *program = &lowering->program;
    Spec *spec = &program->spec;
    const Routine *routine = routine_of(node->work.routine);
    const int number = spec->call_count;
    if (number == MAX_CALLS || spec->argument_count + arity > MAX_CALL_ARGUMENTS ||
        (number && program->weight + routine->weight > FUSED_WEIGHT))
        return FULL;
    spec->calls[spec->call_count++] = (Call){routine->serial, spec->argument_count, arity};
    spec->argument_count += arity;
    program->routines[number] = routine;
    program->loops |= routine->loops;
    add_weight(lowering, routine->weight);
    return number;
}

int instructions_add_call(Lowering *lowering, const Node *node, const uint8_t *arguments) {
    Program *program = &lowering->program;
    const int number = instructions_add_routine(lowering, node, node->work.arity);
    if (number == FULL) return FULL;
    memcpy(program->spec.arguments + program->spec.calls[number].first, arguments,
           node->work.arity);
    EACH_EDGE (edge, node) program->reads_tables |= edge->buffer && edge->whole;
    return instructions_add(lowering, INSTRUCTION_CALL, number, BOOL, NULL, 0);
}

int instructions_add_fold(Lowering *lowering, InstructionKind kind, const Fold *fold,
                          const int *operands, int length) {
    Spec *spec = &lowering->program.spec;
    if (spec->fold_count == MAX_FOLDS) return FULL;
    Instruction instruction = make(kind, spec->fold_count, fold->result, operands, MAX_ARITY);
    instruction.length = length;
    spec->folds[spec->fold_count++] = *fold;
    add_weight(lowering, REDUCER_TABLE[fold->reducer].weight);
    return append(lowering, instruction);
}
