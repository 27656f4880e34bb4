// An expression in postfix order.
#ifndef PYGPURED_TERMS_H
#define PYGPURED_TERMS_H

#include "core/dtype.h"
#include "core/ops.h"

typedef enum {
    TERM_NUMBER,   // pushes `object`
    TERM_NAME,     // pushes the operand named `name`, or else `object` if there is one
    TERM_OPERATOR, // applies `op`, by Python's rules where all its operands are Python's numbers
    TERM_LINK,     // the same for a comparison in a chain, whose right side is pushed again
    TERM_FUNCTION, // applies `op`
    TERM_CAST,     // casts to `dtype`
} TermKind;

typedef struct {
    TermKind kind;
    Op op;
    DType dtype;
    PyObject *name;   // as written bare, which an operand may hide; or NULL
    PyObject *object; // for an operation: what does it on the host, to scalars
    PyObject *node;   // of the syntax tree, for errors
} Term;

typedef struct {
    PyObject *source; // a pygpured._source.Source
    Term *terms;
    int count, capacity;
} Expression;

// The lowered text, as a capsule of an Expression.
PyObject *lower_text(PyObject *text);

// Raises an error that points at a node. The format is PyUnicode_FromFormat's.
bool fail_at(PyObject *source, PyObject *node, PyObject *type, const char *format, ...);

// Raises the exception that a method of the Source returned, and takes the reference.
bool raise_returned(PyObject *error);

#endif
