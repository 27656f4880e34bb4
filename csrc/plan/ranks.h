// The launches that find the keys at a rank. Most rows take one, of kernels/families/ranks.cuh.
// Long ones take one for each stage of sieve.cuh.
#ifndef PYGPURED_PLAN_RANKS_H
#define PYGPURED_PLAN_RANKS_H

#include "core/dtype.h"

typedef struct {
    DType key;
    bool is_sieved;
    SieveArgs sieve;              // only `ranked` is for every launch
    i64 zeroed_bytes, copy_bytes; // of a sieve's scratch
} RankStep;

// Chooses the way, for a step that has its `key` and `ranked`.
void ranks_prepare(RankStep *step);

// Gives a sieve its scratch.
void ranks_place(RankStep *step, void *zeros, void *copies);

// Moves on to the next launch, if there is one.
bool ranks_advance(RankStep *step);

#endif
