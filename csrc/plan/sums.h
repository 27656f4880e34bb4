// The launches of kernels/families/sums.cuh.
#ifndef PYGPURED_PLAN_SUMS_H
#define PYGPURED_PLAN_SUMS_H

#include "core/dtype.h"

typedef struct {
    i64 limbs, page; // for each entry; and the entries in a page, which are a power of two
    SumArgs args;
} SumStep;

// Completes a step that has all that its caller knows, and gives the bytes of zeros that it needs.
i64 sums_prepare(SumStep *step);

void sums_place(SumStep *step, void *zeros);

#endif
