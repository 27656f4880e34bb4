// Writes a program's instructions as C++ functions over a fragment (kernels/block/fragment.cuh).
#ifndef PYGPURED_EMIT_H
#define PYGPURED_EMIT_H

#include "jit/spec.h"

// A family that holds its elements on chip runs the whole program as `compute`. One that streams
// them has `compute` hand over the terms of the folds, and `finish` take the totals to the outputs.
typedef enum { FUNCTION_COMPUTE, FUNCTION_FINISH } Function;

void emit_function(FILE *text, const Spec *spec, Function function);

// Whether this is a fold that lies between `compute` and `finish`.
bool emit_hands_over(const Spec *spec, const Instruction *instruction);

// As a member of the program: out0, in0, in1 and so on.
void emit_operand_name(FILE *text, const Spec *spec, int operand);

#endif
