// Runs the program exactly once for each element, for what its routine does, and stores nothing.
// A thread takes elements that are `threads` apart, so that it can keep one part of a workspace.
#pragma once
#include "block/fragment.cuh"

using Args = EachArgs;
struct Shared {};

INLINE void run(const Args &args, const Program &program, Shared &, u32 block) {
    FOR_ROLLED (i64 index = i64(block) * THREADS + thread_index(); index < args.size;
                index += args.threads) {
        auto fragment = flat_fragment<1, 1>(program.space, Steps::only(Index(index)));
        fragment.writes = false;
        program.compute(fragment);
    }
}
