// Rows on chip: a team loads its rows into registers once, and the program then folds, scans and
// maps them as often as it likes. Softmax reads and writes each element once.
//
// Each rank holds one chunk (team.cuh). After a reduction, every thread of the team has the result.
//
// The blocks of a SPLIT team wait for each other's totals. That cannot deadlock: blocks take their
// places by ticket, so only the newest team can lack blocks, and a team has no more blocks than the
// device has multiprocessors, so the missing ones start once older teams finish.
#pragma once
#include "folds/team.cuh"

using Chunk = Fragment<SPREAD, BATCH, PACK, COLUMNS, INSIDE>;

struct Team : Chunk {
    Member &me;
    RowFragment each_row;

    INLINE int splits() const { return SPLIT ? int(me.args.splits.value) : 1; }
    INLINE i64 first_entry() const { return i64(me.tile) * splits(); }

    template <class F, class Term, class Tag = NoIndex>
    INLINE auto reduce(F fold, Term term, Tag index = {}) {
        auto totals = fold_chunk<F>(*this, term, index);
        merge_loose_lanes<F>(totals);
        me.merge_ranks<F, /*FOR_ALL=*/true>(totals);
        if (splits() > 1) merge_blocks<F>(totals);
        return per_row([&](At at) { return fold.finish(totals[at], Index(me.args.length)); });
    }

    template <class F, class T> INLINE void merge_blocks(PerRow<T> &totals) {
        me.post_totals<F>(first_entry() + me.split, totals);
        if constexpr (SPLIT && LANES < WARP) {
            totals = me.blocks_by_rank<F, T>(first_entry(), splits());
            me.merge_ranks<F, /*FOR_ALL=*/true>(totals);
        } else if constexpr (SPLIT) {
            if (me.rank == 0) totals = me.gather_totals<F>(first_entry(), splits());
            me.claim_shared();
            if (me.rank == 0) me.publish(totals);
            sync_block();
            totals = per_row([&](At at) { return me.state<T>(0, at); });
        }
    }

    // The ranks' totals, and then those of the team's blocks, which take the ranks' places. A block
    // has no fewer ranks than its team has blocks.
    template <class F, class T, class Carry> INLINE void scan_team(PerRow<T> totals, Carry carry) {
        int place = me.rank;
        FOR_ROLLED (bool has_blocks = splits() > 1;; has_blocks = false) {
            me.scan_ranks<F>(totals, place, [&](At row, T before) {
                carry(row, before);
                totals[row] = F::combine(before, totals[row]);
            });
            if (!has_blocks) return;
            me.post_totals<F>(first_entry() + me.split, totals, int(me.args.depth) - 1);
            place = int(me.split);
            totals = me.blocks_by_rank<F, T>(first_entry(), place);
        }
    }

    // Sklansky's scan (tree.cuh), through the items of a pack, the lanes, the packs and the team.
    // What lies beyond the end of a row reaches no element before it, so it needs no mask.
    template <class F, class Term> INLINE auto scan(F, Term term) {
        using Part = typename F::Part;
        Values<Part, SPREAD, BATCH, PACK> running;
        auto carry_into_pack = [&](At row, int j, Part carry) {
            FOR_UNROLLED (int k = 0; k < ALONG; k++) {
                Part &value = running[{row.row, j, row.item + k}];
                value = F::combine(carry, value);
            }
        };
        auto scan_pack = [&](At row, int j) {
            Part items[ALONG];
            FOR_UNROLLED (int k = 0; k < ALONG; k++) {
                const At at = {row.row, j, row.item + k};
                items[k] = F::lift(term(at), 0);
                running[at] = F::exclusive ? F::template identity<Part>() : items[k];
            }
            return thread_scan<F>(items, [&](int k, Part carry) {
                Part &value = running[{row.row, j, row.item + k}];
                value = F::combine(carry, value);
            });
        };
        const auto chunk_totals = per_row([&](At row) {
            Part totals[BATCH];
            FOR_UNROLLED (int j = 0; j < BATCH; j++)
                totals[j] = lane_scan<F, LANES>(
                    scan_pack(row, j), [&](Part carry) { carry_into_pack(row, j, carry); });
            return thread_scan<F>(totals,
                                  [&](int j, Part carry) { carry_into_pack(row, j, carry); });
        });

        scan_team<F>(chunk_totals, [&](At row, Part carry) {
            FOR_UNROLLED (int j = 0; j < BATCH; j++) carry_into_pack(row, j, carry);
        });
        if constexpr (F::exclusive)
            if (packs.first == 0) chunk_totals.each([&](At row) { running[row] = F::empty(); });
        return map([&](At at) { return F::settle(running[at]); });
    }
};

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    Index tile = Index(block), split = 0;
    if (SPLIT && args.splits.value > 1) {
        const u32 blocks = u32(args.tiles.value * args.splits.value);
        tile = Index(take_ticket(args.scratch.counters, blocks, shared.ticket, [] {}));
        split = split_off(tile, args.splits);
    }
    Member me(args, shared, tile, split);
    const Index begin = (split * Index(args.depth) + me.rank) * CHUNK;
    Team team = {me.chunk<Chunk>(program.space, begin), me,
                 me.row_fragment(program.space, split == 0)};
    program.compute(team);
}
