// Lowered code: terms in postfix order, which work on a stack of values.
#ifndef PYGPURED_TERMS_H
#define PYGPURED_TERMS_H

#include "core/dtype.h"
#include "core/ops.h"

enum { MAX_RESULTS = 16 };

typedef enum {
    TERM_NUMBER,   // pushes `object`
    TERM_NAME,     // pushes operand `index` or, where that is not given, the constant `object`
    TERM_OPERATOR, // applies `op`, by Python's rules where all its operands are Python's numbers
    TERM_LINK,     // the same for a comparison in a chain, whose right side is pushed again
    TERM_FUNCTION, // applies `op`
    TERM_CAST,     // casts to `dtype`
    // The terms up to the matching END run only if the value `count` below the top is true, or is
    // false. A graph has no use for them, since it computes both sides.
    TERM_IF,
    TERM_UNLESS,
    TERM_END,
    // Only a routine has these.
    TERM_DROP,
    TERM_LOAD,   // pushes variable `index`
    TERM_STORE,  // pops into it
    TERM_READ,   // pops `count` subscripts, and pushes that element of operand `index`
    TERM_EXTENT, // pushes its extent along axis `count`. `object` is its ndim, if that is implied
    TERM_RANGE,  // pops start, stop and step, and runs up to END with each number pushed
    TERM_BREAK,
    TERM_CONTINUE,
    TERM_JUMP, // to label `index`
    TERM_LABEL,
} TermKind;

// What a function makes of Python's numbers.
typedef enum { GIVES_NUMPY, GIVES_PYTHON, GIVES_PYTHON_INT } Manner;

typedef struct {
    TermKind kind;
    Op op;
    DType dtype;
    Manner manner;
    int index, count;
    PyObject *name;   // as written bare, which an operand may hide; or NULL
    PyObject *object; // for an operation: what does it on the host, to scalars
    PyObject *source,
        *node; // for errors: a Source of pygpured._language.source, and part of its tree
} Term;

// A name that the caller gives a value.
typedef struct {
    PyObject *name;
    int term;                           // where it is first used
    bool is_element, is_table, is_read; // a table that is only measured is not read
} Parameter;

// `kept` owns every object here and in the terms.
typedef struct {
    PyObject *kept;
    PyObject *routines; // a dict, by the types of the parameters
    Term *terms;
    Parameter *parameters;
    int term_count, parameter_count, variable_count;
    int results; // the values that are left on the stack
    bool gives_tuple, needs_routine;
} Code;

// The lowered Source, as a capsule of Code.
PyObject *lower_source(PyObject *source);

// Raises an error that points at a node. The format is PyUnicode_FromFormat's.
bool fail_at(PyObject *source, PyObject *node, PyObject *type, const char *format, ...);

// Raises the exception that a method of a Source returned, and takes the reference.
bool raise_returned(PyObject *error);

// Raises the current error again, with a caret under the term.
bool point_at(const Term *term);

// The operand or constant that a TERM_NAME pushes. `operands` is a dict, whose value is converted.
PyObject *look_up(const Code *code, const Term *term, PyObject *operands);

// Raises if an operand hides the term's function.
bool check_not_hidden(const Term *term, PyObject *operands);

static inline int term_arity(const Term *term) {
    return term->kind == TERM_CAST ? 1 : OPS[term->op].arity;
}

// An operation on scalars alone.
PyObject *operate_on_host(const Term *term, PyObject *const *values);

#endif
