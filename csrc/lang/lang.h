// The language of elementwise and vectorize. Code gives what Python gives on NumPy's scalars, or
// raises. Text is never executed, and no part of it reaches a kernel's source.
//
//   once for the code       lower_*.c     the syntax tree becomes the SSA form of ir.h
//                           flow.c        finds the live PHIs, and the sums among them
//   for each signature      infer*.c      gives every value a type
//   at each call            host.c        computes what is the same for all elements
//                           intervals.c   bounds the integers, and marks what may still fail
//   and then either         steps.c       adds straight code to the graph, as operators do
//   or, for each variant    emit.c        writes a C++ function, which routine.c makes one node
#ifndef PYGPURED_LANG_LANG_H
#define PYGPURED_LANG_LANG_H

#include "engine/engine.h"
#include "lang/ir.h"

// The value of a parameter: an array's view, or else a number (core/number.h), or else neither.
typedef struct {
    const View *view;
    PyObject *number;
} LangOperand;

// Lowers a Source of pygpured._language, and returns a capsule of its Code.
PyObject *lang_lower(PyObject *source);

// Runs code with an operand for each parameter that is read, where a number may be its fallback.
// `shape` has the extents of the results, to which every array but the tables broadcasts.
// `results` has a view with no buffer for each, and gets results as engine/engine.h describes.
bool lang_call(Code *code, const LangOperand *operands, const View *shape, View *results);

#endif
