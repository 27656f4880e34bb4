// What follows from the flow of values alone, whatever their types.
#ifndef PYGPURED_LANG_FLOW_H
#define PYGPURED_LANG_FLOW_H

#include "lang/ir.h"

// Sets `readers`, `is_live` and `change` in newly lowered code.
bool flow_analyze(Code *code);

// What is known of the terms that a loop adds. Both are NULL where nothing is.
typedef struct {
    const Interval *uses;   // of each use. That of a path which is never taken is empty
    const Interval *totals; // for each PHI of an inner loop, what all of its turns add
} Terms;

// Whether a loop changes this PHI only by adding and subtracting. If so, *drift holds zero and what
// any one turn adds. `offsets` is scratch, with room for every instruction.
bool flow_drift(const Code *code, int phi, Terms terms, Interval *offsets, Interval *drift);

// Right after that has succeeded: what any one turn adds, which need not hold zero.
Interval flow_step(const Code *code, int phi, Terms terms, Interval *offsets);

#endif
