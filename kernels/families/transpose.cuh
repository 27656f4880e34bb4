// Element-wise work whose operands disagree on the fast axis.
//
// A block covers a tile of THREADS * BATCH elements. Its threads walk crosswise operands down the
// major index and all others along the minor, then trade the crosswise values in shared memory.
#pragma once
#include "block/fragment.cuh"

constexpr int TILE = THREADS * BATCH;
constexpr int log2_of(int n) { return n > 1 ? 1 + log2_of(n / 2) : 0; }

using Args = TransposeArgs;
struct Shared {
    Cell cells[TILE + TILE / 32]; // as wide as the widest crosswise operand

    template <class T> INLINE T &cell(int at) { return ((T *)cells)[at + at / 32]; }
};

struct Square {
    const Space &space;
    Shared &shared;
    int width_bits, height_bits;
    Index top, left;
    int last_row, last_column;

    struct Spot {
        int row, column;
    };

    // Of the thread's j-th element.
    INLINE Spot spot(int j, bool crosswise) const {
        const int n = j * THREADS + thread_index();
        return crosswise ? Spot{n & ((1 << height_bits) - 1), n >> height_bits}
                         : Spot{n >> width_bits, n & ((1 << width_bits) - 1)};
    }

    template <class Input> INLINE auto load(const Input &input) const {
        Loaded<Input, 1, BATCH, 1> loaded;
        FOR_UNROLLED (int j = 0; j < BATCH; j++) {
            const auto [row, column] = spot(j, Input::role == ROLE_CROSSWISE);
            loaded.packs[0][j] = input.template load<1>(
                space, {top + least(row, last_row), left + least(column, last_column)});
        }
        return loaded;
    }

    // The program calls this for each crosswise input, once all its loads have started.
    template <class Input> INLINE void transpose(Loaded<Input, 1, BATCH, 1> &loaded) const {
        using Item = Pack<typename Input::Item, 1>;
        FOR_UNROLLED (int j = 0; j < BATCH; j++) {
            const auto [row, column] = spot(j, true);
            shared.cell<Item>((row << width_bits) + column) = loaded.packs[0][j];
        }
        sync_block();
        FOR_UNROLLED (int j = 0; j < BATCH; j++)
            loaded.packs[0][j] = shared.cell<Item>(j * THREADS + thread_index());
        sync_block();
    }

    template <class Each> static INLINE auto map(Each each) { return tabulate<1, BATCH, 1>(each); }

    template <class Output, class Source>
    INLINE void store(const Output &output, const Source &source) const {
        FOR_UNROLLED (int j = 0; j < BATCH; j++) {
            const auto [row, column] = spot(j, false);
            if (row <= last_row && column <= last_column)
                output.template store<1>(space, {top + row, left + column},
                                         [&](int) { return source[{0, j, 0}]; });
        }
    }
};

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    constexpr int TILE_BITS = log2_of(TILE);
    const int width_bits = int(args.width_bits), height_bits = TILE_BITS - width_bits;
    Index top = Index(block);
    const Index left = split_off(top, args.across) << width_bits;
    top <<= height_bits;
    const int last_row = int(least<Index>(Index(args.major) - top, TILE)) - 1;
    const int last_column = int(least<Index>(Index(args.minor) - left, TILE)) - 1;
    Square square = {program.space, shared, width_bits, height_bits,
                     top,           left,   last_row,   last_column};
    program.compute(square);
}
