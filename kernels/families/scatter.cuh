// Combines each term into the output at its own index. An index out of range is skipped.
//
// Only folds whose result is the same in any order come here. With BINS, the output is small, so a
// block gathers its terms in shared memory first, in several copies that share out the traffic.
//
// A larger output is CACHED. A block's first indices each claim a slot in shared memory. Any index
// that is common is then likely to have one, so skewed indices do not all queue up at one address.
// Indices that are close together never want the same slot.
#pragma once
#include "block/atomic.cuh"
#include "folds/only_fold.cuh"

constexpr bool ADDS = same<Reducer::Monoid, fold::add<Reducer::Term>>;
constexpr bool OVERWRITES = same<Reducer::Monoid, fold::overwrite<Reducer::Term>>;

template <class T> INLINE bool same_bits(T a, T b) {
    return reinterpret<Wrapping<T>>(a) == reinterpret<Wrapping<T>>(b);
}

template <class T, class Term> INLINE void combine_by_swapping(T *item, T guess, Term term) {
    merge_by_swapping(item, guess, [&](T old) { return Reducer::merge(cast<Term>(old), term); });
}

template <class T, class Term> INLINE void combine_into_output(T *item, Term term) {
    if constexpr (OVERWRITES) *item = decltype(Program::out0)::item(term);
    else if constexpr (!ADDS || sizeof(T) < 4) combine_by_swapping(item, *item, term);
    else if (term) add_to((Wrapping<T> *)item, Wrapping<T>(term));
}

// With the members of WideSums.
template <class T> struct Slots {
    T items[SLOTS];

    INLINE void set(int slot, T value) { items[slot] = value; }
    INLINE T get(int slot) const { return items[slot]; }
    INLINE void add(int slot, T term) {
        if constexpr (ADDS) add_shared((u32 *)items + slot, u32(term));
        else combine_by_swapping(items + slot, identity<T>(), term);
    }
};

using Args = ScatterArgs;
struct Shared {
    Pick<ADDS && sizeof(Part) == 8, WideSums<SLOTS>, Slots<Part>> slots;
    u32 owners[CACHED ? SLOTS : 1];
};

constexpr u32 UNCLAIMED = ~0U;

template <class Slotted>
INLINE void gather_terms(const Args &args, const Program &program, Slotted &slots, u32 *owners,
                         Index begin, Index end) {
    const int copies = CACHED ? 1 : int(args.copies), bins = CACHED ? SLOTS : int(args.length);
    FOR_ROLLED (int slot = thread_index(); slot < bins * copies; slot += THREADS) {
        slots.set(slot, identity<Part>());
        if (CACHED) owners[slot] = UNCLAIMED;
    }
    sync_block();

    if constexpr (CACHED) {
        const auto take = [&](Index from, Index to, auto owns) {
            each_term(program, from, to, 0, u32(args.length), [&](u32 index, auto term) {
                const u32 slot = index % SLOTS;
                if (owns(owners + slot, index)) slots.add(int(slot), cast<Part>(term));
                else combine_into_output(program.out0.data + index, cast<Total>(term));
            });
            sync_block();
        };
        const Index middle = begin + least(Index(args.claiming), end - begin);
        take(begin, middle, [](u32 *owner, u32 index) {
            const u32 found = swap_if(owner, UNCLAIMED, index);
            return found == UNCLAIMED || found == index;
        });
        take(middle, end, [](const u32 *owner, u32 index) { return *owner == index; });
    } else {
        const int own = thread_index() & (copies - 1);
        each_term(program, begin, end, 0, bins,
                  [&](int bin, auto term) { slots.add(bin * copies + own, cast<Part>(term)); });
        sync_block();
    }

    FOR_ROLLED (int bin = thread_index(); bin < bins; bin += THREADS) {
        Total total = identity<Total>();
        FOR_ROLLED (int copy = 0; copy < copies; copy++) {
            const Part part = Part(slots.get(bin * copies + ((copy + bin) & (copies - 1))));
            total = Reducer::merge(total, cast<Total>(part));
        }
        if (!same_bits(total, identity<Total>()))
            combine_into_output(program.out0.data + (CACHED ? owners[bin] : u32(bin)), total);
    }
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const Index begin = Index(block) * Index(args.span);
    const Index end = begin + least(Index(args.span), Index(args.size) - begin);
    if constexpr (BINS || CACHED)
        gather_terms(args, program, shared.slots, shared.owners, begin, end);
    else
        each_term(program, begin, end, 0, args.length, [&](i64 index, auto term) {
            combine_into_output(program.out0.data + index, cast<Total>(term));
        });
}
