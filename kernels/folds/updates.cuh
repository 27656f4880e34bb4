// What a routine does for `np.add.at` and its like. It combines into scratch, in ways whose order
// does not matter, and pygpured/_language/updates.py then applies that to the table.
#pragma once
#include "block/atomic.cuh"
#include "folds/monoids.cuh"
#include "math/fixed_point.cuh"

// The sums of a small table have several copies, among which warps share out the traffic.
INLINE u64 *own_copy(Table<i64> totals, i64 position, i64 copies, i64 copy_size) {
    return (u64 *)totals.writable() + (position / WARP & (copies - 1)) * copy_size;
}

template <class T> struct Overwrites {
    Table<T> table;

    INLINE void update(i64 cell, T value) const { table.put(cell, value); }
};

struct Counts {
    u64 *totals;

    INLINE void update(i64 cell, i64 term) const {
        if (term) add_to(totals + cell, u64(term));
    }
};

template <class Monoid> struct Extremes {
    using T = typename Monoid::Term;
    Table<T> totals;

    INLINE void update(i64 cell, T term) const {
        using Wide = Widened<T>;
        Stored<T> *item = totals.writable() + cell;
        merge_by_swapping(item, *item, [&](Stored<T> old) {
            if constexpr (Monoid::HAS_MERGE)
                return Monoid::merge(cast<Wide>(old), cast<Wide>(term));
            else return Monoid::combine(cast<Wide>(old), cast<Wide>(term));
        });
    }
};

template <class T> struct RealOf {
    using Type = Working<T>;
};
template <class T> struct RealOf<Complex<T>> {
    using Type = T;
};

// Floats are added as fixed-point integers (op::Limbs). The routine runs twice. The first pass,
// whose `width` is 0, finds the largest term of each cell, and counts the terms.
template <class T> struct FixedSums {
    using Real = typename RealOf<T>::Type;
    u64 *totals;
    Table<Real> tops;
    i64 limbs, width;
    u64 count = 0;

    INLINE void update(i64 cell, Real term) {
        const Real top = tops.at(cell);
        if (width) {
            op::Limbs<Real> parts(term, top, int(width));
            FOR_ROLLED (int k = 0; k < int(limbs); k++) {
                const i64 bits = parts.next();
                if (bits) add_to(totals + cell * limbs + k, u64(bits));
            }
            return;
        }
        // The bits of magnitudes are in their order, with NaN last.
        const auto size = bits_of(op::fabs(term));
        if (size > bits_of(top)) raise_to((Wrapping<Real> *)tops.writable() + cell, size);
        count++;
    }
    INLINE void update(i64 cell, Complex<Real> term) {
        update(2 * cell, term.re);
        update(2 * cell + 1, term.im);
    }

    // In the first pass, the totals are `limbs` counts.
    INLINE void close(i64 position) const {
        if (count) add_to(totals + (position & (limbs - 1)), count);
    }
};
