// Totals passed between blocks. Each 32 bits travel in one word with the launch's epoch,
// so a reader needs no fence to know that a value is whole.
#pragma once
#include "folds/folds.cuh"

constexpr int TOTAL_WORDS = sizeof(Total) / 4;

struct TotalWords {
    u32 at[TOTAL_WORDS];
};

template <bool TO_HOST = false, class T>
INLINE void post(const GridScratch &board, i64 place, T value) {
    constexpr int WORDS = (sizeof(T) + 3) / 4;
    u32 words[WORDS] = {};
    memcpy(words, &value, sizeof value);
    FOR_UNROLLED (int w = 0; w < WORDS; w++) {
        u64 *slot = board.slots + place * WORDS + w;
        const u64 word = board.epoch << 32 | words[w];
        if constexpr (TO_HOST) write_host_slot(slot, word);
        else write_slot(slot, word);
    }
}

// Waits for `count` totals, `stride` places apart, and combines them from first to last.
INLINE Total collect(const GridScratch &board, i64 place, int count, int stride) {
    constexpr int AT_ONCE = 16 / TOTAL_WORDS;
    const u64 *slots = board.slots + place * TOTAL_WORDS;
    const auto nothing = reinterpret<TotalWords>(identity<Total>());
    Total total = identity<Total>();
    FOR_ROLLED (; count > 0;) {
        u64 seen[AT_ONCE][TOTAL_WORDS];
        const u64 *next = slots;
        FOR_UNROLLED (int j = 0; j < AT_ONCE; j++, next += i64(stride) * TOTAL_WORDS)
            FOR_UNROLLED (int w = 0; w < TOTAL_WORDS; w++)
                seen[j][w] = j < count ? read_slot(next + w) : board.epoch << 32 | nothing.at[w];
        u32 stale = 0;
        Total sum = total;
        FOR_UNROLLED (int j = 0; j < AT_ONCE; j++) {
            TotalWords words;
            FOR_UNROLLED (int w = 0; w < TOTAL_WORDS; w++) {
                words.at[w] = u32(seen[j][w]);
                stale |= u32(seen[j][w] >> 32) ^ u32(board.epoch);
            }
            sum = combine(sum, reinterpret<Total>(words));
        }
        if (stale) pause_briefly();
        else total = sum, count -= AT_ONCE, slots = next;
    }
    return total;
}

// The block's turn, from 0, among the `count` blocks that use this counter.
template <class Work>
INLINE u32 take_turn(u32 *counter, u32 count, u32 &shared_turn, Work meanwhile) {
    const u32 turn = thread_index() == 0 ? count_up(counter, count - 1) : 0;
    meanwhile();
    if (thread_index() == 0) shared_turn = turn;
    sync_block();
    return shared_turn;
}
