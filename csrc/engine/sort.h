// Stable sorts along the last axis, and the keys that they would put at a rank. They run at the
// call, without waiting, and the element-wise work beneath their operands fuses into them.
#ifndef PYGPURED_ENGINE_SORT_H
#define PYGPURED_ENGINE_SORT_H

#include "engine/engine.h"
#include "plan/offsets.h"

typedef struct {
    const View *keys;     // real, with elements
    const View *payloads; // I32 or I64, which broadcast to the keys; or NULL
    // Those of segments, or NULL. What is in no segment is left unspecified in the results.
    const View *offsets;
    OffsetFacts facts;
    bool descends, gives_keys;
    i64 first_bit; // the order of unsigned keys that differ only below it does not matter
    i64 kept;      // of each row, the results need have only this many first elements
} Sorting;

// Each result is in C order, and starts with no buffer (engine.h). Both stay so if the offsets are
// bad, or have a segment that does not fit on chip.
bool engine_sort(Sorting *sorting, View *keys, View *payloads);

// The ranks broadcast to the keys, and each row has one. The result has a first axis for the keys
// at that rank, at the next (which is unspecified after the last), and at the last.
bool engine_ranks(const View *keys, const View *ranks, View *result);

#endif
