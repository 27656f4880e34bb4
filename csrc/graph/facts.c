#include "graph/facts.h"

#include "graph/graph.h"

static bool keeps_bounds(const View *view) {
    return dtype_is_integer(view->dtype) && view->dtype == view->buffer->dtype &&
           !view->buffer->shared;
}

Interval facts_bounds(const View *view) {
    if (view->buffer == &counter) {
        i64 low = 0, high = 0;
        view_reach(view, &low, &high);
        return (Interval){view->offset + low, view->offset + high};
    }
    const Bounds *bounds = &view->buffer->bounds;
    return bounds->known && keeps_bounds(view) ? (Interval){bounds->low, bounds->high}
                                               : interval_of_dtype(view->dtype);
}

static void record(Buffer *buffer, Interval bounds) {
    if (!interval_is_empty(bounds) && bounds.high <= INT64_MAX)
        buffer->bounds = (Bounds){(i64)bounds.low, (i64)bounds.high, true};
}

void facts_know_bounds(const View *view, Interval bounds) {
    if (keeps_bounds(view) && view_size(view) == view->buffer->size && view_is_dense(view))
        record(view->buffer, interval_overlap(bounds, facts_bounds(view)));
}

void facts_derive_bounds(const Step *step, const Argument *arguments, const View *result) {
    if (!keeps_bounds(result) || !result->buffer->size) return;
    Interval operands[MAX_ARITY];
    for (int k = 0; k < OPS[step->op].arity; k++)
        operands[k] = arguments[k].view ? facts_bounds(arguments[k].view)
                                        : interval_of_scalar(&arguments[k].scalar);
    const Interval exact = interval_of_operation(step->op, step->types, operands);

    record(result->buffer, interval_cast(exact, result->dtype));
}
