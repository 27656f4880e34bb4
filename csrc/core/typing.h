// The dtypes in which an operation runs. NumPy decides, and its answers are kept.
#ifndef PYGPURED_TYPING_H
#define PYGPURED_TYPING_H

#include "core/ops.h"

// An operand's kind is a DType, or one of these for a Python number, which adapts to its partner.
enum { WEAK_INT = DTYPE_COUNT, WEAK_FLOAT, WEAK_COMPLEX, WEAK_BOOL, KIND_COUNT };

// The dtype that a kind has by itself.
DType kind_dtype(int kind);

// NumPy's ufunc for an operation, as a borrowed reference. For erf, it is math's.
PyObject *numpy_ufunc(Op op);

// Fills in all of `step` but its operands. `wanted` is a ufunc's `dtype=`, or NULL.
bool type_step(Op op, const int *kinds, const DType *wanted, Step *step);

// Of two zeros, NumPy's float16 loops give the first and its others give the second.
static inline bool swaps_operands(const Step *step) {
    const Op op = step->op;
    return step->result == F16 &&
           (op == OP_minimum || op == OP_maximum || op == OP_fmin || op == OP_fmax);
}

DType promote(DType a, DType b);

// Raises a TypeError unless a result of this dtype may go into an `out=` of that one.
bool check_output_cast(const char *name, DType result, DType out);

// Gives NumPy's ComplexWarning if the cast drops an imaginary part.
bool warn_if_discarding(DType from, DType to);

#endif
