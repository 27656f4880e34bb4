// Sums of floats by index, in fixed point (op::Limbs), so that the order of the terms changes no
// bit.
//
// The entries are cut into pages, which fit in shared memory. A block reads a page's terms
// twice: first for each entry's largest, which is its scale, and then to add their limbs. The terms
// have been sorted by page, or else a page picks its own from all of them.
//
// A page with more terms than a tile has is long. Blocks that each take a tile share its work, in
// one launch for the scales (SUMS_SCALE) and one for the limbs (SUMS_ADD), and meet in scratch. In
// the last launch (SUMS_FINISH), each page has a block, which does all the work of a short one.
#pragma once
#include "block/atomic.cuh"
#include "folds/only_fold.cuh"

using Real = Reducer::Term;

using Args = SumArgs;
struct Shared {
    u32 tops[PAGE];
    WideSums<PAGE> limbs[LIMBS];
};

// The upper word of a term, shifted to drop its sign. It is 0 only for zero, and a NaN stays one.
INLINE u32 top_word(Real term) {
    const u64 bits = reinterpret<Wrapping<Real>>(term);
    return (sizeof term == 4 ? u32(bits) : u32(bits >> 32) | (u32(bits) != 0)) << 1;
}

INLINE Real top_value(u32 word) {
    return reinterpret<Real>(Wrapping<Real>(word >> 1) << (8 * sizeof(Real) - 32));
}

struct Page {
    const Args &args;
    const Program &program;
    Shared &shared;
    i64 first;        // entry
    int entries;      // of which there are `args.copies` in shared memory, to share out the traffic
    Index begin, end; // of the terms that the block reads
    bool is_long;
    u32 *tops; // these two are a long page's scratch
    u64 *limbs;

    INLINE Page(const Args &args, const Program &program, Shared &shared, i64 number)
        : args(args), program(program), shared(shared), first(number * PAGE),
          entries(int(least<i64>(PAGE, args.length - first))),
          begin(args.offsets ? Index(args.offsets[number]) : 0),
          end(Index(args.offsets ? args.offsets[number + 1] : args.size)),
          is_long(end - begin > args.tile.value) {
        // No two long pages begin in one tile.
        const i64 slot = args.offsets ? quotient(begin, args.tile) : number;
        tops = args.tops + slot * PAGE;
        limbs = args.limbs + slot * (PAGE * LIMBS);
    }

    template <class Visit> INLINE void each_entry(Visit visit) const {
        FOR_ROLLED (int entry = thread_index(); entry < entries; entry += THREADS) visit(entry);
    }

    template <class Visit> INLINE void each_own_term(Visit visit) const {
        sync_block();
        each_term(program, begin, end, first, entries, visit);
        sync_block();
    }

    INLINE void find_tops() const {
        each_entry([&](int entry) { shared.tops[entry] = 0; });
        each_own_term([&](int entry, Real term) { raise_to(shared.tops + entry, top_word(term)); });
    }

    INLINE void add_limbs() const {
        const int copies = int(args.copies), own = (thread_index() & (copies - 1)) * entries;
        FOR_ROLLED (int cell = thread_index(); cell < entries * copies; cell += THREADS)
            FOR_UNROLLED (auto &sums : shared.limbs) sums.set(cell, 0);
        each_own_term([&](int entry, Real term) {
            op::Limbs<Real> parts(term, top_value(shared.tops[entry]), int(args.width));
            FOR_UNROLLED (auto &sums : shared.limbs)
                if (const i64 bits = parts.next()) sums.add(own + entry, bits);
        });
    }

    INLINE u64 added(int entry, int limb) const {
        u64 total = shared.limbs[limb].get(entry);
        FOR_ROLLED (int copy = 1; copy < int(args.copies); copy++)
            total += shared.limbs[limb].get(copy * entries + entry);
        return total;
    }

    INLINE void finish() const {
        if (!is_long) {
            find_tops();
            add_limbs();
        }
        each_entry([&](int entry) {
            const Real top = top_value(is_long ? tops[entry] : shared.tops[entry]);
            f64 total = -0.0;
            FOR_UNROLLED (int k = LIMBS - 1; k >= 0; k--) {
                const u64 bits = is_long ? limbs[k * PAGE + entry] : added(entry, k);
                total += op::limb_value(i64(bits), top, k * LIMB_PLACES + args.width);
            }
            args.totals[first + entry] = total;
        });
    }

    INLINE void share_scales() const {
        find_tops();
        each_entry([&](int entry) {
            if (shared.tops[entry]) raise_to(tops + entry, shared.tops[entry]);
        });
    }

    INLINE void share_limbs() const {
        each_entry([&](int entry) { shared.tops[entry] = tops[entry]; });
        add_limbs();
        each_entry([&](int entry) {
            FOR_UNROLLED (int k = 0; k < LIMBS; k++)
                if (const u64 bits = added(entry, k)) add_to(limbs + k * PAGE + entry, bits);
        });
    }
};

INLINE i64 page_of_term(const Program &program, Index position) {
    return i64(u64(Terms<1, 1>(program, Steps::only(position)).indices[{}]) / PAGE);
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    if (args.stage == SUMS_FINISH) return Page(args, program, shared, block).finish();

    // Among sorted terms, only the pages at a tile's two ends can be long.
    Index tile = Index(block);
    i64 number = split_off(tile, args.sharers);
    const Index begin = tile * Index(args.tile.value);
    const Index end = Index(least<i64>(begin + args.tile.value, args.size));
    if (args.offsets) {
        const i64 ends[] = {page_of_term(program, begin), page_of_term(program, end - 1)};
        if (number && ends[0] == ends[1]) return;
        number = number ? ends[1] : ends[0];
        if (number >= args.pages) return;
    }
    Page page(args, program, shared, number);
    if (!page.is_long) return;
    page.begin = greatest(page.begin, begin);
    page.end = least(page.end, end);
    if (args.stage == SUMS_SCALE) page.share_scales();
    else page.share_limbs();
}
