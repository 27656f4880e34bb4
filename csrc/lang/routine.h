// Runs code as one node of the graph: a generated function, and the arguments that it takes.
#ifndef PYGPURED_LANG_ROUTINE_H
#define PYGPURED_LANG_ROUTINE_H

#include "lang/state.h"

void routine_list_slots(Typed *typed);

// Whether one kernel can take the slots.
bool routine_has_room(const Typed *typed);

// The slot that holds a uniform value for this use, or NONE.
int routine_slot_of(const Typed *typed, int use);

// Code that can fail, or that gives a tuple, is computed at once, and the former waits.
bool routine_run(const Call *call, const View *shape, View *results);

#endif
