// Writes typed code as a C++ function, for one variant. Only our own names, and numbers, go in:
//
//   in0     an element of an operand    t5   the value of an operation
//   s1      a value from the host       v7   a variable, which is a PHI
//   table2  a table                     k9   the counter of a loop
//
// A direct routine (engine/direct.h) writes its results to out0 and so on, and returns a dummy.
#ifndef PYGPURED_LANG_EMIT_H
#define PYGPURED_LANG_EMIT_H

#include "lang/state.h"

// Fills in all of the routine but its serial number.
bool emit_routine(const Call *call, Routine *routine);

#endif
