// What lowering can know: facts about the call's operands, and the numbers that follow from them.
// Asking adds a guard (operands.h), so ask only for what the code's shape depends on.
#ifndef PYGPURED_LANG_KNOWN_H
#define PYGPURED_LANG_KNOWN_H

#include "lang/scope.h"

// A fact about the operand of a PARAMETER, or -1 where it has none. A guard on FACT_LEAST_EXTENT
// asks for the extent that *value comes with, if the operand has it.
bool known_fact(Scope *scope, int parameter, Fact fact, int axis, i64 *value);

// Makes an operand that is a number a constant of this code.
bool known_fix_number(Scope *scope, int parameter);

// Whether a value is computed from literals alone, and whether from those and the call's numbers
// and shapes. Neither adds a guard.
bool known_is_literal(const Scope *scope, int value);
bool known_at_call(const Scope *scope, int value);

// An integer that must be known at the call. `what` it is goes into the error if it is not.
bool known_integer(Scope *scope, PyObject *node, int value, const char *what, i64 *number);

// The same for stop - start, which may be known though neither is, as in `i - r : i + r + 1`.
bool known_difference(Scope *scope, PyObject *node, int start, int stop, i64 *difference);

#endif
