// Element-wise work along one flat index. A thread handles BATCH packs, THREADS packs apart.
#pragma once
#include "block/program.cuh"

using Args = MapArgs;
struct Shared {};

INLINE void run(const Args &args, const Program &program, Shared &, u32 block) {
    const Index size = Index(args.minor), packs = size / PACK;
    const Index first = Index(block) * (THREADS * BATCH) + thread_index();
    if (first < packs) {
        Fetched<PACK> fetched[BATCH];
        FOR_UNROLLED (int j = 0; j < BATCH; j++)
            fetched[j] = program.fetch<PACK>(0, least(first + j * THREADS, packs - 1) * PACK);
        Value values[BATCH][PACK]; // all before any store, which a read of a table could not pass
        FOR_UNROLLED (int j = 0; j < BATCH; j++)
            FOR_UNROLLED (int k = 0; k < PACK; k++) values[j][k] = program.compute(fetched[j], k);
        FOR_UNROLLED (int j = 0; j < BATCH; j++)
            if (first + j * THREADS < packs)
                program.store<PACK>(0, (first + j * THREADS) * PACK,
                                    [&](int k) { return values[j][k]; });
    }
    if (PACK > 1 && block == 0)
        FOR_ROLLED (Index i = packs * PACK + thread_index(); i < size; i += THREADS)
            program.compute_and_store(program.fetch<1>(0, i), 0, i);
}
