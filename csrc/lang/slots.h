// The arguments of a routine. Most follow from the types, and the rest from one call's marks.
#ifndef PYGPURED_LANG_SLOTS_H
#define PYGPURED_LANG_SLOTS_H

#include "lang/state.h"

enum { MAX_EXTRA_SLOTS = MAX_RESULTS + 7 };

void slots_list(Typed *typed);

// Lists those that follow the typed code's own, and counts them.
int slots_list_extras(const Call *call, Slot *extras);

// Whether one kernel can take the typed code's slots.
bool slots_have_room(const Typed *typed);

// The slot that holds a uniform value for this use, or NONE.
int slots_find(const Typed *typed, int use);

#endif
