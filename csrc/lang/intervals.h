// Bounds every integer for one call's operands, and so finds what needs a check.
#ifndef PYGPURED_LANG_INTERVALS_H
#define PYGPURED_LANG_INTERVALS_H

#include "lang/state.h"

// Sets the call's marks, ops and results. It raises an error of the host that every element meets.
bool intervals_mark(Call *call);

#endif
