// Types: the kind of every value of lowered code, and the dtype in which every use takes it.
// They depend on the signatures of the parameters, and never on their values.
#ifndef PYGPURED_LANG_INFER_H
#define PYGPURED_LANG_INFER_H

#include "core/typing.h"
#include "lang/ir.h"

// When a value is known. The host computes the first two.
typedef enum __attribute__((packed)) {
    STAGE_CONSTANT, // with the code
    STAGE_UNIFORM,  // at the call, and is the same for every element
    STAGE_VARYING,  // in the kernel
} Stage;

// All that is compiled in about one parameter. Signatures are compared as bytes.
typedef struct {
    uint8_t kind;
    Stage stage;
    // Only a table has the rest.
    uint8_t ndim;
    uint8_t width;    // of its rows, where they are short and follow each other; else 0
    bool unit_stride; // along its last axis
    bool is_long;     // an index or an offset can reach 2^31
    bool is_reversed; // some stride is negative
} Signature;

// A table's extent or stride along an axis, where its signature gives that; or else 0.
static inline int signature_extent(const Signature *table, int axis) {
    return axis == table->ndim - 1 ? table->width : 0;
}
static inline int signature_stride(const Signature *table, int axis) {
    if (axis == table->ndim - 1) return table->unit_stride;
    return axis == table->ndim - 2 ? table->width : 0;
}

// What a use does with an integer that its dtype cannot hold, or that it cannot take.
typedef enum __attribute__((packed)) {
    RULE_WRAP, // as a cast between NumPy's types does
    RULE_FIT,  // it is an OverflowError. A float must fit once its fraction is dropped
    RULE_CLAMP,
    RULE_LOWER_BOUND, // of clip: it is clamped if it is too low, and must fit otherwise
    RULE_UPPER_BOUND,
    RULE_COUNT,     // an exponent or a shift, which must fit and may not be negative
    RULE_STEP,      // of a range, which must fit and may not be zero
    RULE_SUBSCRIPT, // it is clamped, and must then lie within its axis
} Rule;

static inline bool rule_clamps_low(Rule rule) {
    return rule == RULE_CLAMP || rule == RULE_SUBSCRIPT || rule == RULE_LOWER_BOUND;
}
static inline bool rule_clamps_high(Rule rule) {
    return rule == RULE_CLAMP || rule == RULE_SUBSCRIPT || rule == RULE_UPPER_BOUND;
}

typedef struct {
    uint8_t kind;
    Stage stage;
    Op op; // the kernel's function for an operation or a cast
} ValueType;

typedef struct {
    DType dtype;
    Rule rule;
} UseType;

typedef struct {
    const Code *code;
    const Signature *signatures; // for each parameter
    ValueType *values;           // for each instruction
    UseType *uses;
    bool hoists; // operations on uniform values are uniform too, and are passed to the kernel
} Types;

// Fills in `values` and `uses`, or raises the error that Python would for these types.
bool infer_types(Types *types);

// For infer.c: types an OPERATION or a CAST, and its uses.
bool infer_operation(Types *types, int index);

// The same for an instruction on a table or a local array.
bool infer_access(Types *types, int index);

// How a cast from this kind takes its value. It raises where Python would for the kind alone.
bool infer_cast(int from, DType dtype, UseType *use);

static inline const ValueType *types_of_use(const Types *types, int use) {
    return &types->values[types->code->uses[use].value];
}

static inline bool types_compares_integers(const Types *types, const Instruction *instruction) {
    const UseType *sides = &types->uses[instruction->first_use];
    return op_is_comparison(instruction->op) && !dtype_is_inexact(sides[0].dtype) &&
           !dtype_is_inexact(sides[1].dtype);
}

static inline bool kind_is_weak(int kind) { return kind >= WEAK_INT; }
static inline bool kind_is_integer(int kind) { return dtype_is_integer(kind_dtype(kind)); }
static inline bool kind_is_inexact(int kind) { return dtype_is_inexact(kind_dtype(kind)); }

// Whether a parameter is a table of floats that the code adds into.
static inline bool types_sums_floats(const Types *types, int parameter) {
    const Parameter *table = &types->code->parameters[parameter];
    return table->is_updated && table->update == OP_add &&
           kind_is_inexact(types->signatures[parameter].kind);
}

// A Python int must fit an integer that it meets. Anything else is cast.
static inline UseType use_as(int kind, DType dtype) {
    return (UseType){dtype, kind == WEAK_INT && dtype_is_integer(dtype) ? RULE_FIT : RULE_WRAP};
}

// An integer of any kind, where Python wants an int.
static inline UseType use_as_int(int kind) {
    return (UseType){I64, kind == WEAK_INT || kind == U64 ? RULE_FIT : RULE_WRAP};
}

#define KIND_BIT(kind) (1U << (kind))

// np.result_type of a set of kinds, of which one at least is a dtype.
bool infer_result_type(unsigned kinds, DType *dtype);

// Raises a TypeError unless the kind is an integer's. `what` is what must be one.
bool infer_check_integer(int kind, const char *what);

#endif
