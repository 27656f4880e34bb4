// Element-wise work whose operands disagree on the fast axis.
//
// A block covers a tile of THREADS * BATCH elements. Its threads walk crosswise operands down the
// major index and all others along the minor, then trade the crosswise values in shared memory.
#pragma once
#include "block/program.cuh"

constexpr int TILE = THREADS * BATCH;

using Args = TransposeArgs;
struct Shared {
    Part cells[TILE + TILE / 32]; // Part is as wide as the widest crosswise operand

    template <class T> INLINE T &cell(int at) { return ((T *)cells)[at + at / 32]; }
};

constexpr int bits_of(int n) { return n > 1 ? 1 + bits_of(n / 2) : 0; }

struct Place {
    int row, column;
};

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    constexpr int TILE_BITS = bits_of(TILE);
    const int width_bits = int(args.width_bits), height_bits = TILE_BITS - width_bits;
    Index top = Index(block);
    const Index left = split_off(top, args.across) << width_bits;
    top <<= height_bits;
    const int last_row = int(least<Index>(Index(args.major) - top, TILE)) - 1;
    const int last_column = int(least<Index>(Index(args.minor) - left, TILE)) - 1;
    auto place = [&](int j, bool crosswise) {
        int at = j * THREADS + thread_index();
        return crosswise ? Place{at & ((1 << height_bits) - 1), at >> height_bits}
                         : Place{at >> width_bits, at & ((1 << width_bits) - 1)};
    };

    Fetched<1> fetched[BATCH];
    program.each_input<1>([&](const auto &input, auto member) {
        FOR_UNROLLED (int j = 0; j < BATCH; j++) {
            Place at = place(j, input.role == ROLE_CROSSWISE);
            fetched[j].*member = input.template load<1>(
                program.space, top + least(at.row, last_row), left + least(at.column, last_column));
        }
    });
    program.each_input<1>([&](const auto &input, auto member) {
        using Cell = decltype(input.template load<1>(program.space, 0, 0));
        if (input.role != ROLE_CROSSWISE) return;
        FOR_UNROLLED (int j = 0; j < BATCH; j++) {
            Place at = place(j, true);
            shared.cell<Cell>((at.row << width_bits) + at.column) = fetched[j].*member;
        }
        sync_block();
        FOR_UNROLLED (int j = 0; j < BATCH; j++)
            fetched[j].*member = shared.cell<Cell>(j * THREADS + thread_index());
        sync_block();
    });
    FOR_UNROLLED (int j = 0; j < BATCH; j++) {
        Place at = place(j, false);
        if (at.row <= last_row && at.column <= last_column)
            program.compute_and_store(fetched[j], top + at.row, left + at.column);
    }
}
