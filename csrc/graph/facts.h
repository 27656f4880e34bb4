// The known bounds of a buffer of integers. They let an index be used with no check and no wait,
// so they must be true: a write drops them (buffer_forget), and foreign memory has none.
#ifndef PYGPURED_FACTS_H
#define PYGPURED_FACTS_H

#include "core/interval.h"
#include "graph/view.h"

typedef struct {
    i64 low, high;
    bool known;
} Bounds;

// An interval that holds every element. Where nothing is known, it is that of the dtype.
Interval facts_bounds(const View *view);

// Records that every element lies in the interval, if the view is all of its buffer.
void facts_know_bounds(const View *view, Interval bounds);

// Gives the new result of a step the bounds that follow from those of its arguments.
void facts_derive_bounds(const Step *step, const Argument *arguments, const View *result);

#endif
