// Where paths meet, an array is copied or moved into the storage of a PHI. In Python it would be
// the same array, so this refuses code that could tell the difference.
#ifndef PYGPURED_LANG_ALIASES_H
#define PYGPURED_LANG_ALIASES_H

#include "lang/ir.h"

// For code whose live uses are known. It sets `moves` in uses, and `is_read` in arrays.
bool aliases_check(Code *code);

#endif
