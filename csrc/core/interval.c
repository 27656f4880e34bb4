// Most operations are monotonic in each operand, so their extremes lie at the corners of the
// operands' box. Division by zero and shifts by too much have NumPy's values.
#include "core/interval.h"

#define EITHER ((Interval){false, true})

PyObject *wide_to_python(Wide value) {
    return value < 0 ? PyLong_FromLongLong((i64)value) : PyLong_FromUnsignedLongLong((u64)value);
}

Interval interval_of_dtype(DType dtype) {
    if (dtype == BOOL) return EITHER;
    if (!dtype_is_integer(dtype)) return INTERVAL_ANY;
    const Wide count = (Wide)1 << (8 * dtype_size(dtype));
    return DTYPES[dtype].kind == 'u' ? (Interval){0, count - 1}
                                     : (Interval){-count / 2, count / 2 - 1};
}

Interval interval_of_scalar(const Scalar *scalar) {
    switch (scalar->dtype) {
    case BOOL: return interval_at((uint8_t)scalar->integer != 0);
    case I8: return interval_at((int8_t)scalar->integer);
    case I16: return interval_at((int16_t)scalar->integer);
    case I32: return interval_at((int32_t)scalar->integer);
    case I64: return interval_at(scalar->integer);
    case U8: return interval_at((uint8_t)scalar->integer);
    case U16: return interval_at((uint16_t)scalar->integer);
    case U32: return interval_at((uint32_t)scalar->integer);
    case U64: return interval_at((u64)scalar->integer);
    default: return INTERVAL_ANY;
    }
}

static Interval truth(bool always, bool never) { return (Interval){always, !never}; }

Interval interval_cast(Interval a, DType dtype) {
    if (dtype == BOOL) return truth(a.low > 0 || a.high < 0, a.low == 0 && a.high == 0);
    const Interval all = interval_of_dtype(dtype);
    return dtype_is_integer(dtype) && interval_within(a, all) ? a : all;
}

static Wide saturate(Wide value) {
    return wide_greatest(-WIDE_LIMIT, wide_least(value, WIDE_LIMIT));
}

static Wide product(Wide a, Wide b) {
    Wide exact = 0;
    if (!__builtin_mul_overflow(a, b, &exact)) return saturate(exact);
    return (a < 0) == (b < 0) ? WIDE_LIMIT : -WIDE_LIMIT;
}

static Wide floor_quotient(Wide a, Wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }
static Wide shifted_left(Wide a, Wide count) {
    return product(a, (Wide)1 << wide_least(count, 64));
}
static Wide shifted_right(Wide a, Wide count) { return a >> wide_least(count, 64); }

static Wide power(Wide base, Wide exponent) {
    Wide result = 1;
    for (; exponent; exponent /= 2) {
        if (exponent % 2) result = product(result, base);
        base = product(base, base);
    }
    return result;
}

static Interval at_corners(Wide (*function)(Wide, Wide), Interval a, Interval b) {
    const Wide p = function(a.low, b.low), q = function(a.low, b.high);
    const Wide r = function(a.high, b.low), s = function(a.high, b.high);
    return (Interval){wide_least(wide_least(p, q), wide_least(r, s)),
                      wide_greatest(wide_greatest(p, q), wide_greatest(r, s))};
}

Interval interval_sum(Interval a, Interval b) {
    return (Interval){saturate(a.low + b.low), saturate(a.high + b.high)};
}
Interval interval_negated(Interval a) { return (Interval){-a.high, -a.low}; }
Interval interval_product(Interval a, Interval b) { return at_corners(product, a, b); }

static Interval magnitudes(Interval a) {
    return (Interval){wide_greatest(0, wide_greatest(a.low, -a.high)),
                      wide_greatest(-a.low, a.high)};
}

static Interval quotients(Interval a, Interval b) {
    const Interval negative = {b.low, wide_least(b.high, -1)};
    const Interval positive = {wide_greatest(b.low, 1), b.high};
    Interval result = b.low <= 0 && b.high >= 0 ? interval_at(0) : INTERVAL_EMPTY;
    if (b.low < 0) result = interval_hull(result, at_corners(floor_quotient, a, negative));
    if (b.high > 0) result = interval_hull(result, at_corners(floor_quotient, a, positive));
    return result;
}

static Interval remainders(Interval a, Interval b) {
    if (interval_is_point(a) && interval_is_point(b) && b.low)
        return interval_at(a.low - floor_quotient(a.low, b.low) * b.low);
    if (a.low >= 0 && a.high < b.low) return a;
    return (Interval){wide_least(b.low + 1, 0), wide_greatest(b.high - 1, 0)};
}

static Interval powers(Interval base, Interval exponent) {
    if (exponent.low < 0) return INTERVAL_ANY;
    if (base.low >= 0 || (interval_is_point(base) && interval_is_point(exponent)))
        return at_corners(power, base, exponent);
    if (interval_is_point(exponent))
        return at_corners(power, exponent.low % 2 ? base : magnitudes(base), exponent);
    const Wide most = power(magnitudes(base).high, exponent.high);
    return (Interval){-most, most};
}

static Interval bit_results(Op op, Interval a, Interval b) {
    if (interval_is_point(a) && interval_is_point(b)) {
        if (op == OP_bitwise_and) return interval_at(a.low & b.low);
        return interval_at(op == OP_bitwise_or ? a.low | b.low : a.low ^ b.low);
    }
    const Interval both = interval_hull(a, b);
    if (op == OP_bitwise_and && both.low >= 0) return (Interval){0, wide_least(a.high, b.high)};
    if (op == OP_bitwise_and && (a.low >= 0 || b.low >= 0))
        return (Interval){0, a.low >= 0 ? a.high : b.high};
    Wide mask = 0; // above these bits, each operand has only copies of its sign
    while (mask < both.high || ~mask > both.low) mask = 2 * mask + 1;
    if (both.low < 0) return (Interval){~mask, mask};
    return (Interval){op == OP_bitwise_or ? wide_greatest(a.low, b.low) : 0, mask};
}

static Interval opposite(Interval a) { return truth(!a.high, a.low); }
static Interval less(Interval a, Interval b) { return truth(a.high < b.low, a.low >= b.high); }
static Interval equal(Interval a, Interval b) {
    return truth(interval_is_point(interval_hull(a, b)), interval_is_empty(interval_overlap(a, b)));
}

Interval interval_of_integers(Op op, Interval a, Interval b) {
    switch (op) {
    case OP_positive:
    case OP_floor:
    case OP_ceil:
    case OP_trunc:
    case OP_real: return a;
    case OP_imag: return interval_at(0);
    case OP_round: return b.low >= 0 ? a : interval_product(a, (Interval){0, 2});
    case OP_lcm: return (Interval){0, product(magnitudes(a).high, magnitudes(b).high)};
    case OP_negative: return interval_negated(a);
    case OP_absolute: return magnitudes(a);
    case OP_sign: return (Interval){a.low < 0 ? -1 : 0, a.high > 0};
    case OP_add: return interval_sum(a, b);
    case OP_subtract: return interval_sum(a, interval_negated(b));
    case OP_multiply: return interval_product(a, b);
    case OP_square: return powers(a, interval_at(2));
    case OP_power: return powers(a, b);
    case OP_floor_divide: return quotients(a, b);
    case OP_remainder: return remainders(a, b);
    case OP_gcd: return (Interval){0, magnitudes(interval_hull(a, b)).high};
    case OP_isqrt: return (Interval){0, wide_least(wide_greatest(a.high, 0), UINT32_MAX)};
    case OP_bitwise_count: return (Interval){0, 64};
    case OP_minimum:
    case OP_fmin: return at_corners(wide_least, a, b);
    case OP_maximum:
    case OP_fmax: return at_corners(wide_greatest, a, b);
    case OP_left_shift: return b.low < 0 ? INTERVAL_ANY : at_corners(shifted_left, a, b);
    case OP_right_shift: return b.low < 0 ? INTERVAL_ANY : at_corners(shifted_right, a, b);
    case OP_invert: return (Interval){~a.high, ~a.low};
    case OP_bitwise_and:
    case OP_bitwise_or:
    case OP_bitwise_xor: return bit_results(op, a, b);
    case OP_logical_not: return opposite(interval_cast(a, BOOL));
    case OP_logical_and:
        return at_corners(wide_least, interval_cast(a, BOOL), interval_cast(b, BOOL));
    case OP_logical_or:
        return at_corners(wide_greatest, interval_cast(a, BOOL), interval_cast(b, BOOL));
    case OP_equal: return equal(a, b);
    case OP_not_equal: return opposite(equal(a, b));
    case OP_less: return less(a, b);
    case OP_greater: return less(b, a);
    case OP_less_equal: return opposite(less(b, a));
    case OP_greater_equal: return opposite(less(a, b));
    default: return INTERVAL_ANY;
    }
}

Interval interval_of_operation(Op op, const DType *types, const Interval *operands) {
    Interval given[MAX_ARITY] = {0};
    for (int k = 0; k < OPS[op].arity; k++) {
        if (dtype_is_inexact(types[k])) return INTERVAL_ANY;
        given[k] = interval_cast(operands[k], types[k]);
    }
    if (op == OP_where && interval_is_point(given[0])) return given[given[0].low ? 1 : 2];
    if (op == OP_where) return interval_hull(given[1], given[2]);
    if (op == OP_random_up_to) return (Interval){0, given[2].high};
    if (op == OP_invert && types[0] == BOOL) return opposite(given[0]);
    if (op == OP_clip)
        return at_corners(wide_least, at_corners(wide_greatest, given[0], given[1]), given[2]);
    return interval_of_integers(op, given[0], given[1]);
}
