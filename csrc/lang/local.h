// Local arrays, and the rows of tables that read as they do. Work on an array becomes loops over
// its items. Their bounds are constants, so the compiler keeps a small array in registers.
//
// A function here that takes a value takes a number too, as NumPy's would.
#ifndef PYGPURED_LANG_LOCAL_H
#define PYGPURED_LANG_LOCAL_H

#include "lang/scope.h"

// An OPERATION or a CAST. Of arrays, it is pending.
int local_apply(Scope *scope, PyObject *node, Instruction operation, const int *operands,
                int count);

// The item at a flat index in C order.
int local_item(Scope *scope, PyObject *node, int value, int index);

// The dtype of a value.
int local_dtype_of(Scope *scope, PyObject *node, int value);

// A new array with the shape of `model`, filled with a value that broadcasts. Where `dtype` is
// NONE, it is the value's. With no axes, it gives a number.
int local_filled(Scope *scope, PyObject *node, const Compound *model, int value, int dtype);

// A new array whose rows are these values, as np.array makes it.
int local_stack(Scope *scope, PyObject *node, const Values *rows, int dtype);

// The same value, computed if it is pending.
int local_computed(Scope *scope, PyObject *node, int value);

// The same value as all of its storage, for a PHI. A part is copied, which aliases.c must know.
int local_own(Scope *scope, PyObject *node, int value);

// A copy of `value`, which in Python may be a view of `source`. aliases.c refuses writes that could
// tell the difference.
int local_stand_in(Scope *scope, PyObject *node, int source, int value);

// A window as a value: its one item, if it has no axes.
int local_read(Scope *scope, PyObject *node, const Compound *window);

// window[...] = value
bool local_assign(Scope *scope, PyObject *node, const Compound *window, int value, Casting casting);

// Emits `effect` for each item of a window. It uses the item's subscripts, and then the value's
// item.
bool local_each(Scope *scope, PyObject *node, const Compound *window, int value,
                Instruction effect);

// Moves a window by `index` steps along one of its axes.
bool local_move(Scope *scope, PyObject *node, Compound *window, Axis axis, int index);

#endif
