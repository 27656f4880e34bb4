// The launches of a sort. Rows that fit on chip take one, of kernels/families/merge.cuh or
// bitonic.cuh. Longer ones take one of digits.cuh, and then one of radix.cuh for each digit.
#ifndef PYGPURED_PLAN_SORT_H
#define PYGPURED_PLAN_SORT_H

#include "plan/offsets.h"

typedef enum { SORT_ON_CHIP, SORT_COUNTING, SORT_RADIX_PASS } SortStage;

typedef struct {
    SortStage stage;
    DType key, payload; // the second is I32 or I64, as payloads travel
    bool descends, carries;
    i64 rows, kept;
    const Offsets *offsets; // or NULL
    Sorted sorted;
    Digits digits; // only the length is for every stage
    i64 pass;
    u64 *posts;
} SortStep;

// Whether the rows, or their segments, fit on chip.
bool sort_fits_on_chip(const SortStep *step);

// The zeros that a radix sort needs as `posts`.
i64 sort_count_posts(const SortStep *step);

#endif
