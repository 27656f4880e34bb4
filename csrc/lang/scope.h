// The state of lowering, which expressions.c and statements.c share. Whatever has no rule in those
// two is refused. A call of another function is lowered in place, in a scope of its own.
#ifndef PYGPURED_SCOPE_H
#define PYGPURED_SCOPE_H

#include "lang/terms.h"

typedef struct Scope {
    Code *code;
    struct Scope *caller;
    PyObject *source;
    PyObject *variables; // name -> index, for every name that the function assigns
    PyObject *aliases;   // parameter -> the caller's name or number
    PyObject *set;       // names that have a value on every path to here; NULL where no path leads
    PyObject *seeds;     // a list of the nodes at which a variable needs an operand's value
    int depth, loops;
    int label, first_result, results; // `results` is 0 before the first return
    bool gives_tuple;
} Scope;

#define REFUSE(node, ...) fail_at(scope->source, node, PyExc_SyntaxError, __VA_ARGS__)

const char *class_of(PyObject *node);
bool is_a(PyObject *node, const char *name);

// A borrowed reference, which the tree keeps alive. The parser fills in every field.
PyObject *field(PyObject *node, const char *name);

// The list of the items of a tuple or a list, borrowed; or NULL for any other node.
PyObject *items_of(PyObject *node);

// Gives the code a new reference, which may be NULL, and returns it as a borrowed one.
PyObject *keep(Scope *scope, PyObject *object);

bool emit(Scope *scope, PyObject *node, Term term);
#define EMIT(node, ...) emit(scope, node, (Term){.kind = __VA_ARGS__})

// Emits a term for the operand that a node names, or refuses a node that names none.
bool emit_parameter(Scope *scope, PyObject *node, PyObject *named, Term term);

bool emit_operator(Scope *scope, TermKind kind, PyObject *symbol, PyObject *node);

// Counts a level of nesting, which the caller takes back.
bool deepen(Scope *scope, PyObject *node);

// Pushes one value.
bool lower(Scope *scope, PyObject *node);

// Pushes the items of a tuple, or the results of a call, or one value. `wanted` is how many there
// should be, or 0 where that is not known. Sets *count, which is 0 for a value that is no tuple.
bool lower_several(Scope *scope, PyObject *node, int wanted, int *count);

// Pushes the results of a function. `bound` maps its parameters to the caller's nodes.
bool lower_inlined(Scope *scope, PyObject *call, PyObject *source, PyObject *bound, int *count);

#endif
