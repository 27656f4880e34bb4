// A team is the threads that fold the same rows. The families `rows` and `reduce` share this.
//
// A row is whatever a fold combines into one result, along any axes. From the inside out:
//
//   a pack    is PACK elements that move at once. It runs along a row or, with COLUMNS, across
//             PACK rows, which are then the neighbours in memory
//   a chunk   is BATCH packs in each of LANES neighbouring threads, which take packs in turn
//   a rank    is those threads. It folds consecutive chunks, of SPREAD rows at a time
//   a block   has `depth` ranks of each of `seats` teams. It is DEEP if there are several ranks
//   a team    is SPLIT if its ranks fill several blocks
//
// Each level covers an aligned run of a row, and so is a subtree of the row's tree (tree.cuh).
// With PACK 1, LANES 32, BATCH 16 and one chunk for each rank, a row of 617 has two ranks. The
// second has elements 512 to 616, and the identity in place of the other 407.
#pragma once
#include "folds/tree.cuh"

constexpr int ACROSS = COLUMNS ? PACK : 1, ALONG = PACK / ACROSS;
constexpr int CHUNK = LANES * BATCH * ALONG;
constexpr int OWN_ROWS = SPREAD * ACROSS; // of one thread
constexpr int STATE_WORDS = STATE_BYTES / 4;

template <class T> using PerRow = Values<T, SPREAD, 1, ACROSS>;
template <class Each> INLINE auto per_row(Each each) { return tabulate<SPREAD, 1, ACROSS>(each); }
INLINE int own_row(At at) { return at.row * ACROSS + at.item; }

using Args = TeamArgs;
struct Shared {
    alignas(16) char states[DEEP ? THREADS / LANES * OWN_ROWS * STATE_BYTES : 16];
    u32 ticket;
};

// One value for each of a thread's rows.
struct RowFragment : Fragment<SPREAD, 1, ACROSS, COLUMNS, 1> {
    const GridScratch &readback;

    template <class Output, class Source>
    INLINE void store(const Output &output, const Source &source) const {
        Fragment::store(output, source);
        if (!COLUMNS && readback.slots && writes && rows.has(0))
            post</*TO_HOST=*/true>(readback, 0, output.item(source[At{}]));
    }
};

// Where a thread stands in its team. A thread that the block has no use for repeats another's
// work, since shuffles and barriers need it, and writes nothing.
struct Member {
    const Args &args;
    Shared &shared;
    int lane, seat, rank;
    bool employed;
    Index tile, split;
    bool shared_in_use = false;

    INLINE Member(const Args &args, Shared &shared, Index tile, Index split)
        : args(args), shared(shared), lane(thread_index() % LANES), tile(tile), split(split) {
        // The shuffle shows the compiler that a warp's lanes branch together.
        Index above =
            LANES == WARP ? shuffle_value(thread_index() / LANES, 0) : thread_index() / LANES;
        seat = int(split_off(above, args.seats));
        employed = above < Index(args.depth);
        rank = DEEP ? int(least(above, Index(args.depth) - 1)) : 0;
    }

    INLINE int seats() const { return int(args.seats.value); }
    INLINE bool speaks_for_rank() const { return employed && lane == 0; }

    INLINE Steps own_rows() const {
        const Index first = tile * (seats() * SPREAD) + seat;
        return Steps::until(Index(args.rows), first * ACROSS, seats() * ACROSS);
    }

    // This thread's part of the chunk that starts at element `begin` of its rows.
    template <class Chunk> INLINE Chunk chunk(const Space &space, Index begin) const {
        const Steps packs = Steps::until(Index(args.length), begin + lane * ALONG, LANES * ALONG);
        return {space, own_rows(), packs, employed};
    }

    INLINE RowFragment row_fragment(const Space &space, bool writes) const {
        const bool first = writes && speaks_for_rank() && rank == 0;
        return {{space, own_rows(), Steps::only(0), first}, args.readback};
    }

    // Shared memory for a state of one rank of this team.
    template <class T> INLINE T &state(int of_rank, At at) const {
        return ((T *)shared.states)[(own_row(at) * int(args.depth) + of_rank) * seats() + seat];
    }

    template <class T> INLINE void publish(const PerRow<T> &totals) const {
        if (speaks_for_rank()) totals.each([&](At at) { state<T>(rank, at) = totals[at]; });
    }

    INLINE void claim_shared() {
        if (shared_in_use) sync_block();
        shared_in_use = true;
    }

    // Gives lane r of each warp the totals of rank r. Ranks are whole warps here.
    template <class F, class T> INLINE PerRow<T> ranks_by_lane(const PerRow<T> &totals) {
        claim_shared();
        publish(totals);
        sync_block();
        const int other = lane % (THREADS / WARP);
        return per_row([&](At at) {
            return other < args.depth ? state<T>(other, at) : F::template identity<T>();
        });
    }

    // The tree of the block's ranks. Rank 0 gets the totals, and so do the others if FOR_ALL.
    template <class F, bool FOR_ALL, class T> INLINE void merge_ranks(PerRow<T> &totals) {
        if constexpr (DEEP && LANES == WARP) {
            const PerRow<T> others = ranks_by_lane<F>(totals);
            totals = per_row([&](At at) {
                return lane_tree<F, THREADS / WARP, 1>([&](int) { return others[at]; });
            });
        } else if constexpr (DEEP) {
            claim_shared();
            FOR_ROLLED (int width = 1; width < int(args.depth); width *= 2) {
                const int within = rank & (2 * width - 1);
                if (within == width) publish(totals);
                sync_block();
                if (within == 0 && rank + width < int(args.depth))
                    totals.each([&](At at) {
                        totals[at] = F::merge(totals[at], state<T>(rank + width, at));
                    });
            }
            if (!FOR_ALL) return;
            if (rank == 0) publish(totals);
            sync_block();
            totals = per_row([&](At at) { return state<T>(0, at); });
        }
    }

    // Sklansky's scan of the block's ranks: calls carry(row, total) with the total of each subtree
    // that comes before rank `place`, from the shortest up.
    template <class F, class T, class Carry>
    INLINE void scan_ranks(PerRow<T> totals, int place, Carry carry) {
        if constexpr (DEEP && LANES == WARP) {
            const PerRow<T> others = ranks_by_lane<F>(totals);
            others.each([&](At row) {
                int bit = 1;
                lane_scan<F, THREADS / WARP>(others[row], [&](T of_lane) {
                    const T before = shuffle_value(of_lane, place);
                    if (place & bit) carry(row, before);
                    bit *= 2;
                });
            });
        } else if constexpr (DEEP) {
            // The first rank of each subtree has its total.
            FOR_ROLLED (int width = 1; width < int(args.depth); width *= 2) {
                claim_shared();
                if ((rank & (width - 1)) == 0) publish(totals);
                sync_block();
                totals.each([&](At row) {
                    if (place & width) carry(row, state<T>(place & -(2 * width), row));
                    if ((rank & (2 * width - 1)) == 0 && rank + width < int(args.depth))
                        totals[row] = F::combine(totals[row], state<T>(rank + width, row));
                });
            }
        }
    }

    // The first slot of grid scratch for a total of one block, which has entry number `entry`.
    template <class F> INLINE i64 slot(i64 entry, At at) const {
        const i64 row = (entry * FOLD_COUNT + F::number) * OWN_ROWS + own_row(at);
        return (row * seats() + seat) * STATE_WORDS;
    }

    template <class F, class T>
    INLINE void post_totals(i64 entry, const PerRow<T> &totals, int from_rank = 0) const {
        if (speaks_for_rank() && rank == from_rank)
            totals.each([&](At at) { post(args.scratch, slot<F>(entry, at), totals[at]); });
    }

    // Gives rank r the totals of the r-th of `count` blocks from that entry on, or else the
    // identity.
    template <class F, class T> INLINE PerRow<T> blocks_by_rank(i64 entry, int count) const {
        return per_row([&](At at) {
            return rank < count ? wait_for<T>(args.scratch, slot<F>(entry + rank, at))
                                : F::template identity<T>();
        });
    }

    // The tree of the totals of `count` blocks from that entry on, as far as a rank can take them,
    // which is GATHER in each lane.
    template <class F> INLINE auto gather_totals(i64 entry, int count) const {
        using Total = typename F::Total;
        return per_row([&](At at) {
            const i64 first = slot<F>(entry + lane, at);
            const i64 stride = slot<F>(entry + lane + LANES, at) - first;
            Total totals[GATHER];
            while (!try_to_read<GATHER>(
                args.scratch, first, stride, (count - lane + LANES - 1) / LANES,
                F::template identity<Total>(), [&](int j, Total total) { totals[j] = total; }))
                pause_briefly();
            return lane_tree<F, LANES, GATHER>([&](int j) { return totals[j]; });
        });
    }
};

// The totals of a chunk. Where the order does not matter, it leaves each lane with the total of its
// own packs, for merge_loose_lanes to complete later.
template <class F, class Chunk, class Term, class Tag>
INLINE auto fold_chunk(const Chunk &chunk, Term term, Tag index) {
    using Part = typename F::Part;
    const Part nothing = F::template identity<Part>();
    return per_row([&](At row) {
        // The CPU's vectors need long loops, so it takes each level of the tree for all packs at
        // once.
        if constexpr (WARP == 1 && !COLUMNS && sizeof(Part) <= 8) {
            Part leaves[BATCH * ALONG];
            Values<Part, 1, BATCH, ALONG>::each([&](At at) {
                const Part lifted = F::lift(term(at), index(at));
                leaves[at.pack * ALONG + at.item] =
                    chunk.has_item(at.pack, at.item) ? lifted : nothing;
            });
            return cast<typename F::Total>(
                thread_tree<F, BATCH * ALONG>([&](int k) { return leaves[k]; }));
        }
        auto pack_total = [&](int j) {
            const Part total = thread_tree<F, ALONG>([&](int k) {
                const At at = {row.row, j, row.item + k};
                const Part lifted = F::lift(term(at), index(at));
                return Chunk::partial && k && !chunk.has_item(j, k) ? nothing : lifted;
            });
            return chunk.has_pack(j) ? total : nothing;
        };
        return cast<typename F::Total>(lane_tree<F, F::any_order ? 1 : LANES, BATCH>(pack_total));
    });
}

template <class F, class T> INLINE void merge_loose_lanes(PerRow<T> &totals) {
    if constexpr (F::any_order)
        totals.each(
            [&](At at) { totals[at] = lane_tree<F, LANES, 1>([&](int) { return totals[at]; }); });
}
