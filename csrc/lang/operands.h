// What a call gives the code, and the facts about it that lowered code has come to depend on.
//
// Whether `t[k]` is a number or a row, and how long a local array is, are known only at a call. So
// code is lowered for one call's operands, and notes each fact that it has used as a guard. It then
// serves every call whose operands meet its guards.
#ifndef PYGPURED_LANG_OPERANDS_H
#define PYGPURED_LANG_OPERANDS_H

#include "graph/view.h"

// Where a kernel gathers what it adds into a table (kernels/math/updates.cuh).
typedef struct {
    const View *totals; // for sums, copies x cells x limbs; otherwise the cells
    const View *tops;   // for sums of floats
    i64 width;          // of a limb. It is 0 in the pass that finds the tops
} Gathering;

// An array's view, or a number (core/number.h), or a random generator.
typedef struct {
    PyObject *name;
    const View *view;
    PyObject *number;
    bool is_converted; // from some other container, so it may be a copy
    bool is_generator;
    u64 key, salt; // of this call's draws
    const Gathering *gathering;
} LangOperand;

typedef struct {
    LangOperand *items;
    int count;
} LangOperands;

// Or NULL.
LangOperand *operands_find(LangOperands operands, PyObject *name);

typedef enum { FACT_NDIM, FACT_DTYPE, FACT_EXTENT, FACT_LEAST_EXTENT, FACT_NUMBER } Fact;

typedef struct {
    PyObject *name;
    Fact fact;
    int axis;
    i64 value;
    PyObject *number; // or NULL, for a name that has no operand
} Guard;

// The value of a fact other than FACT_NUMBER, or -1 where the operand has none.
i64 operands_fact(const LangOperand *operand, Fact fact, int axis);

bool operands_meet(LangOperands operands, const Guard *guard);

#endif
