// The state of lowering, which the files lower_*.c share. Whatever has no rule
// in those is refused. A call of another function is lowered in place, in a scope of its own.
//
// A function here that returns an int gives a value, or NONE with an exception set. A value
// is the index of an instruction, or else it numbers a compound.
#ifndef PYGPURED_LANG_SCOPE_H
#define PYGPURED_LANG_SCOPE_H

#include "lang/compound.h"

// What a variable holds at one point. Outside any called function, a variable starts as the operand
// of its name, and is not set. In a called one it starts as NONE.
typedef struct {
    int value;
    bool is_set; // on every path to here
} Binding;

// The paths that are going to meet at a JOIN, each with `width` bindings.
typedef struct {
    int opener;
    int first_hidden;   // values from this one on are not visible after the JOIN
    int first_compound; // nor are these, unless they go through a PHI
    PyObject *rebound;  // a list of the variables that may hold another array, or NULL
    int width, path_count;
    int *jumps;
    Binding *bindings;
} Join;

typedef struct Loop Loop;

// One value, or the items of a tuple, or nothing from a function that returns none.
typedef struct {
    int count, items[MAX_DIMS];
    bool is_tuple;
    bool is_measured; // how many there are depends on a shape
} Values;

typedef struct Scope {
    Code *code;
    const struct Scope *caller;
    PyObject *source;
    Location call;     // in a function that is part of the language: where the user called it
    PyObject *indices; // a dict from each variable's name to its index in `bindings`
    Binding *bindings;
    int variable_count, depth;
    bool is_reached; // some path leads here
    bool has_returned, calls_helpers;
    Loop *loop;     // the innermost
    Join *returns;  // or NULL, where the only `return` is the last statement
    Values results; // of the latest `return`
} Scope;

// The name of a node's class.
const char *node_class(PyObject *node);
bool node_is(PyObject *node, const char *name);

// A borrowed reference, which the tree keeps alive. The parser fills in every field.
// Like any call into Python, this may not be made while an exception is set.
PyObject *node_field(PyObject *node, const char *name);

// The list of the items of a tuple or a list, borrowed; or NULL for any other node.
PyObject *node_items(PyObject *node);

Location scope_locate(const Scope *scope, PyObject *node);

// Raises a SyntaxError that points at the node.
bool scope_refuse(const Scope *scope, PyObject *node, const char *format, ...);

// Counts a level of nesting, which the caller takes back.
bool scope_deepen(Scope *scope, PyObject *node);

// Appends an instruction with these uses. If one of them is NONE, it only passes the error on.
int scope_emit(Scope *scope, PyObject *node, Instruction instruction, const int *uses, int count);

// A Python int, and Python's operator on two numbers.
int scope_integer(Scope *scope, PyObject *node, i64 number);
int scope_operation(Scope *scope, PyObject *node, Op op, int left, int right);

int scope_cast(Scope *scope, PyObject *node, int value, int kind);

// The code raises this error where the condition is false.
bool scope_require(Scope *scope, PyObject *node, int condition, PyObject *type,
                   const char *message);

enum { FIRST_COMPOUND = 1 << 24 };
static inline bool scope_is_compound(int value) { return value >= FIRST_COMPOUND; }

// Each gives NULL for a value that is none. A compound stays where it is.
const Compound *scope_compound(const Scope *scope, int value);
const Compound *scope_array(const Scope *scope, int value);

int scope_add_compound(Scope *scope, PyObject *node, const Compound *compound);

// Raises an error for a compound or a CLASH.
bool scope_check_number(const Scope *scope, PyObject *node, int value);

// Raises a NameError for a parameter that has no operand.
bool scope_check_given(const Scope *scope, int parameter);

int scope_clash(Scope *scope, PyObject *node);
bool scope_refuse_clash(Location location);

// A PHI of a JOIN or a LOOP. If `model` is an array, so is the result.
int scope_phi(Scope *scope, PyObject *node, int target, int model);

// A copy of the bindings, to be freed.
Binding *scope_save_bindings(const Scope *scope);
void scope_restore_bindings(Scope *scope, const Binding *saved);

// The binding of a variable, or NULL for any other name.
Binding *scope_variable(const Scope *scope, PyObject *name);

// The value of the parameter with this name, whether or not it is ever read.
int scope_parameter(Scope *scope, PyObject *node, PyObject *name);

// Emits a jump to a LOOP or to a JOIN that is still to come.
int scope_jump(Scope *scope, PyObject *node);
bool scope_aim_jump(Code *code, int jump, int target, const int *values, int count);

// Emits the IF or the BLOCK that a join is going to close.
bool join_open(Scope *scope, PyObject *node, Instruction opener, const int *condition, Join *join);

// Ends the first branch of an IF.
bool join_else(Scope *scope, PyObject *node, const Join *join);

// Ends the current path with a jump to the join, unless no path leads here. Arrays that differ
// among the paths must be all of their storage (local_own).
bool join_add(Scope *scope, PyObject *node, Join *join, const Binding *bindings, int width);

// Emits the JOIN and its PHIs, and fills `merged` if any path leads there.
bool join_close(Scope *scope, PyObject *node, Join *join, Binding *merged);

void join_free(Join *join);
#define SCOPED_JOIN __attribute__((cleanup(join_free)))

#endif
