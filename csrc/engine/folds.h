// Reductions, scans and segments, as deferred work. The order of a fold's terms is settled here, by
// the shape and strides of its source, and nothing that happens later changes it.
//
// Each call arranges `result`, which comes with only its dtype set, and gives it a buffer
// (engine.h). A source with no elements gives zeros.
#ifndef PYGPURED_ENGINE_FOLDS_H
#define PYGPURED_ENGINE_FOLDS_H

#include "engine/engine.h"
#include "plan/offsets.h"

typedef struct {
    Reducer reducer;
    const View *source;
    PyObject *routine; // a capsule, for a custom fold
    bool is_steady;    // of a recurrence: every term has the same factor
    double lost;       // degrees of freedom, for a variance
    bool exclusive;    // of a scan
    // For a scan, or for segments. They are checked at the call: if facts.bad is then not -1, the
    // call succeeds, and the result has no buffer.
    const View *offsets;
    OffsetFacts facts;
} Folding;

// Bit k of `axes` is set where axis k is reduced. The result keeps it, with extent 1.
bool engine_reduce(Folding *folding, u64 axes, View *result);

// Where `axis` is -1, this scans all axes in C order, and so the result is in C order.
bool engine_scan(Folding *folding, int axis, View *result);

bool engine_segments(Folding *folding, int axis, View *result);

// Reduces each stretch of `window` elements along an axis. The source has elements.
bool engine_windows(Folding *folding, int axis, i64 window, View *result);

// Gives each of `length` elements the source's item for its segment. The source is a vector with
// one for each, and the offsets must run from 0 to `length`; if not, the result has no buffer.
bool engine_spread(Folding *folding, i64 length, View *result);

// Only the check of the offsets, for an axis of this length.
bool engine_check_offsets(const View *offsets, i64 length, OffsetFacts *facts);

// The same for a caller that holds the engine's lock, and gets them as a program takes them.
bool folds_read_offsets(const View *view, i64 length, Offsets *offsets);

#endif
