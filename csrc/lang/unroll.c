#include "lang/unroll.h"

#include "lang/storage.h"

// A thread has 255 registers of four bytes, and compiles grow with the weight of unrolled code.
enum { MOST_HELD_BYTES = 768, MOST_WEIGHT = 6000 };

typedef struct {
    bool is_settled; // a value that is a constant once its loop is unrolled
    bool is_loose;   // an array that would stay in memory all the same
    int loop;        // whose counter a settled value comes from, or NONE
} Note;

static bool is_constant(const Call *call, int use) {
    return types_of_use(call->types, use)->stage == STAGE_CONSTANT;
}

// The weight of all turns of an innermost loop over a constant range. Any other has too much.
static Wide unrolled_weight(const Call *call, int header) {
    const Instruction *loop = &call->code->instructions[header];
    const int first = loop->first_use;
    if (!loop->use_count || call_polls_in(call, header)) return WIDE_LIMIT;
    for (int use = first; use < first + loop->use_count; use++)
        if (!is_constant(call, use) || !call->host.passed[use].is_valid) return WIDE_LIMIT;
    Wide weight = 0;
    for (int index = header + 1; index < loop->link; index++) {
        if (call->code->instructions[index].opcode == IR_LOOP) return WIDE_LIMIT;
        weight += call_weight_of(call, index);
    }
    const Passed *range = &call->host.passed[first];
    const Wide span = (Wide)range[1].scalar.integer - range[0].scalar.integer;
    return wide_greatest(span / range[2].scalar.integer, 1) * (weight + 1);
}

static void note_arithmetic(const Call *call, Note *notes, int index) {
    const Instruction *instruction = &call->code->instructions[index];
    notes[index].is_settled = true;
    for (int k = 0; k < instruction->use_count; k++) {
        const Note *operand = &notes[ir_operand(call->code, instruction, k)];
        notes[index].is_settled &= operand->is_settled;
        if (operand->loop != NONE) notes[index].loop = operand->loop;
    }
}

static bool is_access(const Instruction *instruction) {
    return instruction->opcode == IR_LOAD || instruction->opcode == IR_STORE;
}

static void take_notes(const Call *call, Note *notes) {
    const Code *code = call->code;
    for (int index = 0; index < code->count; index++)
        notes[index] = (Note){call->types->values[index].stage == STAGE_CONSTANT,
                              code->instructions[index].opcode != IR_ARRAY, NONE};
    for (int index = 0; index < code->count; index++) {
        const Instruction *instruction = &code->instructions[index];
        const Opcode opcode = instruction->opcode;
        if (opcode == IR_COUNTER) {
            notes[index].is_settled = unrolled_weight(call, instruction->link) <= MOST_WEIGHT;
            notes[index].loop = instruction->link;
        } else if (opcode == IR_OPERATION || opcode == IR_CAST || opcode == IR_SUBSCRIPT) {
            note_arithmetic(call, notes, index);
        } else if (is_access(instruction)) {
            notes[ir_operand(code, instruction, 0)].is_loose |=
                !notes[ir_operand(code, instruction, 1)].is_settled;
        } else if (opcode == IR_JUMP) {
            for (int use = instruction->first_use;
                 use < instruction->first_use + instruction->use_count; use++)
                if (code->uses[use].is_live) notes[code->uses[use].value].is_loose = true;
        }
    }
}

static bool is_held(const Call *call, const Note *notes, int array) {
    return !notes[array].is_loose && storage_copies(call->code, array);
}

bool unroll_choose(const Call *call, Unrolling *unrolling) {
    const Code *code = call->code;
    PY_FREED Note *notes = PyMem_Malloc(code->count * sizeof *notes);
    *unrolling = (Unrolling){.is_unrolled = PyMem_Calloc(code->count, sizeof(bool))};
    if (!notes || !unrolling->is_unrolled) return PyErr_NoMemory();
    if (call->typed->workspace_bytes) return true;
    take_notes(call, notes);

    Wide bytes = 0, weight = 0;
    bool holds_long_array = false;
    for (int index = 0; index < code->count; index++) {
        const Instruction *instruction = &code->instructions[index];
        if (is_held(call, notes, index)) {
            bytes += storage_bytes(call->types, index);
            holds_long_array |= instruction->size > SHORT_ARRAY;
        }
        if (!is_access(instruction) || !is_held(call, notes, ir_operand(code, instruction, 0)))
            continue;
        const int loop = notes[ir_operand(code, instruction, 1)].loop;
        if (loop == NONE || unrolling->is_unrolled[loop]) continue;
        unrolling->is_unrolled[loop] = true;
        weight += unrolled_weight(call, loop);
    }
    if (bytes <= MOST_HELD_BYTES && weight <= MOST_WEIGHT)
        unrolling->holds_long_array = holds_long_array;
    else memset(unrolling->is_unrolled, 0, code->count * sizeof(bool));
    return true;
}
