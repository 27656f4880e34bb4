// Interval arithmetic on integers and bools: a range that holds every value that a step can give.
#ifndef PYGPURED_INTERVAL_H
#define PYGPURED_INTERVAL_H

#include "core/dtype.h"
#include "core/ops.h"

// Holds the values of int64 and uint64 alike. Arithmetic on it saturates at WIDE_LIMIT.
typedef __int128 Wide;
#define WIDE_LIMIT ((Wide)1 << 100)

// Both ends are included. An interval whose low end is above its high end is empty.
typedef struct {
    Wide low, high;
} Interval;

#define INTERVAL_ANY ((Interval){-WIDE_LIMIT, WIDE_LIMIT}) // also that of every float
#define INTERVAL_EMPTY ((Interval){WIDE_LIMIT, -WIDE_LIMIT})

static inline Wide wide_least(Wide a, Wide b) { return a < b ? a : b; }
static inline Wide wide_greatest(Wide a, Wide b) { return a < b ? b : a; }

// For a value of int64 or uint64.
PyObject *wide_to_python(Wide value);

static inline Interval interval_at(Wide value) { return (Interval){value, value}; }
static inline bool interval_is_empty(Interval a) { return a.low > a.high; }
static inline bool interval_is_point(Interval a) { return a.low == a.high; }
static inline bool interval_within(Interval inner, Interval outer) {
    return inner.low >= outer.low && inner.high <= outer.high;
}
static inline Interval interval_hull(Interval a, Interval b) {
    return (Interval){wide_least(a.low, b.low), wide_greatest(a.high, b.high)};
}
static inline Interval interval_overlap(Interval a, Interval b) {
    return (Interval){wide_greatest(a.low, b.low), wide_least(a.high, b.high)};
}

Interval interval_of_dtype(DType dtype);
Interval interval_of_scalar(const Scalar *scalar);

// After a cast, in which a value that does not fit wraps.
Interval interval_cast(Interval a, DType dtype);

Interval interval_sum(Interval a, Interval b);
Interval interval_negated(Interval a);
Interval interval_product(Interval a, Interval b);

// The results of an operation of one or two integers, of unlimited range.
Interval interval_of_integers(Op op, Interval a, Interval b);

// The results of an operation, before they wrap. The operands are first cast to `types`.
Interval interval_of_operation(Op op, const DType *types, const Interval *operands);

#endif
