// The key at one rank of each row, by narrowing a range. A block takes a few rows in turn. It HOLDS
// a short row in registers, and reads a longer one again for each step.
#pragma once
#include "folds/narrowing.cuh"

using Args = RankArgs;
using Shared = Narrowing;

INLINE auto row_source(const Program &program, Index top, int length) {
    if constexpr (HOLDS)
        return Keys<BATCH, INSIDE>(program, steps_within(top, length, thread_index(), THREADS));
    else return Stream{program, top, length};
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const Ranked &ranked = args.ranked;
    const Index first = Index(block) * Index(args.turns), length = Index(ranked.length);
    const Index end = least(first + Index(args.turns), Index(ranked.rows));
    FOR_ROLLED (Index row = first; row < end; row++) {
        const auto source = row_source(program, row * length, int(length));
        const Range whole = shared.whole(source, rank_of_row(program, row * length), length);
        const Range range = shared.settled(source, whole);
        const Gaps gaps = shared.measure_gaps(source, range);
        if (thread_index() == 0) put_ranked(ranked, row, range, gaps, whole.low + whole.span);
    }
}
