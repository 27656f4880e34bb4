// Lowers loops: those that users write, and those over the items of an array.
#ifndef PYGPURED_LANG_LOOP_H
#define PYGPURED_LANG_LOOP_H

#include "lang/scope.h"

struct Loop {
    int header;
    int carried_count;
    int *carried; // the variable behind each PHI of the header
    int *values;  // room for a jump's uses
    Binding *at_header;
    Join exit;
};

void loop_free(Loop *loop);
#define SCOPED_LOOP __attribute__((cleanup(loop_free))) Loop

// Emits everything up to the PHIs of a `for` or a `while`. `range` has the start, stop and step,
// and is NULL for a loop that only a `break` or a `return` leaves. `where` is its node.
bool loop_begin(Scope *scope, PyObject *node, PyObject *where, const Values *range, Loop *loop);

// Begins a loop over range(count) that assigns no variable.
bool loop_begin_counting(Scope *scope, PyObject *node, i64 count, Loop *loop);

// Right after the beginning of a loop over a range.
int loop_counter(Scope *scope, PyObject *node, const Loop *loop);

bool loop_continue(Scope *scope, PyObject *node, Loop *loop);
bool loop_end(Scope *scope, PyObject *node, Loop *loop);

// Notes which variables a statement's paths may bind anew, so that they can meet at this join.
bool loop_note_rebound(Scope *scope, PyObject *node, Join *join);

// Ends the current path at such a join, with the bindings of all variables.
bool loop_add_path(Scope *scope, PyObject *node, Join *join);

#endif
