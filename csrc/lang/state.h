// What the passes share: code that has been typed for one signature, and one call of it.
#ifndef PYGPURED_LANG_STATE_H
#define PYGPURED_LANG_STATE_H

#include "lang/infer.h"
#include "lang/lang.h"

// A value of the host, as one use passes it to the kernel.
typedef struct {
    Scalar scalar; // zero where it is not valid
    bool is_valid;
} Passed;

// What the host has computed.
typedef struct {
    PyObject **numbers; // for each instruction. It is NULL where computing it raised
    Passed *passed;     // for each use
} HostValues;

// What an argument of a routine is.
typedef enum {
    SLOT_SCALAR, // a value from the host
    // Of a parameter.
    SLOT_ELEMENT,
    SLOT_TABLE,
    SLOT_ORIGIN,
    SLOT_STRIDE,
    SLOT_EXTENT,
    SLOT_KEY,
    SLOT_SALT,
    // Of its Gathering.
    SLOT_TOTALS,
    SLOT_COPIES,
    SLOT_COPY_SIZE,
    SLOT_TOPS,
    SLOT_LIMBS,
    SLOT_WIDTH,
    // Of the call.
    SLOT_NUMBER,   // of the element, in C order
    SLOT_POSITION, // of the element, in the results' memory
    SLOT_SIZE,
    SLOT_OUTPUT,
    SLOT_WORKSPACE,
    SLOT_THREADS,
    SLOT_REPORT,
    SLOT_STOP_WORD,
    SLOT_STOP_TICKET,
} SlotRole;

typedef struct {
    SlotRole role;
    int index; // of the parameter or the result; for a scalar, of its first use
    int axis;
} Slot;

struct Typed {
    Types types;
    HostValues constants;
    bool prefers_steps;  // where nothing is checked, it becomes steps of the graph
    bool is_direct;      // it writes memory, so it runs as engine/direct.h describes
    i64 workspace_bytes; // for each thread
    Slot slots[MAX_ROUTINE_ARITY];
    int slot_count;       // more than there is room for, if it has too many
    PyObject *routines;   // a dict from the bytes of a variant to a capsule of a Routine
    PyObject *precedents; // a dict, see precedent.h
    Typed *next;
};

// What this call's values require of a use or an instruction.
enum {
    MARK_CHECK = 1,    // it may fail, which the kernel must test
    MARK_FAILS = 2,    // it failed on the host, so the kernel fails if it gets there
    MARK_CLAMP = 4,    // a use that has to be clamped
    MARK_FROM_END = 8, // a subscript that may be negative
    MARK_FALSE = 16,   // a comparison with a Python int that lies beyond its dtype
    MARK_TRUE = 32,
    MARK_NARROW = 64,               // an operation or a range of int64 whose values all fit int32
    MARK_POLL = 128,                // a loop that watches for a request to stop
    MARK_LONG_TURN = MARK_FROM_END, // such a loop, with inner loops that do not
    MARK_POSITIVE = MARK_CLAMP,     // a `//` or `%` of signed integers, whose divisor is positive
    MARK_NEAR = MARK_FROM_END, // such a `%`, whose dividend is at most one divisor out of range
};

// A site is a use, or an instruction's index plus the number of uses.
static inline int site_of_instruction(const Code *code, int index) {
    return code->use_count + index;
}
static inline int site_count(const Code *code) { return code->use_count + code->count; }

static inline size_t variant_size(const Code *code) {
    return site_count(code) + code->count * sizeof(Op);
}

// The variant is `marks` and then `ops`, which are adjacent. With the types, it decides the kernel.
typedef struct {
    const Code *code;
    const Typed *typed;
    const Types *types;
    const LangOperand *operands;
    HostValues host;
    uint8_t *marks;    // for each site
    Op *ops;           // for each instruction: its function, or a cheaper one for these values
    Interval *results; // the bounds of each
    int all_marks;     // taken together
    i64 size;          // in elements
    const LangMonoid *monoid; // or NULL
    PyObject *routine; // a borrowed capsule, or NULL for a call that becomes steps of the graph
} Call;

static inline void call_place_variant(Call *call, void *memory) {
    call->marks = memory;
    call->ops = (Op *)(call->marks + site_count(call->code));
}

static inline bool call_can_fail(const Call *call) {
    return call->all_marks & (MARK_CHECK | MARK_FAILS);
}

static inline bool call_is_long(const Call *call) { return call->all_marks & MARK_POLL; }
static inline bool call_is_direct(const Call *call) {
    return call->typed->is_direct || call_is_long(call);
}

static inline bool call_polls_in(const Call *call, int loop) {
    return call->marks[site_of_instruction(call->code, loop)] & MARK_POLL;
}

// Roughly, the instructions that the kernel spends on the arithmetic of one of the code's.
static inline int call_weight_of(const Call *call, int index) {
    const Opcode opcode = call->code->instructions[index].opcode;
    if (opcode == IR_DRAW) return OPS[OP_random_long].weight;
    const bool computes =
        opcode == IR_OPERATION && call->types->values[index].stage == STAGE_VARYING;
    return computes ? OPS[call->ops[index]].weight : 0;
}

// The extent that a subscript must lie within.
static inline i64 call_subscript_extent(const Call *call, int use) {
    const Instruction *user = &call->code->instructions[call->code->uses[use].user];
    if (user->opcode == IR_SUBSCRIPT) return user->size;
    return call->operands[user->parameter].view->dims[use - user->first_use].extent;
}

// Whether the host passes this use's value to the kernel.
static inline bool types_is_passed(const Types *types, int use) {
    const Use *given = &types->code->uses[use];
    return given->is_live && types->values[given->value].stage != STAGE_VARYING &&
           types->values[given->user].stage == STAGE_VARYING;
}

// The dtype of the Scalar that it passes (number_to_scalar).
static inline DType types_passed_dtype(const Types *types, int use) {
    const int kind = types_of_use(types, use)->kind;
    if (!kind_is_weak(kind)) return kind;
    return types->uses[use].dtype == F16 ? F64 : types->uses[use].dtype;
}

#endif
