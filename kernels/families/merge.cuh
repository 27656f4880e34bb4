// A stable merge sort of short rows or segments. A tile holds whole ones, in shared memory.
//
// A thread first sorts a run of RUN cells in its registers, and exchanges none across the head of a
// segment. Then stretches of 1, 2, 4 and more runs are merged in pairs. Only the segment that spans
// the middle of a pair has cells to move. Each thread finds where its run of the result starts, by
// a search along the merge path, and merges from there.
//
// Payloads stay where they are: each key takes along only the cell that it came from.
#pragma once
#include "folds/sort_tile.cuh"

constexpr int CELLS = RUN * RUNS, OWN_RUNS = RUNS / THREADS;
using Value = Widened<Key>;

using Args = TileSortArgs;
struct Shared {
    Value values[CELLS + 1]; // a merge looks one cell ahead
    u16 origins[CARRIES ? CELLS : 1];
    u16 begins[RUNS], ends[RUNS]; // of the segment that has each run's first cell
};

INLINE bool precedes(Value a, Value b) { return op::precedes<DESCENDS>(a, b); }

// Returns a bit for each cell of the run that starts a segment, or is beyond the last.
INLINE u32 find_heads(const Share &share, Shared &shared, int run) {
    const int first = run * RUN;
    i64 number = RAGGED ? share.cut->segment : 0;
    Stretch segment = share.around(first, number);
    shared.begins[run] = u16(segment.begin);
    shared.ends[run] = u16(segment.end);
    u32 heads = 0;
    for (; segment.end < first + RUN; segment = share.around(segment.end, number)) {
        if (segment.end == share.count) return heads | ~0U << (segment.end - first);
        heads |= 1U << (segment.end - first);
    }
    return heads;
}

struct Run {
    Value values[RUN];
    u32 origins[RUN];
    u32 changed; // a bit for each cell

    INLINE void exchange_if(bool wanted, int j) {
        const Value value = values[j];
        const u32 origin = origins[j];
        values[j] = wanted ? values[j - 1] : value;
        origins[j] = wanted ? origins[j - 1] : origin;
        values[j - 1] = wanted ? value : values[j - 1];
        origins[j - 1] = wanted ? origin : origins[j - 1];
    }

    // By odd-even transposition, which is stable since it exchanges only neighbours.
    INLINE void sort(const Shared &shared, int first, u32 heads) {
        FOR_UNROLLED (int j = 0; j < RUN; j++) {
            values[j] = shared.values[first + j];
            origins[j] = first + j;
        }
        FOR_UNROLLED (int round = 0; round < RUN; round++)
            FOR_UNROLLED (int j = 1 + round % 2; j < RUN; j += 2)
                exchange_if(!(heads >> j & 1) && precedes(values[j], values[j - 1]), j);
        changed = ~0U;
    }

    // Takes the cells from `first` on, of the merge of both sides of `middle` within `whole`.
    INLINE void merge(const Shared &shared, int first, Stretch whole, int middle) {
        const int begin = greatest(first, whole.begin), end = least(first + RUN, whole.end);
        changed = 0;
        if (whole.begin == middle || begin >= end) return;
        changed = (1U << (end - first)) - (1U << (begin - first));

        // The next cells of the two sides always add up to this.
        const int diagonal = begin + middle;
        int left = greatest(whole.begin, diagonal - whole.end);
        for (int most = least(begin, middle); left < most;) {
            const int probe = (left + most) / 2;
            if (precedes(shared.values[diagonal - 1 - probe], shared.values[probe])) most = probe;
            else left = probe + 1;
        }

        int right = diagonal - left;
        Value on_left = shared.values[left], on_right = shared.values[right];
        FOR_UNROLLED (int j = 0; j < RUN; j++) {
            if (!(changed >> j & 1)) continue;
            const bool takes_right =
                right < whole.end && (left == middle || precedes(on_right, on_left));
            const int taken = takes_right ? right++ : left++;
            const Value next = shared.values[taken + 1];
            values[j] = takes_right ? on_right : on_left;
            if (CARRIES) origins[j] = shared.origins[taken];
            on_left = takes_right ? on_left : next;
            on_right = takes_right ? next : on_right;
        }
    }

    INLINE void write(Shared &shared, int first) const {
        FOR_UNROLLED (int j = 0; j < RUN; j++) {
            if (!(changed >> j & 1)) continue;
            shared.values[first + j] = values[j];
            if (CARRIES) shared.origins[first + j] = u16(origins[j]);
        }
    }
};

// Calls visit(k, run) for each of the thread's runs among the first `runs`. A GPU's has only one.
template <class Visit> INLINE void each_own_run(int runs, Visit visit) {
    FOR_UNROLLED (int k = 0; k < OWN_RUNS; k++)
        if (k * THREADS + thread_index() < runs) visit(k, k * THREADS + thread_index());
}

INLINE void sort_tile(const Share &share, Shared &shared) {
    const int runs = (share.count + RUN - 1) / RUN;
    Run own[OWN_RUNS];
    each_own_run(runs, [&](int k, int run) {
        own[k].sort(shared, run * RUN, find_heads(share, shared, run));
        own[k].write(shared, run * RUN);
    });
    FOR_ROLLED (int width = 1; width < runs; width *= 2) {
        sync_block();
        each_own_run(runs, [&](int k, int run) {
            const int middle = (run & -width) | width;
            own[k].changed = 0;
            if (middle >= runs) return;
            const Stretch whole = {greatest<int>(shared.begins[middle], (middle - width) * RUN),
                                   least<int>(shared.ends[middle], (middle + width) * RUN)};
            own[k].merge(shared, run * RUN, whole, middle * RUN);
        });
        sync_block();
        each_own_run(runs, [&](int k, int run) { own[k].write(shared, run * RUN); });
    }
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const Share share(args, block);
    share.load(program, [&](int cell, Key key) { shared.values[cell] = cast<Value>(key); });
    sync_block();
    sort_tile(share, shared);
    sync_block();

    const Index dropped = Index(args.length.value - args.kept);
    for (int cell = thread_index(); cell < share.count; cell += THREADS) {
        Index index = share.top + cell;
        if (dropped) {
            Index row = index;
            if (split_off(row, args.length) >= args.kept) continue;
            index -= row * dropped;
        }
        put_key(args.sorted, index, cast<Key>(shared.values[cell]));
        if constexpr (CARRIES) {
            const Terms<1, 1> origin(program, Steps::only(share.top + shared.origins[cell]));
            put_payload(args.sorted, index, origin.indices[{}]);
        }
    }
}
