// Strided arrays, as kernels see them.
//
// The planner merges an operation's axes into two groups, and a kernel addresses every element by
// a (major, minor) pair of flat indices. Packs of consecutive elements run along the minor one.
#pragma once
#include "math/table.cuh"

INLINE Index quotient(Index n, const Divisor &by) {
    using Word = Wrapping<Index>;
    Word magic = Word(by.magic >> (64 - 8 * sizeof(Word))) + 1;
    return Index((multiply_high(Word(n), magic) + Word(n)) >> int(by.shift));
}

// Divides `n` in place, and returns the remainder.
INLINE Index split_off(Index &n, const Divisor &by) {
    Index whole = quotient(n, by), rest = n - whole * Index(by.value);
    n = whole;
    return rest;
}

// N elements that move as one access. A GPU keeps narrow ones in words until they are used.
template <class T, int N>
struct alignas(WARP > 1 ? least<int>(N * sizeof(T), 16) : alignof(T)) Pack {
    static constexpr int PER_WORD = WARP > 1 && sizeof(T) < 4 && N * sizeof(T) >= 4 ? 4 / sizeof(T)
                                                                                    : 1;
    using Bits = Pick<sizeof(T) == 1, u8, u16>;
    Pick<PER_WORD == 1, T, u32> words[N / PER_WORD];

    INLINE T operator[](int k) const {
        if constexpr (PER_WORD == 1) return words[k];
        else return reinterpret<T>(Bits(words[k / PER_WORD] >> k % PER_WORD * 8 * sizeof(T)));
    }

    template <class Element> static INLINE Pack of(Element element) {
        Pack pack = {};
        FOR_UNROLLED (int k = 0; k < N; k++) {
            T value = element(k);
            if constexpr (PER_WORD == 1) pack.words[k] = value;
            else
                pack.words[k / PER_WORD] |= u32(reinterpret<Bits>(value))
                                            << k % PER_WORD * 8 * sizeof(T);
        }
        return pack;
    }
};

template <int RANK> struct Group {
    Divisor extents[RANK];

    template <int WALK> INLINE Index offset(Index index, const i64 (&strides)[RANK]) const {
        if constexpr (WALK == WALK_FIXED) return 0;
        else if constexpr (WALK == WALK_UNIT) return index;
        else if constexpr (WALK == WALK_LINEAR) return index * Index(strides[RANK - 1]);
        else {
            Index total = 0;
            FOR_UNROLLED (int axis = RANK - 1; axis > 0; axis--)
                total += split_off(index, extents[axis]) * Index(strides[axis]);
            return total + index * Index(strides[0]);
        }
    }
};

// The axes behind the two indices.
struct Space {
    Group<MAJOR_RANK> major;
    Group<MINOR_RANK> minor;
};

struct Position {
    Index major, minor;
};

template <class T, int MAJOR_WALK, int MINOR_WALK, int ACCESS, int ROLE> struct Operand {
    using Item = Pick<ROLE == ROLE_TABLE, Table<T>, Stored<T>>; // as it is loaded
    using Value = Pick<ROLE == ROLE_TABLE, Table<T>, T>;        // as the program sees it
    static constexpr int role = ROLE;
    Stored<T> *data;
    i64 major_strides[MAJOR_RANK], minor_strides[MINOR_RANK];

    template <class From> static INLINE Item item(From value) { return cast<T>(value); }

    // Of element k of the pack that starts at `position`.
    INLINE Index offset(const Space &space, Position position, int k) const {
        const Index row = space.major.offset<MAJOR_WALK>(position.major, major_strides);
        if constexpr (ACCESS == ACCESS_SPLAT)
            return row + space.minor.offset<MINOR_WALK>(position.minor, minor_strides);
        else if constexpr (ACCESS == ACCESS_EACH || MINOR_WALK == WALK_UNIT)
            return row + space.minor.offset<MINOR_WALK>(position.minor + k, minor_strides);
        else {
            const Index stride = ACCESS == ACCESS_PACKED     ? 1
                                 : ACCESS == ACCESS_REVERSED ? -1
                                                             : Index(minor_strides[MINOR_RANK - 1]);
            return row + space.minor.offset<MINOR_WALK>(position.minor, minor_strides) + k * stride;
        }
    }

    INLINE Stored<T> &at(const Space &space, Position position, int k) const {
        return data[offset(space, position, k)];
    }

    // A counter's value. A packed one shows the compiler which neighbours differ only in low bits.
    template <int N> INLINE T count(const Space &space, Position position, int k) const {
        constexpr int GROUP = ACCESS == ACCESS_PACKED ? least<int>(N, COUNTER_GROUP) : 1;
        const T origin = T((u64(data) - COUNTER_ORIGIN) / sizeof(T));
        return ((origin + offset(space, position, k & -GROUP)) & -GROUP) | k % GROUP;
    }

    template <int N> INLINE Pack<Item, N> load(const Space &space, Position position) const {
        using Items = Pack<Item, N>;
        if constexpr (ROLE == ROLE_COUNTER)
            return Items::of([&](int k) { return count<N>(space, position, k); });
        else if constexpr (ACCESS == ACCESS_PACKED) return (const Items &)at(space, position, 0);
        else if constexpr (ACCESS == ACCESS_REVERSED) {
            const Items backwards = (const Items &)at(space, position, N - 1);
            return Items::of([&](int k) { return backwards[N - 1 - k]; });
        } else
            return Items::of([&](int k) -> Item {
                if constexpr (ROLE == ROLE_TABLE) return {&at(space, position, k)};
                else return at(space, position, k);
            });
    }

    // Writes element(0) to element(N - 1), cast to the operand's type.
    template <int N, class Element>
    INLINE void store(const Space &space, Position position, Element element) const {
        using Items = Pack<Item, N>;
        // The CPU vectorizes a loop better than it fills and copies a struct.
        if constexpr (WARP > 1 && ACCESS == ACCESS_PACKED)
            (Items &)at(space, position, 0) = Items::of([&](int k) { return item(element(k)); });
        else if constexpr (WARP > 1 && ACCESS == ACCESS_REVERSED)
            (Items &)at(space, position, N - 1) =
                Items::of([&](int k) { return item(element(N - 1 - k)); });
        else
            FOR_UNROLLED (int k = 0; k < N; k++) at(space, position, k) = item(element(k));
    }
};
