// Types lowered code for the kinds of its parameters, and writes it as a routine.
#ifndef PYGPURED_GENERATE_H
#define PYGPURED_GENERATE_H

#include "jit/spec.h"
#include "lang/terms.h"

enum { KIND_CONSTANT = 255 }; // no operand was given, and the name is that of a constant

// All that a routine knows about one parameter.
typedef struct {
    uint8_t kind, ndim; // only a table has `ndim`
    bool unit_stride;   // along its last axis
    bool is_long;       // some axis has 2^31 elements or more
    uint8_t width;      // of its rows, where they are short and follow each other; else 0
} Signature;

// The routine's arguments are, in order:
//   for each parameter: its value; or for a table, any address and strides, and its extents
//   if there are several results: where each after the first goes, and then the place in them
//   if it can fail: where to report that
typedef struct {
    Routine routine; // first, so that the capsule of one is a capsule of the other
    DType results[MAX_RESULTS];
    bool can_fail;
    uint16_t casts[]; // for each parameter that is a Python int: a bit for each dtype it must fit
} Typed;

// A capsule of a Typed.
PyObject *generate(const Code *code, const Signature *parameters);

#endif
