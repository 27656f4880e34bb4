// Reductions of rows of any length, in one pass and one launch. Several folds can share the pass.
//
// Each rank streams through its chunks (team.cuh). It keeps the totals of finished subtrees on a
// stack, as a binary counter keeps bits: after chunks 0 to 5, it holds the trees of 0 to 3 and of
// 4 to 5. Then the block merges its ranks.
//
// The blocks of a SPLIT team form groups. The last of a group to finish merges the group's totals
// in index order, and so on up: timing decides who adds, never in what order. It waits only for
// blocks that have already posted.
#pragma once
#include "folds/team.cuh"

template <class F> struct Accumulator {
    using Total = typename F::Total;
    PerRow<Total> totals = per_row([](At) { return F::template identity<Total>(); });
    PerRow<Total> stack[F::any_order ? 1 : LEVELS];

    INLINE void merge_after(const PerRow<Total> &earlier) {
        totals.each([&](At at) { totals[at] = F::merge(earlier[at], totals[at]); });
    }

    // After the last turn, `totals` has the tree of all the chunks.
    INLINE void push(const PerRow<Total> &chunk, int turn, bool last) {
        if constexpr (F::any_order) merge_after(chunk);
        else {
            totals = chunk;
            carry(turn, last);
        }
    }

    template <int LEVEL = 0> INLINE void carry(int turn, bool last) {
        if constexpr (LEVEL < LEVELS) {
            if (turn >> LEVEL & 1) merge_after(stack[LEVEL]);
            else if (!last) {
                stack[LEVEL] = totals;
                return;
            }
            carry<LEVEL + 1>(turn, last);
        }
    }
};

template <class List> struct Accumulators;
template <class... F> struct Accumulators<FoldList<F...>> : Accumulator<F>... {
    // Calls visit(fold, its totals) for each fold.
    template <class Visit> INLINE void each(Visit visit) {
        (visit(F{}, Accumulator<F>::totals), ...);
    }
};
using Totals = Accumulators<Folds>;

// What the program's `compute` sees: one chunk.
template <class Chunk> struct Turn : Chunk {
    Totals &totals;
    int turn;
    bool last;

    template <class F, class Term, class Tag = NoIndex>
    INLINE void fold(F, Term term, Tag index = {}) {
        totals.Accumulator<F>::push(fold_chunk<F>(*this, term, index), turn, last);
    }
};

// What its `finish` sees: the whole rows' totals.
struct Ending : RowFragment {
    const Totals &totals;
    Index length;

    template <class F> INLINE auto total(F fold) const {
        const Accumulator<F> &own = totals;
        return per_row([&](At at) { return fold.finish(own.totals[at], length); });
    }
};

// A warp's ranks take the same path, since they shuffle together.
INLINE void stream_chunks(const Program &program, const Member &me, Totals &totals) {
    using Whole = Fragment<SPREAD, BATCH, PACK, COLUMNS, BATCH>;
    using Edge = Fragment<SPREAD, BATCH, PACK, COLUMNS, 0, PARTIAL>;
    const Args &args = me.args;
    auto begin_of = [&](int rank) {
        return Index(least((me.split * args.depth + rank) * args.turns * CHUNK, args.length));
    };
    const bool one_rank = LANES == WARP || !DEEP;
    const Index begin = begin_of(me.rank);
    const Index most =
        Index(args.length) - (one_rank ? begin : begin_of(shuffle_value(me.rank, 0)));
    const Index fewest =
        Index(args.length) - (one_rank ? begin : begin_of(shuffle_value(me.rank, WARP - 1)));
    const int turns = int(least<Index>(Index(args.turns), (most + CHUNK - 1) / CHUNK));
    const int whole_turns = int(least<Index>(turns, fewest / CHUNK));

    int turn = 0;
    FOR_ROLLED (; turn < whole_turns; turn++) {
        Turn<Whole> chunk = {me.chunk<Whole>(program.space, begin + Index(turn) * CHUNK), totals,
                             turn, turn == turns - 1};
        program.compute(chunk);
    }
    if constexpr (HAS_EDGE)
        FOR_ROLLED (; turn < turns; turn++) {
            Turn<Edge> chunk = {me.chunk<Edge>(program.space, begin + Index(turn) * CHUNK), totals,
                                turn, turn == turns - 1};
            program.compute(chunk);
        }
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    Index node = SPLIT ? Index(block) : 0;
    const Index tile = SPLIT ? split_off(node, args.tiles) : Index(block);
    Member me(args, shared, tile, node);
    Totals totals;
    stream_chunks(program, me, totals);
    totals.each([&](auto fold, auto &own) { merge_loose_lanes<decltype(fold)>(own); });

    // Each level of the tree has `nodes` entries for every tile, and a counter for every group.
    i64 entries = 0, counters = 0;
    FOR_ROLLED (int nodes = SPLIT ? int(args.splits.value) : 1;;) {
        totals.each([&](auto fold, auto &own) { me.merge_ranks<decltype(fold), false>(own); });
        if (nodes == 1) break;
        constexpr int PER_RANK = LANES * GATHER;
        const int radix = int(args.depth) * PER_RANK;
        const int group = int(node) / radix, groups = (nodes - 1) / radix + 1;
        const int members = least(radix, nodes - group * radix);
        const i64 first = entries + i64(tile) * nodes;
        totals.each(
            [&](auto fold, auto &own) { me.post_totals<decltype(fold)>(first + node, own); });
        u32 *counter = args.scratch.counters + counters + i64(tile) * groups + group;
        if (take_ticket(counter, members, shared.ticket, [] {}) != u32(members - 1)) return;
        totals.each([&](auto fold, auto &own) {
            const int skipped = me.rank * PER_RANK;
            own = me.gather_totals<decltype(fold)>(first + group * radix + skipped,
                                                   members - skipped);
        });
        sync_block(); // before the next ticket
        entries += args.tiles.value * nodes;
        counters += args.tiles.value * groups;
        node = group;
        nodes = groups;
    }
    Ending ending = {me.row_fragment(program.space, true), totals, Index(args.length)};
    if (ending.writes) program.finish(ending);
}
