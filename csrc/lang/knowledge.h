// The intervals of all values at one point of the code, and what a condition adds to them.
#ifndef PYGPURED_LANG_KNOWLEDGE_H
#define PYGPURED_LANG_KNOWLEDGE_H

#include "lang/infer.h"

enum { MAX_NARROWED = 128 }; // conditions beyond these teach nothing

typedef struct {
    const Types *types;
    Interval *values; // for each instruction
    Interval *uses;   // for each use, in its dtype, as it was last reached. Otherwise it is empty
    bool is_reached;  // some element may get here
    int narrowed_count;
    struct {
        int value;
        Interval before;
    } narrowed[MAX_NARROWED];
} Knowledge;

// Narrows the values on the assumption that this one is true, or false. If it cannot be, the point
// is not reached.
void knowledge_assume(Knowledge *known, int value, bool truth);

// Takes back what was assumed since narrowed_count was `count`.
void knowledge_forget(Knowledge *known, int count);

#endif
