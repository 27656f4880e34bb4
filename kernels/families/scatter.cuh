// Combines each term into the output at its own place. A place out of range is skipped.
//
// Only reducers whose result is the same in any order come here. With COLUMNS, the output is small,
// so a block gathers its terms in shared memory first, in several copies that share out the
// traffic.
#pragma once
#include "folds/folds.cuh"

constexpr bool ADDS = same<Reducer, fold::add>, OVERWRITES = same<Reducer, fold::overwrite>;

using Args = ScatterArgs;
struct Shared {
    Part bins[COLUMNS ? SCATTER_BIN_BYTES / sizeof(Part) : 1];
};

template <class T> INLINE bool same_bits(T a, T b) {
    if constexpr (OVERWRITES) return false;
    else return reinterpret<Wrapping<T>>(a) == reinterpret<Wrapping<T>>(b);
}

// Of two zeros, the sign decides.
template <class T> INLINE T combine_unordered(T a, T b) {
    if constexpr (is_real<T>)
        if (a == b) return combine(op::copysign(T(1), a), op::copysign(T(1), b)) * op::fabs(a);
    return combine(a, b);
}

// Swaps the aligned word that holds the item. `guess` is the item's value now or earlier.
template <class T, class Term> INLINE void combine_by_swapping(T *item, T guess, Term term) {
    using Word = Wrapping<T>;
    using Bits = Pick<sizeof(T) == 1, u8, Pick<sizeof(T) == 2, u16, Word>>;
    const int skew = int(u64(item) % sizeof(Word)), shift = 8 * skew;
    for (Word seen = Word(reinterpret<Bits>(guess)) << shift;;) {
        const Bits old = Bits(seen >> shift);
        const Bits next =
            reinterpret<Bits>(cast<T>(combine_unordered(cast<Term>(reinterpret<T>(old)), term)));
        if (next == old) return;
        const Word found =
            swap_if((Word *)((char *)item - skew), seen, seen ^ Word(Bits(old ^ next)) << shift);
        if (found == seen) return;
        seen = found;
    }
}

template <class T, class Term> INLINE void combine_into_output(T *item, Term term) {
    if constexpr (OVERWRITES) *item = decltype(Program::output)::item(term);
    else if constexpr (!ADDS || sizeof(T) < 4) combine_by_swapping(item, *item, term);
    else if (term) add_to((Wrapping<T> *)item, Wrapping<T>(term));
}

// Shared memory adds only 32 bits at once.
template <class T> INLINE void combine_into_bin(T *bin, T term) {
    if constexpr (OVERWRITES) return;
    else if constexpr (!ADDS) combine_by_swapping(bin, identity<T>(), term);
    else if (term) {
        const u32 low = u32(term), carry = add_shared((u32 *)bin, low) + low < low;
        if (sizeof(T) == 8) add_shared((u32 *)bin + 1, u32(u64(term) >> 32) + carry);
    }
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const int copies = int(args.copies), bins = COLUMNS ? int(args.length) : 0;
    FOR_ROLLED (int bin = thread_index(); bin < bins * copies; bin += THREADS)
        shared.bins[bin] = identity<Part>();
    if (COLUMNS) sync_block();

    Part *own_bins = shared.bins + (thread_index() & (copies - 1));
    const Index begin = Index(block) * Index(args.span);
    const Index end = begin + least(Index(args.span), Index(args.size) - begin);
    FOR_ROLLED (Index first = begin + thread_index(); first < end; first += THREADS * BATCH) {
        Fetched<1> fetched[BATCH];
        Placed placed[BATCH];
        FOR_UNROLLED (int j = 0; j < BATCH; j++)
            fetched[j] = program.fetch<1>(0, least(first + j * THREADS, end - 1));
        FOR_UNROLLED (int j = 0; j < BATCH; j++) placed[j] = program.compute_placed(fetched[j], 0);
        FOR_UNROLLED (int j = 0; j < BATCH; j++) {
            const auto [value, place] = placed[j];
            if (first + j * THREADS >= end || u64(place) >= u64(args.length)) continue;
            if (COLUMNS) combine_into_bin(own_bins + int(place) * copies, cast<Part>(value));
            else combine_into_output(program.output.data + place, cast<Total>(value));
        }
    }

    if (COLUMNS) sync_block();
    FOR_ROLLED (int bin = thread_index(); bin < bins; bin += THREADS) {
        Total total = identity<Total>();
        FOR_ROLLED (int copy = 0; copy < copies; copy++)
            total = combine_unordered(
                total, cast<Total>(shared.bins[bin * copies + (copy + bin) % copies]));
        if (!same_bits(total, identity<Total>()))
            combine_into_output(program.output.data + bin, total);
    }
}
