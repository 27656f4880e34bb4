// Counts the digits of each row's keys, for all the passes of a radix sort (radix.cuh) at once.
#pragma once
#include "folds/sorting.cuh"

constexpr int MOST_PASSES = sizeof(Key);

using Args = DigitArgs;
struct Shared {
    u32 counts[MOST_PASSES * RADIX];
};

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const Digits &digits = args.digits;
    const int passes = int(digits.passes);
    FOR_ROLLED (int k = thread_index(); k < MOST_PASSES * RADIX; k += THREADS) shared.counts[k] = 0;
    sync_block();

    Index row = Index(block);
    const Index begin = split_off(row, args.spans) * Index(args.span);
    const int count = int(least<i64>(args.span, digits.length - begin));
    FOR_ROLLED (int first = thread_index(); first < count; first += THREADS * BATCH) {
        const Terms<BATCH, 1> loaded(
            program, steps_within(row * Index(digits.length) + begin, count, first, THREADS));
        FOR_UNROLLED (int j = 0; j < BATCH; j++) {
            // Digits that no pass needs are counted too, since that is quicker than a test.
            auto rest = op::sort_key<DESCENDS>(loaded.terms[{0, j, 0}]) >> int(digits.first_bit);
            if (!loaded.has_pack(j)) continue;
            FOR_UNROLLED (int pass = 0; pass < MOST_PASSES; pass++, rest >>= RADIX_BITS)
                add_shared(&shared.counts[pass * RADIX + rest % RADIX], 1);
        }
    }

    sync_block();
    u64 *counts = digits.counts + i64(row) * passes * RADIX;
    FOR_ROLLED (int k = thread_index(); k < passes * RADIX; k += THREADS)
        if (shared.counts[k]) add_to(counts + k, u64(shared.counts[k]));
}
