// Element-wise work along one flat index. A thread handles BATCH packs, THREADS packs apart, and
// the first block also takes the elements after the last whole pack.
#pragma once
#include "block/fragment.cuh"

using Args = MapArgs;
struct Shared {};

INLINE void run(const Args &args, const Program &program, Shared &, u32 block) {
    const Index size = Index(args.size), packed = size / PACK * PACK;
    const Index first = (Index(block) * (THREADS * BATCH) + thread_index()) * PACK;
    if (first < packed) {
        const Steps packs = Steps::until(packed, first, THREADS * PACK);
        auto fragment = flat_fragment<BATCH, PACK>(program.space, packs);
        program.compute(fragment);
    }
    if (PACK > 1 && block == 0)
        FOR_ROLLED (Index index = packed + thread_index(); index < size; index += THREADS) {
            auto fragment = flat_fragment<1, 1>(program.space, Steps::only(index));
            program.compute(fragment);
        }
}
