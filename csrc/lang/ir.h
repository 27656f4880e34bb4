// The language's intermediate form: a list of instructions in SSA form, with structured control.
//
// An instruction that gives a value is that value, and is named by its index. Paths meet at a JOIN
// or a LOOP, which is followed by a PHI for each value that differs among them. Each path gets
// there by a JUMP, whose k-th use is its value for the k-th PHI. Control takes three shapes:
//
//     IF ... JUMP ELSE ... JUMP JOIN PHI*       branches, `a if c else b`, `and`, `or`
//     BLOCK ... JOIN PHI*                       left by `return` or `break`
//     JUMP LOOP PHI* COUNTER ... JUMP END       after END, the PHIs keep their last values
//     JUMP LOOP PHI* ... JUMP END               a `while`, which only jumps leave
//
// A value is used only inside the shape that defines it, as in C, but constants, parameters and
// extents are visible everywhere. The form holds no types: infer.h adds those beside it.
//
// The storage of a local array is a value too: an ARRAY, or a PHI of those. Its kind is its items'.
#ifndef PYGPURED_LANG_IR_H
#define PYGPURED_LANG_IR_H

#include "core/interval.h"
#include "core/typing.h"
#include "lang/operands.h"

// A variable marked PY_FREED is given to PyMem_Free when it leaves scope.
#define PY_FREED __attribute__((cleanup(free_python_memory)))
static inline void free_python_memory(void *variable) { PyMem_Free(*(void **)variable); }

enum { NONE = -1, MAX_RESULTS = 16, MOST_LOCAL_BYTES = 512 * KIB };

// A CAST to one of these gives a kind that depends on its operand's.
enum {
    KIND_SUMMED = KIND_COUNT, // that of a sum
    KIND_WORKING,             // float32 for float16, and any other as it is
};

// Those up to IR_COUNTER give values.
typedef enum {
    IR_CONSTANT,  // `number`
    IR_PARAMETER, // an element of `parameter`
    IR_EXTENT,    // of `parameter`, along `axis`
    IR_OPERATION, // `op` of its uses, in this `manner`
    IR_CAST,      // its use, as a value of `kind`. Its `op` is OP_positive
    IR_READ,      // the item of `parameter` at the subscripts that it uses
    IR_DRAW,      // random bits from the generator `parameter`. Its `axis` is a Draw
    IR_ARRAY,     // storage for `size` items: of `kind`, or if that is NONE, of its uses' together
    IR_LOAD,      // uses an array and an index, which is in range
    IR_SUBSCRIPT, // its use as an index into `size` items, or if that is NONE, as any Python int
    IR_CLASH,     // stands for a variable that may be an array of either of two shapes
    IR_PHI,
    IR_COUNTER, // the variable of a range
    IR_STORE,   // uses an array, an index and a value, which it takes by this `casting`
    IR_UPDATE,  // `op`.at, on the table `parameter`. It uses the subscripts and then the value
    IR_OUTPUT,  // uses an index and a value: an item of result number `axis`, which is an array
    IR_REQUIRE, // uses a condition. `number` has the class and the message of its error
    IR_IF,      // uses the condition
    IR_ELSE,
    IR_BLOCK,
    IR_JOIN,
    IR_LOOP, // uses the start, stop and step of its range, if it has one
    IR_END,
    IR_JUMP,
    IR_RESULT, // the last instruction, which uses the results, or their first items
} Opcode;

// Whose operation it is. pygpured/_language/functions.py has the same values.
typedef enum {
    MANNER_NUMPY,  // a ufunc, which always gives a NumPy scalar
    MANNER_PYTHON, // an operator or a built-in: of Python numbers alone, it gives a Python number
    MANNER_MATH,   // a function of the module `math`
} Manner;

typedef enum { DRAW_WORD, DRAW_LONG, DRAW_EXTRA } Draw; // see kernels/math/random.cuh

typedef enum {
    CASTING_UNSAFE,    // as astype
    CASTING_ITEM,      // as w[k] = value, which refuses what a signed integer cannot hold
    CASTING_SAME_KIND, // as w += value
} Casting;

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
    Casting casting;
    i64 size; // which a PHI has only if it is an array
    // IF -> ELSE -> JOIN, BLOCK -> JOIN, LOOP <-> END, and JUMP, PHI, COUNTER -> their JOIN or
    // LOOP. An ARRAY that is a copy of a part (local_own) links to the whole, and is filled by
    // `opener`.
    int link;
    int opener;    // of a JOIN: its IF or BLOCK
    int phi_count; // of a JOIN or a LOOP
    int next_jump; // lists the JUMPs to a JOIN or a LOOP, starting there and ending with NONE
    int readers;   // the live uses of this value. A PHI with none is dead, and passes skip it
    bool is_loop;  // a BLOCK that holds a loop and nothing else
    bool is_read;  // an array that is not only written
    Change change; // of a PHI of a LOOP
    PyObject *number;
    Location location;
} Instruction;

typedef struct {
    int value, user;
    bool is_live; // it feeds no dead PHI
    bool moves;   // it takes an array that is not used again
} Use;

// A name that the caller gives a value.
typedef struct {
    PyObject *name;
    PyObject *fallback; // the constant that stands in if the caller does not, or NULL
    Location location;  // of its first reading. With no node, it is never read
    int value;
    bool is_table, is_read; // a table that is only measured is not read
    bool is_generator, is_updated;
    Op update;
    bool is_fixed;  // a guard holds its number,
    u64 fixed_axes; // or these extents
} Parameter;

typedef struct Compound Compound;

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
    Guard *guards;
    Compound **compounds; // see compound.h
    int count, use_count, parameter_count, guard_count, compound_count;
    int effect_count;                    // of STOREs, UPDATEs and DRAWs
    LangOperands given;                  // while it is being lowered
    const Compound *shapes[MAX_RESULTS]; // of each result that is an array
    bool gives_tuple;
    bool is_expression;
    bool is_straight; // it has no control but conditional expressions, and reads no table
    bool has_loops, has_updates;
    bool has_arrays; // local ones, or rows of tables
    Typed *typings;  // a list, with one for each signature that it has been called with
} Code;

static inline const Instruction *ir_result(const Code *code) {
    return &code->instructions[code->count - 1];
}

static inline bool ir_gives_value(const Instruction *instruction) {
    return instruction->opcode <= IR_COUNTER;
}

static inline bool ir_is_array(const Instruction *instruction) {
    return instruction->opcode == IR_ARRAY || (instruction->opcode == IR_PHI && instruction->size);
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

// Whether a jump reads a PHI that it has already assigned, as in `a, b = b, a`.
bool ir_overwrites_source(const Code *code, int jump);

// Returns the new instruction's index, or NONE.
int ir_append(Code *code, Instruction instruction);

// Gives an instruction its uses.
bool ir_set_uses(Code *code, int user, const int *values, int count);

// The index of the parameter with this name, which is added if it is new; or NONE.
int ir_parameter(Code *code, PyObject *name);

bool ir_add_guard(Code *code, Guard guard);

// Takes over a compound from PyMem_Malloc, even if it fails.
bool ir_add_compound(Code *code, Compound *compound);

// Gives the code a new reference, which may be NULL, and returns it as a borrowed one.
PyObject *ir_keep(Code *code, PyObject *object);

// Frees all but the typings.
void ir_free(Code *code);

// Raises an error with a caret under the location. The format is PyUnicode_FromFormat's.
bool ir_fail(Location location, PyObject *type, const char *format, ...);

// The errors for a local array of over MOST_LOCAL_BYTES, and for one with no items.
bool ir_fail_as_too_large(Location location);
bool ir_fail_as_empty(Location location);

// The NameError for the name there, which is none of these operands.
bool ir_fail_as_unknown(Location location, LangOperands operands);

// Raises the current error again, with a caret under the location.
bool ir_locate_error(Location location);

// Raises the exception that a method of a Source returned, and takes the reference.
bool ir_raise(PyObject *error);

#endif
