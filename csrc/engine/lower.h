// Lowering turns the graph beneath a goal into one Program. It launches nothing and cannot fail.
// The caller owns the Lowering, and holds the engine's lock.
#ifndef PYGPURED_LOWER_H
#define PYGPURED_LOWER_H

#include "engine/lowering.h"

// Starts on the work for one of the user's calls.
void lower_begin(Lowering *lowering);

// The goal of storing a pending buffer. `whole` is filled in, and must outlive the goal.
Goal lower_storing(Buffer *buffer, View *whole);

// False if one kernel has no room for the program. Otherwise, it is ready to launch unless it has
// blockers. The goal must outlive it.
bool lower_goal(Lowering *lowering, const Goal *goal);

// Has a ready program store one more pending buffer, if that shares work with it, has the same
// domain and needs no other kernel first.
bool lower_join(Lowering *lowering, Buffer *buffer);

// Has it store what costs little to keep and much to compute again: the results of folds that
// others may read, and a routine's other results.
void lower_keep_results(Lowering *lowering);

// Whether the program stores this buffer.
bool lower_stores(const Lowering *lowering, const Buffer *buffer);

// Notes in the nodes that the program has computed them.
void lower_count_computed(Lowering *lowering);

#endif
