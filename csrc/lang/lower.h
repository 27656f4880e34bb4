// From the syntax tree to the intermediate form. A Source, of pygpured._language, says what names
// mean.
#ifndef PYGPURED_LANG_LOWER_H
#define PYGPURED_LANG_LOWER_H

#include "lang/scope.h"

// Fills in `code`, which starts as zeros.
bool lower_source(Code *code, PyObject *source);

// The rest is shared by lower_expression.c and lower_statement.c.

int lower_value(Scope *scope, PyObject *node);

// A value of which only the truth matters.
int lower_condition(Scope *scope, PyObject *node);

// One value, the items of a tuple, or the results of a call. `wanted` is how many items there
// should be, or 0 where that is not known.
bool lower_values(Scope *scope, PyObject *node, int wanted, Values *values);

// `symbol` is the operator's node. One that takes one operand ignores `right`.
int lower_operator(Scope *scope, PyObject *node, PyObject *symbol, int left, int right);

// A call of a function in the language. `bound` maps its parameters to the caller's nodes.
bool lower_inlined(Scope *scope, PyObject *call, PyObject *source, PyObject *bound,
                   Values *results);

#endif
