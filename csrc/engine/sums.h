// Sums of floats at computed indices. They run at the call, without waiting.
#ifndef PYGPURED_ENGINE_SUMS_H
#define PYGPURED_ENGINE_SUMS_H

#include "engine/engine.h"

typedef struct {
    const View *terms;   // float32 or float64, with elements
    const View *indices; // which broadcast to the terms. One that is out of range is skipped
    // If the terms are a vector that is sorted by page: where each page begins, and the last ends.
    const View *offsets;
    i64 length, page, limbs, width; // as pygpured/_functions/float_sums.py chooses them
} Summing;

// The result is a float64 vector, and starts with no buffer (engine.h).
bool engine_sums(const Summing *summing, View *result);

#endif
