// From the syntax tree to the intermediate form. A Source, of pygpured._language, says what names
// mean.
#ifndef PYGPURED_LANG_LOWER_H
#define PYGPURED_LANG_LOWER_H

#include "lang/scope.h"

// Fills in `code`, which starts with only what is `given`.
bool lower_source(Code *code, PyObject *source);

// The rest is shared by the files lower_*.c.

// lower_expression.c

int lower_value(Scope *scope, PyObject *node);

// A value of which only the truth matters.
int lower_condition(Scope *scope, PyObject *node);

// One value, the items of a tuple, or the results of a call.
bool lower_values(Scope *scope, PyObject *node, Values *values);

// `symbol` is the operator's node. One that takes one operand ignores `right`.
int lower_operator(Scope *scope, PyObject *node, PyObject *symbol, int left, int right);

// lower_subscript.c

// The extents of `measured`, and one of them.
bool lower_shape(Scope *scope, PyObject *node, PyObject *measured, Values *extents);
int lower_extent(Scope *scope, PyObject *node, PyObject *measured, i64 axis);

// subscripted[index], which has no axes if it is one item.
bool lower_window(Scope *scope, PyObject *subscripted, PyObject *index, Compound *window);

// Unpacks an array.
bool lower_rows(Scope *scope, PyObject *node, int value, Values *rows);

// lower_call.c

bool lower_call(Scope *scope, PyObject *node, Values *results);

// A value, or an array from lists of them. `dtype` may be NONE.
int lower_nested_list(Scope *scope, PyObject *node, int dtype);

// lower_statement.c

// Lowers a function in the language whose parameters have these values.
bool lower_function(Scope *scope, PyObject *call, PyObject *source, PyObject *names,
                    const Values *arguments, Values *results);

// A call of a function in the language. `bound` maps its parameters to the caller's nodes.
bool lower_inlined(Scope *scope, PyObject *call, PyObject *source, PyObject *bound,
                   Values *results);

#endif
