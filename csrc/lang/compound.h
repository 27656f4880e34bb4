// Values of lowering that are no single number: arrays and dtypes. They leave no trace of their own
// in the code. An array's items are read and written by instructions on the storage beneath it.
#ifndef PYGPURED_LANG_COMPOUND_H
#define PYGPURED_LANG_COMPOUND_H

#include "lang/ir.h"

typedef enum {
    // Items of a table, or of a local array's storage, which counts as having one axis. Its item at
    // (i, j, ...) is the base's at `starts`, moved by i steps along the first axis, and so on.
    SORT_WINDOW,
    // An operation on arrays that broadcast, which is computed item by item where it is used.
    SORT_PENDING,
    SORT_DTYPE,
} Sort;

typedef struct {
    i64 extent, step;
    int along; // an axis of the base
} Axis;

struct Compound {
    Sort sort;
    int ndim;
    Axis axes[MAX_DIMS];
    int base; // a PARAMETER, an ARRAY or a PHI. For a dtype, a value that has it, or else NONE
    int start_count, starts[MAX_DIMS]; // values, with NONE for 0
    Instruction operation;             // which also has the `kind` of a dtype with no base
    int operands[MAX_ARITY];
};

static inline i64 compound_size(const Compound *array) {
    i64 size = 1;
    for (int k = 0; k < array->ndim; k++)
        if (__builtin_mul_overflow(size, array->axes[k].extent, &size)) return INT64_MAX;
    return size;
}

static inline bool compound_same_shape(const Compound *a, const Compound *b) {
    for (int k = 0; k < a->ndim && a->ndim == b->ndim; k++)
        if (a->axes[k].extent != b->axes[k].extent) return false;
    return a->ndim == b->ndim;
}

// All of some storage, in C order, with the shape of `model`.
static inline Compound compound_whole(const Compound *model, int base) {
    Compound whole = {SORT_WINDOW, model->ndim, .base = base, .start_count = 1, .starts = {NONE}};
    i64 step = 1;
    for (int k = model->ndim - 1; k >= 0; k--) {
        whole.axes[k] = (Axis){model->axes[k].extent, step, 0};
        step *= model->axes[k].extent;
    }
    return whole;
}

#endif
