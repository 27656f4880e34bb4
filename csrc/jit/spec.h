// The kernel IR: everything that decides a kernel's source, and nothing else. Its bytes are the
// cache's key, so unused fields are zero.
//
// A program is a list of instructions in static single assignment form. Values are numbered:
// operands from 0, then scalars, then the results of instructions.
#ifndef PYGPURED_SPEC_H
#define PYGPURED_SPEC_H

#include "core/ops.h"
#include "core/reducers.h"
#include "jit/routine.h"

enum {
    MAX_OPERANDS = 56, // inputs and outputs
    MAX_INSTRUCTIONS = 128,
    MAX_FOLDS = 8,
    MAX_CALLS = 32,
    MAX_CALL_ARGUMENTS = 255, // of all a program's calls together
};

enum {
    FIRST_SCALAR = MAX_OPERANDS,
    FIRST_RESULT = FIRST_SCALAR + MAX_SCALARS,
    VALUE_COUNT = FIRST_RESULT + MAX_INSTRUCTIONS,
    NO_VALUE = 255,
};

typedef enum __attribute__((packed)) {
    INSTRUCTION_STEP,   // an element-wise operation
    INSTRUCTION_CALL,   // of routine number `which`
    INSTRUCTION_FIELD,  // result number `which` - 1 of a call, or for 0, its only one
    INSTRUCTION_ITEM,   // inside a short fold, the current item of an input, given its stride
    INSTRUCTION_SPREAD, // gives each element its segment's item of an input

    // These run fold number `which`. Their operands are the term, its index and the degrees of
    // freedom; the last two may be NO_VALUE.
    INSTRUCTION_SHORT,       // `length` terms within one element, which the kernel unrolls
    INSTRUCTION_REDUCE,      // a row or a segment
    INSTRUCTION_SCAN,        // the running totals of a row
    INSTRUCTION_FOLD_SPREAD, // gives each element the total of its segment
} InstructionKind;

typedef struct {
    InstructionKind kind;
    uint8_t which, length;
    bool varies;   // along a row. Otherwise a kernel can compute it once for the row
    bool in_short; // it differs between the terms of the next short fold
    Step step;     // any kind has a result and operands. Unused operands are NO_VALUE
} Instruction;

static inline bool instruction_folds(const Instruction *instruction) {
    return instruction->kind >= INSTRUCTION_SHORT;
}

typedef struct __attribute__((packed)) {
    u64 serial;
    uint8_t first, arity; // its part of Spec.arguments
} Call;

// The constants in here are those of kernels/args.h.
typedef struct {
    DType dtype;
    uint8_t role, major_walk, minor_walk, access;
    bool varies;   // along a row
    bool streams;  // no axis repeats its elements, so they come from memory and not from a cache
    uint8_t value; // what an output stores, unless the family writes it by itself
} OperandSpec;

// The bytes that are read for each element.
static inline int operand_read_size(const OperandSpec *operand) {
    const bool reads = operand->role == ROLE_PLAIN || operand->role == ROLE_CROSSWISE;
    return reads ? dtype_size(operand->dtype) : 0;
}

// Each is a file in kernels/families.
typedef enum __attribute__((packed)) {
    FAMILY_MAP,
    FAMILY_EACH,
    FAMILY_TRANSPOSE,
    FAMILY_ROWS,
    FAMILY_PASSES,
    FAMILY_REDUCE,
    FAMILY_SCAN,
    FAMILY_PARTITION,
    FAMILY_SEGMENTS,
    FAMILY_RAGGED,
    FAMILY_SCATTER,
    FAMILY_SUMS,
    FAMILY_WINDOWS,
    FAMILY_MERGE,
    FAMILY_BITONIC,
    FAMILY_DIGITS,
    FAMILY_RADIX,
    FAMILY_RANKS,
    FAMILY_SIEVE,
} Family;

// What the planner chooses. source.c says what each field means, and which families use it.
typedef struct {
    uint16_t threads, resident, pack, batch, spread, lanes, inside, levels, gather, run, runs;
    uint16_t columns, deep, split, has_edge, partial, spreads, ragged, selects, prefetches, bins;
    uint16_t cached, gap, descends, carries, holds;
    uint16_t major_rank, minor_rank;
    uint16_t shared_kib; // needed only where a block may take more than MAX_STATIC_SHARED
    Family family;
    bool calls_costly;
    DType index, cell, offset, unused;
} Geometry;

typedef struct {
    Geometry geometry;
    uint8_t operand_count, scalar_count, instruction_count, fold_count, call_count, argument_count;
    OperandSpec operands[MAX_OPERANDS]; // the first is an output
    DType scalars[MAX_SCALARS];
    Instruction instructions[MAX_INSTRUCTIONS];
    Fold folds[MAX_FOLDS];
    Call calls[MAX_CALLS];
    uint8_t arguments[MAX_CALL_ARGUMENTS];
} Spec;

static inline const Instruction *spec_instruction(const Spec *spec, int value) {
    return value >= FIRST_RESULT ? &spec->instructions[value - FIRST_RESULT] : NULL;
}

static inline DType spec_dtype(const Spec *spec, int value) {
    if (value >= FIRST_RESULT) return spec_instruction(spec, value)->step.result;
    return value >= FIRST_SCALAR ? spec->scalars[value - FIRST_SCALAR]
                                 : spec->operands[value].dtype;
}

static inline bool spec_varies(const Spec *spec, int value) {
    if (value >= FIRST_RESULT) return spec_instruction(spec, value)->varies;
    return value < FIRST_SCALAR && spec->operands[value].varies;
}

// Sets *values to those that an instruction reads, some of which may be NO_VALUE, and counts them.
static inline int spec_operands(const Spec *spec, const Instruction *instruction,
                                const uint8_t **values) {
    if (instruction->kind != INSTRUCTION_CALL) {
        *values = instruction->step.operands;
        return MAX_ARITY;
    }
    const Call *call = &spec->calls[instruction->which];
    *values = spec->arguments + call->first;
    return call->arity;
}

// Whether the family runs a program in stages, each of which may use the totals of earlier ones.
static inline bool spec_has_stages(const Spec *spec) {
    return spec->geometry.family == FAMILY_ROWS || spec->geometry.family == FAMILY_PASSES;
}

bool spec_scans(const Spec *spec);

// Whether an output varies along a row.
bool spec_writes_elements(const Spec *spec);

// The bytes of the widest state among the folds that a kernel shares between threads.
int spec_state_size(const Spec *spec);

// The parts that are in use, as bytes.
PyObject *spec_key(const Spec *spec);

#endif
