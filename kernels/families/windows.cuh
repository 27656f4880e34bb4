// Reduces each window of `window` neighbouring rows, at about one cost whatever its length. Nothing
// is ever subtracted, so a value outside a window cannot affect it. The fold must commute.
//
// This is van Herk's method, on runs of RUN rows. The windows that start in one run share a core,
// and each adds a suffix of that run and a prefix of the rows after the core:
//
//     run    |- - - - -|- - - - -|- - - - -|- - - - -|- - -
//     window      [suffix][ core: whole runs, and a rest ][prefix]
//
// A block has the windows that start in a tile, and holds in shared memory the rows that they
// cover. Where those are too many, it leaves out a GAP of whole tiles, which all its windows have.
// Each block then posts its tile's total, and reads those of the gap. Tiles take their tickets from
// last to first and post before they wait, so no block waits for one that has yet to start.
//
// The stacks of the array count as one tall stack. A window that spans two is never stored.
#pragma once
#include "folds/margins.cuh"
#include "folds/only_fold.cuh"

constexpr int OWN_RUNS = RUNS / THREADS;

using Margins = MarginsOf<Reducer, Reducer::Monoid>;
using Args = WindowArgs;
struct Shared {
    Cell cells[RUNS * RUN]; // rows of terms, which the results replace
    Total totals[RUNS];     // of each run's columns, and then of its core's whole runs
    Total partial[GAP ? WINDOW_PARTIALS : 1];
    u32 ticket;
};

INLINE Total merge(Total a, Total b) { return Reducer::merge(a, b); }

// A block's part of the array. A task is a run and a column, numbered as `totals` are.
struct Share {
    const Args &args;
    Index tile, column, top;
    int width, valid; // columns, and those that exist
    int starts;       // rows at which a window starts

    INLINE Share(const Args &args, u32 ticket) : args(args), tile(Index(ticket)) {
        width = COLUMNS ? int(args.width.value) : 1;
        column = COLUMNS ? split_off(tile, args.strips) * width : 0;
        valid = int(least<i64>(width, inner() - column));
        if (GAP) tile = Index(args.tiles) - 1 - tile;
        top = tile * Index(args.tile_rows);
        starts = rows_until(args.rows - args.window + 1, top, args.tile_rows);
    }

    INLINE Index inner() const { return COLUMNS ? Index(args.inner) : 1; }

    static INLINE int rows_until(i64 end, i64 from, i64 most) {
        return int(least(greatest<i64>(end - from, 0), most));
    }

    // Leaves the row or run of a cell or task, and returns its column.
    INLINE int split_column(int &number) const {
        const int whole = COLUMNS ? int(quotient(number, args.width)) : number;
        const int x = number - whole * width;
        number = whole;
        return x;
    }

    INLINE int column_of(int task) const { return split_column(task); }

    INLINE int first_cell(int task) const {
        const int x = split_column(task);
        return task * RUN * width + x;
    }

    // Calls visit(row, column, step) so that the threads cover all rows, each in steps.
    template <class Visit> INLINE void each_lane(Visit visit) const {
        const int step = COLUMNS ? greatest(int(quotient(THREADS, args.width)), 1) : THREADS;
        FOR_ROLLED (int lane = thread_index(); lane < step * width; lane += THREADS) {
            int row = lane;
            const int x = split_column(row);
            if (x < valid) visit(row, x, step);
        }
    }

    // A product that may wrap, where only rows that do not exist would use it.
    INLINE Index across(int rows) const { return Index(i64(rows) * inner()); }
};

INLINE void load_rows(const Program &program, const Share &share, Cell *cells, i64 top,
                      i64 wanted) {
    const int rows = Share::rows_until(share.args.rows, top, wanted);
    share.each_lane([&](int row, int x, int step) {
        FOR_ROLLED (; row < rows; row += BATCH * step) {
            const Index first = (Index(top) + row) * share.inner() + share.column + x;
            const Terms<BATCH, 1> loaded(program, {first, share.across(step), rows - row, step});
            FOR_UNROLLED (int j = 0; j < BATCH; j++)
                if (loaded.has_pack(j))
                    cells[(row + j * step) * share.width + x] = cast<Cell>(loaded.terms[{0, j, 0}]);
        }
    });
}

// Leaves in shared.partial[x] the total of entry(0, x) to entry(count - 1, x).
template <class Entry>
INLINE void fold_columns(const Share &share, Shared &shared, int count, Entry entry) {
    const int lanes = 1 << highest_bit(WINDOW_PARTIALS / share.width);
    sync_block();
    FOR_ROLLED (int task = thread_index(); task < lanes * share.width; task += THREADS) {
        int k = task;
        const int x = share.split_column(k);
        Total total = identity<Total>();
        FOR_ROLLED (; k < count; k += lanes) total = merge(total, entry(k, x));
        shared.partial[task] = total;
    }
    FOR_ROLLED (int half = lanes / 2 * share.width; half >= share.width; half /= 2) {
        sync_block();
        FOR_ROLLED (int task = thread_index(); task < half; task += THREADS)
            shared.partial[task] = merge(shared.partial[task], shared.partial[task + half]);
    }
    sync_block();
}

// The totals that tiles post, and after them those of groups of tiles, which shorten a long gap.
struct Posts {
    const Share &share;
    Shared &shared;

    INLINE i64 slot(Index number, int x) const {
        return (i64(number) * share.args.strips.value * share.width + share.column + x) *
               WORDS_IN<Total>;
    }

    INLINE Total read(Index number, int x) const {
        return wait_for<Total>(share.args.scratch, slot(number, x));
    }

    template <class Entry> INLINE void post_total(Index number, int count, Entry entry) const {
        fold_columns(share, shared, count, entry);
        FOR_ROLLED (int x = thread_index(); x < share.width; x += THREADS)
            post(share.args.scratch, slot(number, x), shared.partial[x]);
    }

    INLINE void post_own() const {
        const Index tile = share.tile, tiles = Index(share.args.tiles);
        const Index size = Index(share.args.group_tiles);
        post_total(tile, int(share.args.tile_rows) / RUN,
                   [&](int run, int x) { return shared.totals[run * share.width + x]; });
        if (tile % size == 0 && size <= tiles - tile)
            post_total(tiles + tile / size, int(size),
                       [&](int k, int x) { return read(tile + k, x); });
    }

    // The gap is some tiles, then any whole groups, and then some more tiles.
    INLINE void fold_gap() const {
        const Index size = Index(share.args.group_tiles), count = Index(share.args.gap_tiles);
        const Index first = share.tile + 1, first_group = (first + size - 1) / size;
        const Index groups = greatest<Index>((first + count) / size - first_group, 0);
        const Index early = first_group * size - first;
        fold_columns(share, shared, int(count - groups * (size - 1)), [&](int k, int x) {
            const bool is_group = k >= early && k < early + groups;
            return read(is_group    ? Index(share.args.tiles) + first_group + (k - early)
                        : k < early ? first + k
                                    : first + k + groups * (size - 1),
                        x);
        });
    }
};

// Gives each task the total of the `count` runs after its own. After each doubling, an entry is the
// total of twice as many runs, and the bits of `count` choose among those.
INLINE void fold_cores(const Share &share, Shared &shared, int count, int tasks) {
    Total cores[OWN_RUNS], doubled[OWN_RUNS];
    auto each_task = [&](auto visit) {
        FOR_UNROLLED (int k = 0; k < OWN_RUNS; k++) visit(k, k * THREADS + thread_index());
    };
    auto total = [&](int task, int runs_on) {
        return shared.totals[least(task + runs_on * share.width, tasks - 1)];
    };
    each_task([&](int k, int) { cores[k] = identity<Total>(); });
    FOR_ROLLED (int size = 1; size <= count; size *= 2) {
        const bool is_last = 2 * size > count;
        sync_block();
        each_task([&](int k, int task) {
            if (count & size) cores[k] = merge(cores[k], total(task, 1 + count % size));
            if (!is_last) doubled[k] = merge(total(task, 0), total(task, size));
        });
        sync_block();
        each_task([&](int k, int task) { shared.totals[task] = is_last ? cores[k] : doubled[k]; });
    }
}

// What the program's `finish` sees: some results, which run along the major index.
template <int N> struct Finished : Fragment<N, 1, 1, false, 1> {
    Values<Reducer::Result, N, 1, 1> results;

    INLINE auto total(Reducer) const { return results; }
};

// The results of a run replace its terms. Tasks go in waves, and read no cell of an earlier wave.
INLINE void fold_windows(const Program &program, const Share &share, Shared &shared) {
    const Args &args = share.args;
    const Reducer reducer = Terms<1, 1>(program, Steps::only(0)).reducer;
    const int width = share.width, span = int(args.span);
    const int tasks = (share.starts + RUN - 1) / RUN * width;
    FOR_ROLLED (int wave = 0; wave < tasks; wave += THREADS) {
        const int task = wave + thread_index();
        Cell *cells = shared.cells + share.first_cell(least(task, tasks - 1));
        Cell results[RUN];
        if (task < tasks) {
            auto term = [&](int row) { return cells[row * width]; };
            Total core = span >= 2 * RUN ? shared.totals[task] : identity<Total>();
            if (GAP) core = merge(core, shared.partial[share.column_of(task)]);
            const Margins margins(core, RUN - 1, span, term);
            Margins::State states[RUN], running = margins.start();
            FOR_ROLLED (int row = span / RUN * RUN; row < span; row++)
                running = Margins::merge(running, margins.lift(term(row)));
            FOR_UNROLLED (int j = RUN - 1; j >= 0; j--)
                states[j] = running = Margins::merge(margins.lift(term(j)), running);
            FOR_UNROLLED (int j = 1; j < RUN; j++) {
                const auto next = margins.lift(term(span + j - 1));
                running = j == 1 ? next : Margins::merge(running, next);
                states[j] = Margins::merge(states[j], running);
            }
            FOR_UNROLLED (int j = 0; j < RUN; j++)
                results[j] =
                    cast<Cell>(reducer.finish(Margins::total(states[j], args.window), args.window));
        }
        sync_block();
        if (task < tasks)
            FOR_UNROLLED (int j = 0; j < RUN; j++) cells[j * width] = results[j];
    }
}

INLINE void store_results(const Program &program, const Share &share, const Shared &shared) {
    constexpr int AT_ONCE = 4;
    const Args &args = share.args;
    const Index lost = Index(args.window) - 1; // rows of each stack at which no window starts
    share.each_lane([&](int row, int x, int step) {
        while (row < share.starts) {
            Index stack = share.top + row;
            const Index in_stack = Index(args.length.value) - split_off(stack, args.length);
            const Index left = least<Index>(in_stack - lost, share.starts - row);
            const Index first = (share.top + row - stack * lost) * share.inner() + share.column + x;
            const Steps rows = {first, share.across(step), left, step};
            auto result = [&](At at) {
                const int own = rows.has(at.row) ? row + at.row * step : row;
                return cast<Reducer::Result>(shared.cells[own * share.width + x]);
            };
            Finished<AT_ONCE> finished = {{program.space, rows, Steps::only(0)},
                                          tabulate<AT_ONCE, 1, 1>(result)};
            if (left > 0) program.finish(finished);
            FOR_UNROLLED (int j = 0; j < AT_ONCE; j++)
                if (j * step < in_stack) row += step;
        }
    });
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const u32 ticket =
        GAP ? take_ticket(args.scratch.counters, u32(args.blocks), shared.ticket, [] {}) : block;
    const Share share(args, ticket);
    const int height = int(args.tile_rows), covered = height + int(args.span) - 1;
    FOR_ROLLED (int part = 0; part <= GAP; part++)
        load_rows(program, share, shared.cells + part * height * share.width,
                  share.top + part * (1 + args.gap_tiles) * height,
                  !GAP   ? covered
                  : part ? covered - height
                         : height);
    sync_block();

    const int core_runs = int(args.span) / RUN - 1, tasks = covered / RUN * share.width;
    FOR_ROLLED (int task = thread_index(); (GAP || core_runs) && task < tasks; task += THREADS) {
        const Cell *cells = shared.cells + share.first_cell(task);
        shared.totals[task] =
            Margins::run_total<RUN>([&](int j) { return cells[j * share.width]; });
    }
    if constexpr (GAP) Posts{share, shared}.post_own();
    if (!share.starts) return;
    fold_cores(share, shared, core_runs, tasks);
    if constexpr (GAP) Posts{share, shared}.fold_gap();
    fold_windows(program, share, shared);
    sync_block();
    store_results(program, share, shared);
}
