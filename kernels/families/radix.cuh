// One pass of a radix sort of long rows, which is Adinets and Merrill's Onesweep. It moves each key
// to the place of its digit, and keeps the order of those with the same digit.
//
//   1. A tile counts its digits, warp by warp, and posts its counts.
//   2. Each warp goes through its keys in order, and puts them in shared memory by digit.
//   3. For each digit, a thread adds up the counts of earlier tiles, back to one that has posted a
//      running total (a decoupled look-back). A row's first tile starts from digits.cuh's counts.
//   4. Neighbours in shared memory mostly stay neighbours, so the writes share cache lines.
//
// A tile waits only for tiles with earlier tickets, which post before they wait.
#pragma once
#include "block/collective.cuh"
#include "folds/sorting.cuh"

constexpr int TILE = THREADS * BATCH;
constexpr int OWN = RADIX / THREADS; // the neighbouring digits that a thread looks after

using Args = RadixArgs;
struct Shared {
    u32 ticket;
    u32 places[WARPS][RADIX]; // first counts, and then where each warp puts a digit's next key
    Index warp_totals[WARPS];
    Index shifts[RADIX]; // from a place in the tile to one in the output
    Cell payloads[CARRIES ? TILE : 1];
    Stored<Key> keys[TILE];
};

// One tile's posts. Each has a count above a mark, which grows from pass to pass, so that the posts
// are cleared only once for a sort.
struct Posts {
    static constexpr int MARK_BITS = 8;
    u64 *slots;
    u32 own_mark, running_mark;

    INLINE Posts(const Args &args, u32 ticket)
        : slots(args.posts + i64(ticket) * RADIX), own_mark(2 * u32(args.pass) + 1),
          running_mark(own_mark + 1) {}

    INLINE void post(int digit, u32 mark, Index count) const {
        write_slot(slots + digit, u64(count) << MARK_BITS | mark);
    }

    INLINE Index look_back(int digit) const {
        Index total = 0;
        for (const u64 *slot = slots + digit - RADIX;; slot -= RADIX) {
            u64 word = read_slot(slot);
            for (; u8(word) < own_mark; word = read_slot(slot)) pause_briefly();
            total += Index(word >> MARK_BITS);
            if (u8(word) == running_mark) return total;
        }
    }
};

INLINE int own_digit(int k) { return thread_index() * OWN + k; }

// Replaces the count of each digit by the sum of those of all lower digits.
INLINE void scan_digits(Shared &shared, Index (&counts)[OWN]) {
    Index own = 0;
    FOR_UNROLLED (const Index count : counts) own += count;
    Index running = sum_before(own, shared.warp_totals);
    FOR_UNROLLED (Index &count : counts) {
        running += count;
        count = running - count;
    }
}

// The whole warp calls this, and lanes with one digit get places in their order.
INLINE u32 take_place(u32 *places, u32 digit) {
    u32 peers = ~0U;
    FOR_UNROLLED (int bit = 0; bit < RADIX_BITS; bit++) peers &= lanes_that_agree(digit, 1U << bit);
    const u32 first = places[digit];
    const u32 before = count_bits(peers & ((1U << thread_index() % WARP) - 1));
    sync_warp();
    if (!before) places[digit] = first + count_bits(peers);
    sync_warp();
    return first + before;
}

INLINE void run(const Args &args, const Program &program, Shared &shared, u32 block) {
    const Digits &digits = args.digits;
    const int pass = int(args.pass), warp = thread_index() / WARP;
    u32 *places = shared.places[warp];
    const u32 ticket = take_ticket(args.tickets, u32(args.blocks), shared.ticket, [&] {
        FOR_UNROLLED (int k = 0; k < RADIX; k += WARP) places[k + thread_index() % WARP] = 0;
    });
    Index row = Index(ticket);
    const Index tile = split_off(row, args.tiles), row_start = row * Index(digits.length);
    const int count = int(least<i64>(TILE, digits.length - i64(tile) * TILE));
    const Posts posts(args, ticket);

    // Beyond the end of a row, a key is the last of all, and so stays beyond the end.
    const Key last = nan_or(DESCENDS ? lowest<Key>() : highest<Key>());
    const int first = warp * (WARP * BATCH) + thread_index() % WARP;
    const Terms<BATCH, 1> loaded(program,
                                 steps_within(row_start + tile * TILE, count, first, WARP));
    const auto keys = loaded.map([&](At at) {
        const Key key = loaded.terms[at];
        return loaded.packs.has(at.pack) ? key : last;
    });
    FOR_UNROLLED (int j = 0; j < BATCH; j++)
        add_shared(places + digit_of(digits, pass, keys[{0, j, 0}]), 1);
    sync_block();

    Index counts[OWN], starts[OWN];
    FOR_UNROLLED (int k = 0; k < OWN; k++) {
        counts[k] = 0;
        FOR_UNROLLED (const auto &of_warp : shared.places)
            counts[k] += Index(of_warp[own_digit(k)]);
        if (tile) posts.post(own_digit(k), posts.own_mark, counts[k]);
        starts[k] = counts[k];
    }
    scan_digits(shared, starts);
    FOR_UNROLLED (int k = 0; k < OWN; k++) {
        u32 place = u32(starts[k]);
        FOR_UNROLLED (auto &of_warp : shared.places) {
            place += of_warp[own_digit(k)];
            of_warp[own_digit(k)] = place - of_warp[own_digit(k)];
        }
    }
    sync_block();

    FOR_UNROLLED (int j = 0; j < BATCH; j++) {
        const u32 place = take_place(places, digit_of(digits, pass, keys[{0, j, 0}]));
        shared.keys[place] = keys[{0, j, 0}];
        if (CARRIES) shared.payloads[place] = Cell(loaded.indices[{0, j, 0}]);
    }

    Index before[OWN];
    const u64 *row_counts = digits.counts + (i64(row) * digits.passes + pass) * RADIX;
    FOR_UNROLLED (int k = 0; k < OWN; k++)
        before[k] = tile ? posts.look_back(own_digit(k)) : Index(row_counts[own_digit(k)]);
    if (!tile) scan_digits(shared, before);
    FOR_UNROLLED (int k = 0; k < OWN; k++) {
        posts.post(own_digit(k), posts.running_mark, before[k] + counts[k]);
        shared.shifts[own_digit(k)] = row_start + before[k] - starts[k];
    }
    sync_block();

    // If another library changes the keys after they were counted, nothing else is overwritten.
    FOR_UNROLLED (int j = 0; j < BATCH; j++) {
        const int place = j * THREADS + thread_index();
        const Key key = cast<Key>(shared.keys[place]);
        const Index index =
            least(shared.shifts[digit_of(digits, pass, key)] + place, Index(args.size) - 1);
        if (place >= count) continue;
        put_key(args.sorted, index, key);
        if (CARRIES) put_payload(args.sorted, index, shared.payloads[place]);
    }
}
