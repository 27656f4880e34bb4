// A tile of whole rows or segments, for the families that sort on chip.
#pragma once
#include "block/offsets.cuh"
#include "folds/sorting.cuh"

// The cells from `begin` up to `end`.
struct Stretch {
    int begin, end;
};

// A block's part of the array.
struct Share {
    const TileSortArgs &args;
    const Cut *cut;
    Index top;
    int count;

    INLINE Share(const TileSortArgs &args, u32 block) : args(args), cut(args.segments.cuts) {
        if constexpr (RAGGED) {
            Index stack = Index(block);
            cut += split_off(stack, args.tiles);
            top = stack * Index(args.length.value) + Index(cut->row);
            count = int(cut[1].row - cut->row);
        } else {
            top = Index(block) * Index(args.tile_items);
            count = int(least<i64>(args.tile_items, args.size - top));
        }
    }

    // Calls put(cell, key) for the thread's share of the cells.
    template <class Put> INLINE void load(const Program &program, Put put) const {
        int first = thread_index();
        FOR_ROLLED (; first + (BATCH - 1) * THREADS < count; first += THREADS * BATCH) {
            const Terms<BATCH, 1, BATCH> loaded(program, {top + first, THREADS});
            loaded.terms.each([&](At at) { put(first + at.pack * THREADS, loaded.terms[at]); });
        }
        if (first >= count) return;
        const Terms<BATCH, 1> loaded(program, steps_within(top, count, first, THREADS));
        loaded.terms.each([&](At at) {
            if (loaded.has_pack(at.pack)) put(first + at.pack * THREADS, loaded.terms[at]);
        });
    }

    // The rows or segments of the tile.
    INLINE i64 count_stretches() const {
        return RAGGED ? cut[1].segment - cut->segment : quotient(count, args.length);
    }

    INLINE Stretch stretch(i64 k) const {
        if constexpr (RAGGED)
            return {int(start(cut->segment + k)), int(start(cut->segment + k + 1))};
        else return {int(k) * int(args.length.value), int(k + 1) * int(args.length.value)};
    }

    // The cell at which a segment starts.
    INLINE i64 start(i64 number) const { return i64(offset_at(args.segments, number)) - cut->row; }

    // The row or segment that has a cell. `number` is a segment that is no later, and becomes that.
    INLINE Stretch around(int cell, i64 &number) const {
        if constexpr (RAGGED) {
            if (start(number + 1) <= cell) number++;
            if (start(number + 1) <= cell)
                number =
                    last_at_most(number, cut[1].segment, cell, [&](i64 k) { return start(k); });
            return stretch(number - cut->segment);
        } else return stretch(quotient(cell, args.length));
    }
};
