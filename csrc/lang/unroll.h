// Which loops to unroll, so that local arrays can live in registers.
//
// A GPU cannot index its registers. An array stays in them only if every subscript is a constant
// once loops are unrolled, and the compiler by itself unrolls only short loops.
#ifndef PYGPURED_LANG_UNROLL_H
#define PYGPURED_LANG_UNROLL_H

#include "lang/state.h"

typedef struct {
    bool *is_unrolled;     // for each LOOP, by its index. It is from PyMem_Malloc
    bool holds_long_array; // one of over SHORT_ARRAY items is then in registers
} Unrolling;

bool unroll_choose(const Call *call, Unrolling *unrolling);

#endif
