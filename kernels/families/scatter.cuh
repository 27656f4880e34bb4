// Combines each term into the output at its own index. An index out of range is skipped.
//
// Only folds whose result is the same in any order come here. With BINS, the output is small, so a
// block gathers its terms in shared memory first, in several copies that share out the traffic.
//
// A larger output is CACHED. A block's first indices each claim a slot in shared memory, by their
// hash. Any index that is common is then likely to have one, so skewed indices do not all queue up
// at one address.
#pragma once
#include "block/atomic.cuh"
#include "folds/only_fold.cuh"

constexpr bool ADDS = same<Reducer::Monoid, fold::add<Reducer::Term>>;
constexpr bool OVERWRITES = same<Reducer::Monoid, fold::overwrite<Reducer::Term>>;

using Args = ScatterArgs;
struct Shared {
    Part bins[BINS ? SCATTER_BIN_BYTES / sizeof(Part) : CACHED ? SCATTER_CACHE_SLOTS : 1];
    u64 owners[CACHED ? SCATTER_CACHE_SLOTS : 1];
};

template <class T> INLINE bool same_bits(T a, T b) {
    if constexpr (OVERWRITES) return false;
    else return reinterpret<Wrapping<T>>(a) == reinterpret<Wrapping<T>>(b);
}

template <class T, class Term> INLINE void combine_by_swapping(T *item, T guess, Term term) {
    merge_by_swapping(item, guess, [&](T old) { return Reducer::merge(cast<Term>(old), term); });
}

template <class T, class Term> INLINE void combine_into_output(T *item, Term term) {
    if constexpr (OVERWRITES) *item = decltype(Program::out0)::item(term);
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

constexpr u64 UNCLAIMED = ~0ULL;

INLINE int slot_of(i64 index) {
    return int(multiply_high(u32(index) * GOLDEN_RATIO, u32(SCATTER_CACHE_SLOTS)));
}

// Calls visit(index, term) for the thread's terms from `begin` up to `end`.
template <class Visit>
INLINE void each_term(const Args &args, const Program &program, Index begin, Index end,
                      Visit visit) {
    FOR_ROLLED (Index first = begin + thread_index(); first < end; first += THREADS * BATCH) {
        const Terms<BATCH, 1> loaded(program, Steps::until(end, first, THREADS));
        FOR_UNROLLED (int j = 0; j < BATCH; j++) {
            const i64 index = loaded.indices[{0, j, 0}];
            if (loaded.has_pack(j) && u64(index) < u64(args.length))
                visit(index, loaded.terms[{0, j, 0}]);
        }
    }
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const int copies = CACHED ? 1 : int(args.copies);
    const int bins = BINS ? int(args.length) : CACHED ? SCATTER_CACHE_SLOTS : 0;
    FOR_ROLLED (int bin = thread_index(); bin < bins * copies; bin += THREADS) {
        shared.bins[bin] = identity<Part>();
        if (CACHED) shared.owners[bin] = UNCLAIMED;
    }
    if (BINS || CACHED) sync_block();

    const Index begin = Index(block) * Index(args.span);
    const Index end = begin + least(Index(args.span), Index(args.size) - begin);
    if constexpr (CACHED) {
        each_term(args, program, begin, least<Index>(end, begin + SCATTER_CACHE_SLOTS),
                  [&](i64 index, auto) {
                      swap_if(&shared.owners[slot_of(index)], UNCLAIMED, u64(index));
                  });
        sync_block();
    }

    Part *own_bins = shared.bins + (thread_index() & (copies - 1));
    each_term(args, program, begin, end, [&](i64 index, auto term) {
        const int bin = BINS ? int(index) * copies : slot_of(index);
        if (BINS || (CACHED && shared.owners[bin] == u64(index)))
            combine_into_bin(own_bins + bin, cast<Part>(term));
        else combine_into_output(program.out0.data + index, cast<Total>(term));
    });

    if (BINS || CACHED) sync_block();
    FOR_ROLLED (int bin = thread_index(); bin < bins; bin += THREADS) {
        Total total = identity<Total>();
        FOR_ROLLED (int copy = 0; copy < copies; copy++)
            total = Reducer::merge(total,
                                   cast<Total>(shared.bins[bin * copies + (copy + bin) % copies]));
        if (!same_bits(total, identity<Total>()))
            combine_into_output(program.out0.data + (CACHED ? shared.owners[bin] : bin), total);
    }
}
