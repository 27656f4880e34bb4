// The elements that one thread works on, in registers.
//
// A generated program (csrc/jit/source.c) never sees an index. It asks a fragment to `load` each
// input, to `map` a function over the elements, and to `store` the results. Each family of kernels
// decides only which elements a thread has, so one program serves them all. A load starts every
// access of the fragment before any is used, which keeps enough bytes in flight.
#pragma once
#include "block/operand.cuh"

// One of a fragment's elements: it has rows, which have packs, which have items.
struct At {
    int row, pack, item;
};

// A value for each element. An extent of 1 broadcasts, as in NumPy.
template <class T, int ROWS, int PACKS, int ITEMS> struct Values {
    T values[ROWS][PACKS][ITEMS];

    INLINE T &operator[](At at) { return values[at.row][at.pack][at.item]; }
    INLINE T operator[](At at) const {
        return values[ROWS > 1 ? at.row : 0][PACKS > 1 ? at.pack : 0][ITEMS > 1 ? at.item : 0];
    }

    template <class Visit> static INLINE void each(Visit visit) {
        FOR_UNROLLED (int row = 0; row < ROWS; row++)
            FOR_UNROLLED (int pack = 0; pack < PACKS; pack++)
                FOR_UNROLLED (int item = 0; item < ITEMS; item++) visit(At{row, pack, item});
    }
};

// The values each(at), for every element.
template <int ROWS, int PACKS, int ITEMS, class Each> INLINE auto tabulate(Each each) {
    Values<decltype(each(At{})), ROWS, PACKS, ITEMS> table;
    table.each([&](At at) { table[at] = each(at); });
    return table;
}

// An input's elements, which stay packed until they are used.
template <class Input, int ROWS, int PACKS, int ITEMS> struct Loaded {
    Pack<typename Input::Item, ITEMS> packs[ROWS][PACKS];

    INLINE auto operator[](At at) const {
        const auto &pack = packs[at.row][PACKS > 1 ? at.pack : 0];
        return cast<typename Input::Value>(pack[ITEMS > 1 ? at.item : 0]);
    }
};

// Indices that are `step` apart. The j-th of them exists while j * pace < left.
struct Steps {
    Index first, step, left, pace;

    static INLINE Steps until(Index end, Index first, Index step) {
        return {first, step, end - first, step};
    }
    static INLINE Steps only(Index index) { return {index, 0, 1, 0}; }

    INLINE bool has(int j, int k = 0) const { return j * pace + k < left; }
    INLINE Index operator[](int j) const { return first + j * step; }
};

// Rows step along the major index and packs along the minor one or, if SWAPPED, the other way
// round. Items always run along the minor index.
//
// The first INSIDE packs are known to exist. Where a pack or a row does not, the fragment loads the
// one at index 0, so the program only ever runs on real elements, and stores nothing. A pack exists
// or does not as a whole, unless the fragment is PARTIAL.
template <int ROWS, int PACKS, int ITEMS, bool SWAPPED = false, int INSIDE = 0,
          bool PARTIAL = false>
struct Fragment {
    static constexpr bool partial = PARTIAL;
    const Space &space;
    Steps rows, packs;
    bool writes = true; // false for a thread that only repeats another's work

    INLINE bool has_pack(int j) const { return j < INSIDE || packs.has(j); }
    INLINE bool has_item(int j, int k) const { return j < INSIDE || packs.has(j, PARTIAL ? k : 0); }

    static INLINE Position position(Index row, Index pack) {
        return SWAPPED ? Position{pack, row} : Position{row, pack};
    }

    template <class Input> INLINE auto load(const Input &input) const {
        Loaded<Input, ROWS, PACKS, ITEMS> loaded;
        Values<bool, ROWS, PACKS, 1>::each([&](At at) {
            const int j = at.pack;
            const Index row = rows.has(at.row) ? rows[at.row] : 0;
            auto &pack = loaded.packs[at.row][j];
            if (PARTIAL && j >= INSIDE)
                pack = pack.of([&](int k) {
                    const Index index = has_item(j, k) ? packs[j] + k : 0;
                    return input.template load<1>(space, position(row, index))[0];
                });
            else
                pack = input.template load<ITEMS>(space, position(row, has_pack(j) ? packs[j] : 0));
        });
        return loaded;
    }

    template <class Each> static INLINE auto map(Each each) {
        return tabulate<ROWS, PACKS, ITEMS>(each);
    }

    template <class Output, class Source>
    INLINE void store(const Output &output, const Source &source) const {
        static_assert(!PARTIAL);
        Values<bool, ROWS, PACKS, 1>::each([&](At at) {
            if (writes && rows.has(at.row) && has_pack(at.pack))
                output.template store<ITEMS>(space, position(rows[at.row], packs[at.pack]),
                                             [&](int k) { return source[{at.row, at.pack, k}]; });
        });
    }
};

// Packs along the minor index alone.
template <int PACKS, int ITEMS> INLINE auto flat_fragment(const Space &space, Steps packs) {
    return Fragment<1, PACKS, ITEMS, false, 1>{space, Steps::only(0), packs};
}
