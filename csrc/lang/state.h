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

// One argument of a routine. Those for further results and for failures follow all of these.
typedef struct {
    enum { SLOT_ELEMENT, SLOT_SCALAR, SLOT_TABLE, SLOT_ORIGIN, SLOT_STRIDE, SLOT_EXTENT } role;
    int index; // of the parameter; for a scalar, of its first use
    int axis;
} Slot;

struct Typed {
    Types types;
    HostValues constants;
    bool prefers_steps; // where nothing is checked, it becomes steps of the graph
    Slot slots[MAX_ROUTINE_ARITY];
    int slot_count;     // more than there is room for, if it has too many
    PyObject *routines; // a dict from the bytes of a variant to a capsule of a Routine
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
};

// A site is a use, or an instruction's index plus the number of uses.
static inline int site_of_instruction(const Code *code, int index) {
    return code->use_count + index;
}
static inline int site_count(const Code *code) { return code->use_count + code->count; }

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
} Call;

static inline bool call_can_fail(const Call *call) {
    return call->all_marks & (MARK_CHECK | MARK_FAILS);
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
