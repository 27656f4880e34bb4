// Segments on chip: a block holds a tile of a vector, folds the segments in it, and can give each
// element the result of its segment. A softmax of short segments reads and writes each element
// once.
//
// Tiles are equal shares of the merge path (partition.cuh). In a program with folds, each cut moves
// back to the start of its segment, so a tile has only whole segments; the planner leaves room for
// the longest. A program that only spreads stored values takes the cuts as they are.
//
// Terms go to shared memory. There, 2^lane_bits threads share a segment: each adds an equal piece
// in runs of RUN, and then the pieces combine in pairs. That order depends on the offsets alone.
//
// Cells come in lines of 32 rows, with a spare cell before each line, or segments of 32 rows would
// all start in the same bank. To spread a value, its segment writes it at its head, which is its
// first row, and in the spare cell of each line that it runs into. An element then reads the last
// head of its line up to itself, or the spare cell if there is none.
#pragma once
#include "folds/fold.cuh"

constexpr int CAPACITY = THREADS * BATCH; // rows and segment ends, together
constexpr int LINE = 32, LINES = CAPACITY / LINE;
constexpr int ARRAYS = Folds::count ? Folds::count : 1;
template <class F> constexpr int ARRAY_OF = Folds::position<F> % ARRAYS;

using Args = RaggedArgs;
struct Shared {
    Cell cells[ARRAYS][LINES * (LINE + 1)];
    u32 heads[SPREADS ? LINES : 1]; // a bit for each row of a line that starts a segment
    u16 bounds[CAPACITY];           // the first row of each segment, and the end of the last

    // Column -1 is the spare cell.
    template <class T> INLINE T &cell(int array, u32 line, int column) {
        return (T &)cells[array][int(line) * (LINE + 1) + 1 + column];
    }
    template <class T> INLINE T &cell(int array, u32 row) {
        return (T &)cells[array][row + row / LINE + 1];
    }
};

template <class F> struct State {
    typename F::Total total = F::template identity<typename F::Total>();
    typename F::Part run;
};

// The states of some folds of one segment.
template <class... F> struct States : State<F>... {
    // Calls visit(fold, its state) for each.
    template <class Visit> INLINE void each(Visit visit) {
        (visit(F{}, static_cast<State<F> &>(*this)), ...);
    }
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

    INLINE u16 row_of(Offset offset) const {
        if constexpr (WHOLE_SEGMENTS) return u16(u32(offset) - u32(top));
        else return u16(least<i64>(greatest<i64>(i64(offset) - top, 0), rows));
    }

    INLINE void load_bounds() const {
        constexpr int AT_ONCE = 4;
        const i64 step = args.segments.stride * THREADS;
        i64 at = (first_segment + thread_index()) * args.segments.stride;
        FOR_ROLLED (int first = thread_index(); first <= segments; first += THREADS * AT_ONCE) {
            Offset loaded[AT_ONCE] = {};
            FOR_UNROLLED (int j = 0; j < AT_ONCE; j++, at += step)
                if (first + j * THREADS <= segments)
                    loaded[j] = ((const Offset *)args.segments.offsets)[at];
            FOR_UNROLLED (int j = 0; j < AT_ONCE; j++)
                if (first + j * THREADS <= segments)
                    shared.bounds[first + j * THREADS] = row_of(loaded[j]);
        }
        if constexpr (SPREADS)
            FOR_ROLLED (int line = thread_index(); line < LINES; line += THREADS)
                shared.heads[line] = 0;
    }

    struct Segment {
        int number, begin, end;
        bool leads; // true for one of the threads that share it
    };

    // Calls visit(segment) in each thread that shares a segment. So that whole warps take part,
    // some get an empty one beyond the tile's, which none leads.
    template <class Visit> INLINE void each_segment(Visit visit) const {
        const int bits = int(args.lane_bits);
        const int tasks = ((segments << bits) + WARP - 1) & -WARP;
        FOR_ROLLED (int task = thread_index(); task < tasks; task += THREADS) {
            const int k = least(task >> bits, segments);
            visit(Segment{k, shared.bounds[k], shared.bounds[least(k + 1, segments)],
                          k < segments && task == k << bits});
        }
    }

    // The thread that leads the segment gets the totals.
    template <class... F> INLINE auto fold_segment(const Segment &segment, FoldList<F...>) const {
        constexpr int AT_ONCE = 4;
        const int bits = int(args.lane_bits), lanes = 1 << bits;
        const int piece = (segment.end - segment.begin + lanes - 1) >> bits;
        int row = segment.begin + (thread_index() & (lanes - 1)) * piece;
        const int end = least(row + piece, segment.end);
        States<F...> states;
        auto add_row = [&](int at) {
            states.each([&](auto fold, auto &state) {
                using Own = decltype(fold);
                const auto term = shared.cell<typename Own::Term>(ARRAY_OF<Own>, at);
                state.run = fold.merge(state.run, fold.lift(term, top + at));
            });
        };
        FOR_ROLLED (; row < end;) {
            states.each([](auto fold, auto &state) {
                state.run = fold.template identity<decltype(state.run)>();
            });
            FOR_ROLLED (const int stop = least(row + RUN, end); row < stop; row += AT_ONCE)
                FOR_UNROLLED (int j = 0; j < AT_ONCE; j++)
                    if (j == 0 || row + j < end) add_row(row + j);
            states.each([](auto fold, auto &state) {
                state.total = fold.merge(state.total, cast<decltype(state.total)>(state.run));
            });
        }
        FOR_ROLLED (int bit = 1; bit < lanes; bit *= 2)
            states.each([&](auto fold, auto &state) {
                state.total =
                    fold.merge(state.total, shuffle_value(state.total, thread_index() + bit));
            });
        return states;
    }
};
static_assert(RUN % 4 == 0);

// What the program's `compute` sees: the tile's elements. Rows run along the minor index.
struct Elements : Fragment<1, BATCH, 1> {
    const Share &share;
    bool has_bounds = false, has_heads = false, cells_in_use = false;

    // Of the thread's j-th element, written so that all but j is computed once.
    static INLINE u32 line(int j) {
        return THREADS % LINE ? j * THREADS / LINE
                              : j * (THREADS / LINE) + u32(thread_index()) / LINE;
    }
    static INLINE u32 column(int j) { return (j * THREADS % LINE + u32(thread_index())) % LINE; }

    // The program's loads have started by now, so the offsets travel beside them.
    INLINE void prepare_cells() {
        if (!has_bounds) share.load_bounds();
        if (cells_in_use) sync_block();
        has_bounds = true;
        cells_in_use = false;
    }

    template <class F, class Term> INLINE void fold(F, Term term) {
        using T = typename F::Term;
        prepare_cells();
        FOR_UNROLLED (int j = 0; j < BATCH; j++)
            share.shared.cell<T>(ARRAY_OF<F>, line(j), column(j)) = cast<T>(term(At{0, j, 0}));
    }

    // The last segment also fills the lines beyond the tile's rows, so idle elements get a real
    // value.
    template <class T>
    INLINE void publish(int array, const Share::Segment &segment, T value) const {
        if (!segment.leads || segment.begin == segment.end) return;
        Shared &shared = share.shared;
        const u32 head = segment.begin;
        if (!has_heads) set_shared_bits(&shared.heads[head / LINE], 1U << head % LINE);
        shared.cell<T>(array, head) = value;
        const u32 end = segment.end == share.rows ? CAPACITY : segment.end;
        FOR_ROLLED (u32 next = head / LINE + 1; next * LINE < end; next++)
            shared.cell<T>(array, next, -1) = value;
    }

    template <class T, class Each> INLINE auto spread_values(int array, Each value_of) {
        sync_block();
        share.each_segment(
            [&](const auto &segment) { publish<T>(array, segment, value_of(segment)); });
        sync_block();
        has_heads = cells_in_use = true;
        return map([&](At at) {
            const u32 heads = share.shared.heads[line(at.pack)] & ((2U << column(at.pack)) - 1);
            return share.shared.cell<T>(array, line(at.pack), highest_bit(heads));
        });
    }

    // Gives each element the result of a fold of its segment.
    template <class F, class Term> INLINE auto spread(F own, Term term) {
        fold(own, term);
        return spread_values<typename F::Result>(ARRAY_OF<F>, [&](const auto &segment) {
            const auto states = share.fold_segment(segment, FoldList<F>{});
            return own.finish(states.total, segment.end - segment.begin);
        });
    }

    // The same for an input with one value for each segment.
    template <class Input> INLINE auto spread(const Input &input) {
        using Value = typename Input::Value;
        prepare_cells();
        return spread_values<Value>(0, [&](const auto &segment) {
            const int k = least(segment.number, share.segments - 1);
            return cast<Value>(
                input.template load<1>(space, {Index(share.first_segment) + k, 0})[0]);
        });
    }
};

// What its `finish` sees: the totals of one segment. Segments run along the major index.
template <class Totals> struct Ending : Fragment<1, 1, 1, false, 1> {
    Totals totals;
    int length;

    template <class F> INLINE auto total(F fold) const {
        const State<F> &own = totals;
        return map([&](At) { return fold.finish(own.total, length); });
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
        share.each_segment([&](const auto &segment) {
            auto totals = share.fold_segment(segment, Folds{});
            const Steps own = Steps::only(Index(share.first_segment) + segment.number);
            Ending<decltype(totals)> ending = {
                {program.space, own, Steps::only(0)}, totals, segment.end - segment.begin};
            if (segment.leads) program.finish(ending);
        });
    }
}
