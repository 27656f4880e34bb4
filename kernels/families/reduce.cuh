// Reduction over any axes, in one launch.
//
// With COLUMNS, neighbouring threads own neighbouring outputs and packs run across outputs.
// Otherwise they share an output and packs run along its terms. A thread keeps loads in flight
// either for BATCH terms of one output or, where outputs have few terms, for one term of SPREAD
// outputs. Where several blocks share an output, the last of each group to finish combines the
// group's totals in index order, and so on up a tree: timing decides who adds, never in what order.
#pragma once
#include "block/grid_scratch.cuh"

constexpr int ACROSS = COLUMNS ? PACK : 1, ALONG = PACK / ACROSS;

using Args = ReduceArgs;
struct Shared {
    Total totals[SPREAD == 1 ? ACROSS : 1][THREADS];
    u32 turn;
};

template <int N> INLINE Fetched<N> fetch_terms(const Program &program, Index output, Index at) {
    return COLUMNS ? program.fetch<N>(at, output) : program.fetch<N>(output, at);
}

struct Member {
    int rank;             // among the threads that share its outputs
    Index first, outputs; // in packs: this thread's first output, and the count of all
    int step;             // from one of its outputs to the next
    Total totals[SPREAD][ACROSS];

    INLINE Index output(int s) const { return least(first + s * step, outputs - 1) * ACROSS; }

    INLINE void add_packs(const Program &program, Index begin, Index end, int depth) {
        FOR_ROLLED (Index at = begin + rank; at < end; at += depth * BATCH) {
            Fetched<PACK> fetched[SPREAD][BATCH];
            FOR_UNROLLED (int s = 0; s < SPREAD; s++)
                FOR_UNROLLED (int j = 0; j < BATCH; j++)
                    fetched[s][j] = fetch_terms<PACK>(
                        program, output(s), (j ? least(at + j * depth, end - 1) : at) * ALONG);
            FOR_UNROLLED (int s = 0; s < SPREAD; s++)
                FOR_UNROLLED (int c = 0; c < ACROSS; c++) {
                    Part batch = combine_all<BATCH>([&](int j) {
                        Part pack = combine_all<ALONG>(
                            [&](int k) { return term(program, fetched[s][j], c + k); });
                        return j == 0 || at + j * depth < end ? pack : identity<Part>();
                    });
                    totals[s][c] = combine(totals[s][c], cast<Total>(batch));
                }
        }
    }

    // The terms after the last whole pack.
    INLINE void add_rest(const Program &program, Index length, int depth) {
        Total rest[SPREAD];
        FOR_UNROLLED (Total &total : rest) total = identity<Total>();
        FOR_ROLLED (Index at = length / ALONG * ALONG + rank; at < length; at += depth)
            FOR_UNROLLED (int s = 0; s < SPREAD; s++)
                rest[s] = combine(rest[s], cast<Total>(term_at(program, output(s), at)));
        FOR_UNROLLED (int s = 0; s < SPREAD; s++) totals[s][0] = combine(totals[s][0], rest[s]);
    }

    INLINE void combine_warp(int depth) {
        FOR_ROLLED (int distance = 1; distance < least(depth, WARP); distance *= 2)
            FOR_UNROLLED (int s = 0; s < SPREAD; s++) {
                auto words = reinterpret<TotalWords>(totals[s][0]);
                FOR_UNROLLED (u32 &word : words.at) word = shuffle(word, thread_index() ^ distance);
                totals[s][0] = combine(totals[s][0], reinterpret<Total>(words));
            }
    }

    // Leaves each output's total with the thread of rank 0.
    INLINE void combine_team(const Args &args, Shared &shared) {
        const int depth = int(args.depth), thread = thread_index();
        if (!COLUMNS) combine_warp(depth);
        if constexpr (SPREAD == 1) {
            const int lanes = COLUMNS ? int(args.lanes.value) : 1;
            FOR_ROLLED (int distance = COLUMNS ? 1 : WARP; distance < depth; distance *= 2) {
                const int place = rank & (2 * distance - 1), other = thread + distance * lanes;
                if (place == distance)
                    FOR_UNROLLED (int c = 0; c < ACROSS; c++)
                        shared.totals[c][thread] = totals[0][c];
                sync_block();
                if (place == 0 && rank + distance < depth && other < THREADS)
                    FOR_UNROLLED (int c = 0; c < ACROSS; c++)
                        totals[0][c] = combine(totals[0][c], shared.totals[c][other]);
            }
        }
    }
};

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const int depth = int(args.depth), lanes = int(args.lanes.value);
    Index team = thread_index(), rank = split_off(team, args.team), node = Index(block);
    const Index lane = split_off(rank, args.lanes), tile = split_off(node, args.tiles);
    const int step = lanes * int(args.teams), slot = int(team * lanes + lane);
    Member me = {int(rank), tile * (step * SPREAD) + slot, Index(args.outputs) / ACROSS, step, {}};
    FOR_UNROLLED (auto &pack : me.totals)
        FOR_UNROLLED (Total &total : pack) total = identity<Total>();
    const bool employed = slot < step && (!COLUMNS || me.first < me.outputs);

    const Index packs = Index(args.length) / ALONG, begin = node * Index(args.span);
    if (employed) me.add_packs(program, begin, least(begin + Index(args.span), packs), depth);
    if (Index(args.length) % ALONG && node == 0) me.add_rest(program, Index(args.length), depth);

    // Each level of the tree has `nodes` totals for every output, and a counter for every group.
    i64 places = 0, counters = 0;
    FOR_ROLLED (int nodes = SPREAD == 1 ? int(args.splits) : 1;;) {
        me.combine_team(args, shared);
        if (nodes == 1) break;
        const int radix = depth * FOLD, group = int(node) / radix, groups = (nodes - 1) / radix + 1;
        const int members = least(radix, nodes - group * radix);
        auto place = [&](i64 of, int c) {
            return places + ((i64(tile) * nodes + of) * ACROSS + c) * step + slot;
        };
        if (employed && me.rank == 0)
            FOR_UNROLLED (int c = 0; c < ACROSS; c++)
                post(args.board, place(node, c), me.totals[0][c]);
        u32 *counter = args.board.counters + counters + i64(tile) * groups + group;
        if (take_turn(counter, members, shared.turn, [] {}) != u32(members - 1)) return;
        const int count = employed ? (members - me.rank + depth - 1) / depth : 0;
        FOR_UNROLLED (int c = 0; c < ACROSS; c++)
            me.totals[0][c] = collect(args.board, place(group * radix + me.rank, c), count,
                                      depth * ACROSS * step);
        sync_block();
        places += args.tiles.value * nodes * ACROSS * step, counters += args.tiles.value * groups;
        node = group, nodes = groups;
    }

    FOR_UNROLLED (int s = 0; s < SPREAD; s++)
        if (employed && me.rank == 0 && me.first + s * step < me.outputs) {
            auto result = [&](int c) { return Reducer::finish(me.totals[s][c], args.count); };
            program.store<ACROSS>(COLUMNS ? 0 : me.output(s), COLUMNS ? me.output(s) : 0, result);
            if (!COLUMNS && s == 0 && args.readback.slots)
                post</*TO_HOST=*/true>(args.readback, 0, program.output.item(result(0)));
        }
}
