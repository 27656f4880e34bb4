// A record is several values in one, so that a fold of tuples has one term and one state. Its
// fields take equal slots. A cast to or from a record copies the leading bytes (numbers.cuh).
#pragma once
#include "math/numbers.cuh"

template <class T, int SLOT, int FIELD, int BYTES> INLINE T field_of(Record<BYTES> record) {
    Record<SLOT> slot;
    memcpy(&slot, record.words + FIELD * SLOT / 4, SLOT);
    return cast<T>(slot);
}

template <int SLOT, class... T> INLINE auto record_of(T... fields) {
    const Record<SLOT> slots[] = {cast<Record<SLOT>>(fields)...};
    Record<SLOT * sizeof...(T)> record;
    memcpy(&record, slots, sizeof record);
    return record;
}

template <int BYTES> INLINE bool same_bits(Record<BYTES> a, Record<BYTES> b) {
    bool are_same = true;
    FOR_UNROLLED (int w = 0; w < BYTES / 4; w++) are_same &= a.words[w] == b.words[w];
    return are_same;
}

namespace op {

template <int BYTES> INLINE auto join_halves(Record<BYTES> a, Record<BYTES> b) {
    return record_of<BYTES>(a, b);
}
template <int BYTES> INLINE auto second_half(Record<BYTES> record) {
    return field_of<Record<BYTES / 2>, BYTES / 2, 1>(record);
}

} // namespace op
