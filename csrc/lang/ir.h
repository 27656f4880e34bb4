// The language's intermediate form: a list of instructions in SSA form, with structured control.
//
// An instruction that gives a value is that value, and is named by its index. Paths meet at a JOIN
// or a LOOP, which is followed by a PHI for each value that differs among them. Each path gets
// there by a JUMP, whose k-th use is its value for the k-th PHI. Control takes three shapes:
//
//     IF ... JUMP ELSE ... JUMP JOIN PHI*       branches, `a if c else b`, `and`, `or`
//     BLOCK ... JOIN PHI*                       left by `return` or `break`
//     JUMP LOOP PHI* COUNTER ... JUMP END       after END, the PHIs keep their last values
//
// A value is used only inside the shape that defines it, as in C, but constants, parameters and
// extents are visible everywhere. The form holds no types: infer.h adds those beside it.
#ifndef PYGPURED_LANG_IR_H
#define PYGPURED_LANG_IR_H

#include "core/interval.h"

// A variable marked PY_FREED is given to PyMem_Free when it leaves scope.
#define PY_FREED __attribute__((cleanup(free_python_memory)))
static inline void free_python_memory(void *variable) { PyMem_Free(*(void **)variable); }

enum { NONE = -1, MAX_RESULTS = 16 };

typedef enum {
    IR_CONSTANT,  // `number`
    IR_PARAMETER, // an element of `parameter`
    IR_EXTENT,    // of `parameter`, along `axis`
    IR_OPERATION, // `op` of its uses, in this `manner`
    IR_CAST,      // its use, as a value of `kind`. Its `op` is OP_positive
    IR_READ,      // the item of `parameter` at the subscripts that it uses
    IR_PHI,
    IR_COUNTER, // the variable of a range
    IR_IF,      // uses the condition
    IR_ELSE,
    IR_BLOCK,
    IR_JOIN,
    IR_LOOP, // uses the start, stop and step of its range
    IR_END,
    IR_JUMP,
    IR_RESULT, // the last instruction, which uses the results
} Opcode;

// Whose operation it is. pygpured/_language/functions.py has the same values.
typedef enum {
    MANNER_NUMPY,  // a ufunc, which always gives a NumPy scalar
    MANNER_PYTHON, // an operator or a built-in: of Python numbers alone, it gives a Python number
    MANNER_MATH,   // a function of the module `math`
} Manner;

// What the turns of a loop do to a value that it carries.
typedef enum {
    CHANGE_ANY,
    CHANGE_SUM,  // they only add to it and subtract from it
    CHANGE_NONE, // it is assigned only on the way out
} Change;

// Where something was written: a Source of pygpured._language, and a node of its syntax tree.
typedef struct {
    PyObject *source, *node;
} Location;

typedef struct {
    Opcode opcode;
    int first_use, use_count;
    Op op;
    Manner manner;
    int kind; // see core/typing.h
    int parameter, axis;
    int ndim; // that an EXTENT implies, as in `h, w = t.shape`; or 0
    // IF -> ELSE -> JOIN, BLOCK -> JOIN, LOOP -> END, and JUMP, PHI, COUNTER -> their JOIN or LOOP
    int link;
    int opener;    // of a JOIN: its IF or BLOCK
    int phi_count; // of a JOIN or a LOOP
    int next_jump; // lists the JUMPs to a JOIN or a LOOP, starting there and ending with NONE
    int readers;   // the live uses of this value. A PHI with none is dead, and passes skip it
    bool is_loop;  // a BLOCK that holds a loop and nothing else
    Change change; // of a PHI of a LOOP
    PyObject *number;
    Location location;
} Instruction;

typedef struct {
    int value, user;
    bool is_live; // it feeds no dead PHI
} Use;

// A name that the caller gives a value.
typedef struct {
    PyObject *name;
    PyObject *fallback; // the constant that stands in if the caller does not, or NULL
    Location location;  // of its first reading. With no node, it is never read
    int value;
    bool is_table, is_read; // a table that is only measured is not read
} Parameter;

typedef struct Typed Typed;

typedef struct {
    PyObject *kept; // a list that owns every object here
    // A dict from the name of a parameter to its index, and one from the bare name of a function
    // that is called, which no operand may hide, to its node.
    PyObject *parameter_indices, *called;
    PyObject *source;
    Instruction *instructions;
    Use *uses;
    Parameter *parameters;
    int count, use_count, parameter_count;
    bool gives_tuple;
    bool is_expression;
    bool is_straight; // it has no control but conditional expressions, and reads no table
    bool has_loops;
    Typed *typings; // a list, with one for each signature that it has been called with
} Code;

static inline const Instruction *ir_result(const Code *code) {
    return &code->instructions[code->count - 1];
}

static inline bool ir_gives_value(const Instruction *instruction) {
    switch (instruction->opcode) {
    case IR_CONSTANT:
    case IR_PARAMETER:
    case IR_EXTENT:
    case IR_OPERATION:
    case IR_CAST:
    case IR_READ:
    case IR_PHI:
    case IR_COUNTER: return true;
    default: return false;
    }
}

// The value of an instruction's k-th use.
static inline int ir_operand(const Code *code, const Instruction *instruction, int k) {
    return code->uses[instruction->first_use + k].value;
}

// The use by which a jump feeds a PHI.
static inline int ir_incoming(const Code *code, int jump, int phi) {
    const Instruction *instruction = &code->instructions[jump];
    return instruction->first_use + phi - (instruction->link + 1);
}

#define EACH_JUMP(jump, code, target)                                                              \
    for (int jump = (code)->instructions[target].next_jump; jump != NONE;                          \
         jump = (code)->instructions[jump].next_jump)

// The live PHIs of a JOIN or a LOOP.
#define EACH_PHI(phi, code, target)                                                                \
    for (int phi = ir_next_phi(code, target); phi != NONE; phi = ir_next_phi(code, phi))

static inline int ir_next_phi(const Code *code, int after) {
    for (int phi = after + 1; code->instructions[phi].opcode == IR_PHI; phi++)
        if (code->instructions[phi].readers) return phi;
    return NONE;
}

// Returns the new instruction's index, or NONE.
int ir_append(Code *code, Instruction instruction);

// Gives an instruction its uses.
bool ir_set_uses(Code *code, int user, const int *values, int count);

// The index of the parameter with this name, which is added if it is new; or NONE.
int ir_parameter(Code *code, PyObject *name);

// Gives the code a new reference, which may be NULL, and returns it as a borrowed one.
PyObject *ir_keep(Code *code, PyObject *object);

// Frees all but the typings.
void ir_free(Code *code);

// Raises an error with a caret under the location. The format is PyUnicode_FromFormat's.
bool ir_fail(Location location, PyObject *type, const char *format, ...);

// Raises the current error again, with a caret under the location.
bool ir_locate_error(Location location);

// Raises the exception that a method of a Source returned, and takes the reference.
bool ir_raise(PyObject *error);

#endif
