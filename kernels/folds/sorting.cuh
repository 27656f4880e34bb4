// What the families that sort share. Their program has one fold, which does nothing: its terms are
// the keys, and its indices are the payloads that move with them.
#pragma once
#include "folds/only_fold.cuh"

using Key = Reducer::Term;

// The elements at `first` and each `step` after it, of the `count` that start at `top`. Where there
// is none, a load gives the array's first.
INLINE Steps steps_within(Index top, int count, int first, int step) {
    return {first < count ? top + first : 0, step, count - first, step};
}

// Digit number `pass` of a key.
INLINE u32 digit_of(const Digits &digits, int pass, Key key) {
    return u32(op::sort_key<DESCENDS>(key) >> (int(digits.first_bit) + RADIX_BITS * pass)) % RADIX;
}

INLINE void put_key(const Sorted &sorted, Index index, Key key) {
    if (!CARRIES || sorted.keys) ((Stored<Key> *)sorted.keys)[index] = key;
}

INLINE void put_payload(const Sorted &sorted, Index index, i64 payload) {
    if (sorted.has_wide_payloads) ((i64 *)sorted.payloads)[index] = payload;
    else ((i32 *)sorted.payloads)[index] = i32(payload);
}
