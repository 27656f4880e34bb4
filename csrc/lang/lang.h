// The language of elementwise and vectorize. Code gives what Python gives on NumPy's scalars, or
// raises. Text is never executed, and no part of it reaches a kernel's source.
//
//   for each set of guards  lower_*.c     the syntax tree becomes the SSA form of ir.h
//                           flow.c        finds the live PHIs, and the sums among them
//                           aliases.c     checks that arrays can go through PHIs
//   for each signature      infer*.c      gives every value a type
//   at each call            host.c        computes what is the same for all elements
//                           intervals.c   bounds the integers, and marks what may still fail
//                           precedent.c   lets a call that repeats another skip those two
//   and then either         steps.c       adds straight code to the graph, as operators do
//   or, for each variant    emit.c        writes a C++ function, which routine.c runs
#ifndef PYGPURED_LANG_LANG_H
#define PYGPURED_LANG_LANG_H

#include "engine/records.h"
#include "lang/ir.h"

// `variants` is a list that starts with a Source of pygpured._language, and keeps what has been
// lowered from it. This returns a capsule of the Code that serves these operands.
PyObject *lang_select(PyObject *variants, LangOperands given);

// Runs code with an operand for each parameter that is read, where a number may be its fallback.
// `shape` has the extents of the results, to which every array but the tables broadcasts.
// `results` has a view with no buffer for each, and gets results as engine/engine.h describes.
bool lang_call(Code *code, const LangOperand *operands, const View *shape, View *results);

// A function of two states.
typedef struct {
    int count;
    Scalar identity[MAX_FIELDS];        // in the dtypes of the state
    const View *fields[2 * MAX_FIELDS]; // the operands that stand for both states
} LangMonoid;

// A capsule of the Routine of a custom fold, or None if the code can only fold sequentially. Its
// identity must be the same at every call.
PyObject *lang_monoid(Code *code, const LangOperand *operands, const LangMonoid *monoid);

#endif
