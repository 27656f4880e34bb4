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
        else if constexpr (WALK == WALK_LINEAR) return index * Index(strides[RANK - 1]);
        else {
            Index total = 0;
            FOR_UNROLLED (int axis = RANK - 1; axis > 0; axis--)
                total += split_off(index, extents[axis]) * Index(strides[axis]);
            return total + index * Index(strides[0]);
        }
    }
};

struct Space {
    Group<MAJOR_RANK> major;
    Group<MINOR_RANK> minor;
};

template <class T, int MAJOR_WALK, int MINOR_WALK, int REACH, int ROLE> struct Operand {
    using Item = Pick<ROLE == ROLE_TABLE, Table<T>, Stored<T>>;
    static constexpr int role = ROLE;
    Stored<T> *data;
    i64 major_strides[MAJOR_RANK], minor_strides[MINOR_RANK];

    template <class From> static INLINE Item item(From value) { return cast<T>(value); }
    static INLINE auto value(Item item) { return cast<Pick<ROLE == ROLE_TABLE, Item, T>>(item); }

    // Of element k of the pack that starts at (major, minor).
    INLINE Index offset(const Space &space, Index major, Index minor, int k) const {
        const Index row = space.major.offset<MAJOR_WALK>(major, major_strides);
        if constexpr (REACH == REACH_EACH)
            return row + space.minor.offset<MINOR_WALK>(minor + k, minor_strides);
        return row + space.minor.offset<MINOR_WALK>(minor, minor_strides) +
               (REACH == REACH_STEPPED ? k * Index(minor_strides[MINOR_RANK - 1]) : 0);
    }

    INLINE Stored<T> &at(const Space &space, Index major, Index minor, int k) const {
        return data[offset(space, major, minor, k)];
    }

    template <int N> INLINE Pack<Item, N> load(const Space &space, Index major, Index minor) const {
        if constexpr (REACH == REACH_PACKED)
            return (const Pack<Item, N> &)at(space, major, minor, 0);
        else
            return Pack<Item, N>::of([&](int k) -> Item {
                if constexpr (ROLE == ROLE_TABLE) return {data};
                else if constexpr (ROLE == ROLE_COUNTER)
                    return T((u64(data) - COUNTER_ORIGIN) / sizeof(T)) +
                           offset(space, major, minor, k);
                else return at(space, major, minor, k);
            });
    }

    template <int N, class Element>
    INLINE void store(const Space &space, Index major, Index minor, Element element) const {
        auto pack = Pack<Item, N>::of([&](int k) { return item(element(k)); });
        if constexpr (REACH == REACH_PACKED) (Pack<Item, N> &)at(space, major, minor, 0) = pack;
        else
            FOR_UNROLLED (int k = 0; k < N; k++) at(space, major, minor, k) = pack[k];
    }
};
