// Segments on chip: a block holds a tile of a vector, folds the segments in it, and can give each
// element the result of its segment. A softmax of short segments reads and writes each element once.
//
// Tiles are equal shares of the merge path (partition.cuh). In a program with folds, each cut moves
// back to the start of its segment, so a tile has only whole segments; the planner leaves room for
// the longest. A program that only spreads stored values takes the cuts as they are.
//
// Terms go to shared memory. There, 2^lane_bits threads share a segment: each adds an equal piece
// in runs of RUN, and then the pieces combine in pairs. That order depends on the offsets alone.
#pragma once
#include "folds/fold.cuh"

constexpr int CAPACITY = THREADS * BATCH; // rows and segment ends, together
constexpr int MASK_BITS = 32, MASKS = SPREADS ? CAPACITY / MASK_BITS : 1;
constexpr int ARRAYS = Folds::count ? Folds::count : 1;

using Args = RaggedArgs;
struct Shared {
    // One cell in 33 is padding, or segments of 32 rows would all start in the same bank.
    static constexpr int CELLS = CAPACITY + CAPACITY / 32;
    Cell cells[ARRAYS][CELLS];
    u32 heads[MASKS];  // a bit for each row that starts a segment
    u16 opened[MASKS]; // the head of the segment that holds the first row of each mask

    template <class T> INLINE T &cell(int array, u32 row) { return (T &)cells[array][row + row / 32]; }

    // The first row of the tile's k-th segment. Bounds fill the cells that rows leave free.
    INLINE u16 &bound(int k) { return ((u16 *)(&cells + 1))[-1 - k]; }
};

// A tile's rows and segments.
struct Share {
    const Args &args;
    Shared &shared;
    i64 top, first_segment;
    int rows, segments;

    INLINE Share(const Args &args, Shared &shared, i64 tile) : args(args), shared(shared) {
        const Segments &all = args.segments;
        const Cut cut = all.cuts[tile], next = all.cuts[tile + 1];
        auto row_at = [&](const Cut &at, i64 n) {
            return WHOLE_SEGMENTS ? at.row
                                  : least(all.first + n * args.tile_items - at.segment, all.last);
        };
        top = row_at(cut, tile);
        rows = int(row_at(next, tile + 1) - top);
        first_segment = cut.segment;
        segments = int(least<i64>(next.segment + !WHOLE_SEGMENTS, all.count) - cut.segment);
    }

    INLINE int bound(int k) const { return shared.bound(least(k, segments)); }

    INLINE void load_bounds() const {
        constexpr int AT_ONCE = 4;
        const Offset *offsets = (const Offset *)args.segments.offsets;
        FOR_ROLLED (int first = thread_index(); first <= segments; first += THREADS * AT_ONCE) {
            Offset loaded[AT_ONCE];
            FOR_UNROLLED (int j = 0; j < AT_ONCE; j++) {
                const i64 segment = first_segment + least(first + j * THREADS, segments);
                loaded[j] = offsets[segment * args.segments.stride];
            }
            FOR_UNROLLED (int j = 0; j < AT_ONCE; j++)
                if (first + j * THREADS <= segments)
                    shared.bound(first + j * THREADS) =
                        u16(least<i64>(greatest<i64>(i64(loaded[j]) - top, 0), rows));
        }
        if constexpr (SPREADS)
            FOR_ROLLED (int mask = thread_index(); mask < MASKS; mask += THREADS)
                shared.heads[mask] = 0;
    }

    INLINE void mark_heads() const {
        FOR_ROLLED (int k = thread_index(); k < segments; k += THREADS) {
            const u32 row = bound(k);
            if (row < u32(bound(k + 1)))
                set_shared_bits(&shared.heads[row / MASK_BITS], 1U << row % MASK_BITS);
        }
        // The last threads have the fewest segments to fold.
        FOR_ROLLED (int mask = THREADS - 1 - thread_index(); mask * MASK_BITS < rows;
                    mask += THREADS) {
            int low = 0;
            for (int high = segments - 1; low < high;) {
                const int middle = (low + high + 1) / 2;
                if (bound(middle) <= mask * MASK_BITS) low = middle;
                else high = middle - 1;
            }
            shared.opened[mask] = u16(bound(low));
        }
    }

    INLINE u32 head_of(u32 row) const {
        const u32 mask = row / MASK_BITS;
        const u32 heads = shared.heads[mask] & ((2U << row % MASK_BITS) - 1);
        return heads ? mask * MASK_BITS + highest_bit(heads) : shared.opened[mask];
    }

    // Calls visit(k, first) in each of the threads that share segment k, where `first` is true for
    // one of them. So that whole warps take part, some get a k beyond the tile's, and never `first`.
    template <class Visit> INLINE void each_segment(Visit visit) const {
        const int bits = int(args.lane_bits), thread = thread_index();
        const int tasks = ((segments << bits) + WARP - 1) / WARP * WARP;
        FOR_ROLLED (int task = thread; task < tasks; task += THREADS)
            visit(task >> bits, task >> bits < segments && (thread & ((1 << bits) - 1)) == 0);
    }

    INLINE int length(int k) const { return bound(k + 1) - bound(k); }

    // The total of segment k, whose terms are in that array of cells. The `first` thread gets it.
    template <class F> INLINE auto fold_segment(int array, int k) const {
        using Total = typename F::Total;
        const int bits = int(args.lane_bits), lanes = 1 << bits;
        const int begin = bound(k);
        const int piece = (length(k) + lanes - 1) >> bits;
        const int skipped = (thread_index() & (lanes - 1)) * piece;
        const int end = begin + least(skipped + piece, length(k));
        auto term = [&](int row) { return shared.cell<typename F::Term>(array, row); };
        Total total = F::template identity<Total>();
        FOR_ROLLED (int row = begin + skipped; row < end; row += RUN) {
            const auto part = F::combine_run(top, row, least(row + RUN, end) - 1, term);
            total = F::combine(total, cast<Total>(part));
        }
        FOR_ROLLED (int bit = 1; bit < lanes; bit *= 2)
            total = F::combine(total, shuffle_value(total, thread_index() + bit));
        return total;
    }
};

// What the program's `compute` sees: the tile's elements. Rows run along the minor index.
struct Elements : Fragment<1, BATCH, 1> {
    const Share &share;
    bool has_bounds = false, has_heads = false, cells_in_use = false;

    static INLINE u32 row(int j) { return j * THREADS + thread_index(); }

    // The program's loads have started by now, so the offsets travel beside them.
    INLINE void prepare_cells() {
        if (!has_bounds) share.load_bounds();
        if (cells_in_use) sync_block();
        has_bounds = true;
        cells_in_use = false;
    }

    template <class F, class Term> INLINE void write_terms(int array, Term term) {
        prepare_cells();
        const auto terms = map([&](At at) { return cast<typename F::Term>(term(at)); });
        FOR_UNROLLED (int j = 0; j < BATCH; j++)
            if (has_pack(j)) share.shared.cell<typename F::Term>(array, row(j)) = terms[{0, j, 0}];
    }

    template <class F, class Term> INLINE void fold(F, Term term) {
        write_terms<F>(Folds::position<F>, term);
    }

    // Each segment's value goes to the cell of its head, where all its elements then read it.
    template <class T, class Each> INLINE auto spread_values(Each value_of) {
        sync_block();
        if (!has_heads) share.mark_heads();
        has_heads = cells_in_use = true;
        share.each_segment([&](int k, bool first) {
            const T value = value_of(k);
            if (first && share.length(k))
                share.shared.cell<T>(0, share.bound(k)) = value;
        });
        sync_block();
        // A row that does not exist has loaded the vector's first element, and pairs it with the
        // tile's first value.
        return map([&](At at) {
            return share.shared.cell<T>(0, has_pack(at.pack) ? share.head_of(row(at.pack)) : 0);
        });
    }

    // Gives each element the result of a fold of its segment.
    template <class F, class Term> INLINE auto spread(F fold, Term term) {
        write_terms<F>(0, term);
        return spread_values<typename F::Result>(
            [&](int k) { return fold.finish(share.fold_segment<F>(0, k), share.length(k)); });
    }

    // The same for an input with one value for each segment.
    template <class Input> INLINE auto spread(const Input &input) {
        using Value = typename Input::Value;
        prepare_cells();
        return spread_values<Value>([&](int k) {
            const Index segment = Index(share.first_segment) + least(k, share.segments - 1);
            return cast<Value>(input.template load<1>(space, {segment, 0})[0]);
        });
    }
};

template <class F> struct SegmentTotal {
    typename F::Total state;
};

// What its `finish` sees: the totals of one segment. Segments run along the major index.
template <class List> struct Segment;
template <class... F>
struct Segment<FoldList<F...>> : Fragment<1, 1, 1, false, 1>, SegmentTotal<F>... {
    int length;

    INLINE Segment(const Space &space, const Share &share, int k)
        : Fragment{space, Steps::only(Index(share.first_segment) + k), Steps::only(0)},
          SegmentTotal<F>{share.fold_segment<F>(Folds::position<F>, k)}..., length(share.length(k)) {}

    template <class Own> INLINE auto total(Own fold) const {
        return map([&](At) { return fold.finish(SegmentTotal<Own>::state, length); });
    }
};

// The last tiles go first: if a fold has just read the vector, they are still in the cache.
INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const Share share(args, shared, args.tiles - 1 - block);
    const Index top = Index(share.top);
    const Steps rows = Steps::until(top + share.rows, top + thread_index(), THREADS);
    if (share.rows) {
        Elements elements = {{program.space, Steps::only(0), rows}, share};
        program.compute(elements);
    } else share.load_bounds();

    if constexpr (Folds::count > 0) {
        sync_block();
        share.each_segment([&](int k, bool first) {
            Segment<Folds> segment(program.space, share, k);
            if (first) program.finish(segment);
        });
    }
}
