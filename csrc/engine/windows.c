#include "engine/windows.h"

enum { SHORTEST_WINDOW = 3 };

// The kept axis along which a reduced one slides, or -1.
static int find_track(const View *source, u64 axes, int window) {
    const Dim own = source->dims[window];
    if (!(axes >> window & 1) || own.extent < SHORTEST_WINDOW || !own.stride) return -1;
    for (int axis = 0; axis < source->ndim; axis++) {
        const Dim track = source->dims[axis];
        if (!(axes >> axis & 1) && track.extent > 1 && llabs(track.stride) == llabs(own.stride))
            return axis;
    }
    return -1;
}

// The array beneath some windows, and for each of its axes their length, or 0.
typedef struct {
    View base;
    i64 lengths[MAX_DIMS];
    int count;
    u64 other_axes; // that are reduced, and are longer than 1
} Windows;

static void find_windows(const View *source, u64 axes, Windows *windows) {
    View *base = &windows->base;
    view_copy(base, source);
    memset(windows->lengths, 0, sizeof windows->lengths);
    windows->count = 0;
    windows->other_axes = 0;
    for (int axis = 0; axis < source->ndim; axis++) {
        const int track = find_track(source, axes, axis);
        if (track < 0 || windows->lengths[track]) {
            if (source->dims[axis].extent > 1) windows->other_axes |= axes & 1ULL << axis;
            continue;
        }
        if (base->dims[axis].stride != base->dims[track].stride) view_flip(base, axis);
        windows->lengths[track] = base->dims[axis].extent;
        base->dims[track].extent += base->dims[axis].extent - 1;
        base->dims[axis].extent = 1;
        windows->count++;
    }
}

// Whether a fold of several axes may take them one at a time, and lose nothing.
static bool is_separable(Reducer reducer, DType result) {
    return !reducer_has(reducer, REDUCER_DISPERSES) && result != F16 &&
           (dtype_is_inexact(result) || !reducer_has(reducer, REDUCER_AVERAGES));
}

// Folds the windows along `axis` and those after it, and then any other axes.
static bool fold_from(Folding folding, const Windows *windows, int axis, int left, View *result) {
    if (!left) return engine_reduce(&folding, windows->other_axes, result);
    while (!windows->lengths[axis]) axis++;
    if (left == 1 && !windows->other_axes)
        return engine_windows(&folding, axis, windows->lengths[axis], result);
    HELD View folded = {.dtype = result->dtype};
    if (!engine_windows(&folding, axis, windows->lengths[axis], &folded)) return false;
    folding.source = &folded;
    return fold_from(folding, windows, axis + 1, left - 1, result);
}

bool windows_reduce(Folding *folding, u64 axes, View *result) {
    const View *source = folding->source;
    if (!source->read_only || !reducer_has(folding->reducer, REDUCER_SLIDES) || !view_size(source))
        return engine_reduce(folding, axes, result);
    Windows windows;
    find_windows(source, axes, &windows);
    const bool takes_steps = windows.count > 1 || windows.other_axes;
    if (!windows.count || (takes_steps && !is_separable(folding->reducer, result->dtype)))
        return engine_reduce(folding, axes, result);
    Folding beneath = *folding;
    beneath.source = &windows.base;
    result->buffer = NULL;
    result->ndim = source->ndim;
    return fold_from(beneath, &windows, 0, windows.count, result);
}
