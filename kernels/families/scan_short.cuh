// Running totals down a few rows of many columns, which would leave a tile nearly empty.
// A thread walks SPREAD packs of columns from top to bottom.
#pragma once
#include "folds/folds.cuh"

using Args = MapArgs;
struct Shared {};

INLINE void run(const Args &args, const Program &program, Shared &, u32 block) {
    const Index packs = Index(args.minor) / PACK;
    const Index first = Index(block) * (THREADS * SPREAD) + thread_index();
    if (first >= packs) return;
    Part totals[SPREAD][PACK];
    FOR_UNROLLED (auto &pack : totals)
        FOR_UNROLLED (Part &total : pack) total = identity<Part>();
    FOR_ROLLED (Index row = 0; row < Index(args.major); row++) {
        Fetched<PACK> fetched[SPREAD];
        FOR_UNROLLED (int s = 0; s < SPREAD; s++)
            fetched[s] = program.fetch<PACK>(row, least(first + s * THREADS, packs - 1) * PACK);
        FOR_UNROLLED (int s = 0; s < SPREAD; s++)
            if (first + s * THREADS < packs)
                program.store<PACK>(row, (first + s * THREADS) * PACK, [&](int k) {
                    const Part before = row ? totals[s][k] : empty_total();
                    totals[s][k] = combine(totals[s][k], term(program, fetched[s], k));
                    return Reducer::settle(EXCLUSIVE ? before : totals[s][k]);
                });
    }
}
