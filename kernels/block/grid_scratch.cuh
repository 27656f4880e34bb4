// Values passed between blocks. Each 32 bits travel in one slot with the launch's epoch,
// so a reader needs no fence to know that a value is whole.
#pragma once
#include "math/numbers.cuh"

template <class T> constexpr int WORDS_IN = (sizeof(T) + 3) / 4;

template <class T> struct Words {
    u32 at[WORDS_IN<T>];
};

// The value of another thread of the warp, whose lane is taken modulo WARP.
template <class T> INLINE T shuffle_value(T value, int lane) {
    auto words = reinterpret<Words<T>>(value);
    FOR_UNROLLED (u32 &word : words.at) word = shuffle(word, lane);
    return reinterpret<T>(words);
}

// A value takes WORDS_IN<T> slots, from this one on.
template <bool TO_HOST = false, class T>
INLINE void post(const GridScratch &scratch, i64 slot, T value) {
    Words<T> words = {};
    memcpy(&words, &value, sizeof value);
    FOR_UNROLLED (int w = 0; w < WORDS_IN<T>; w++) {
        const u64 word = scratch.epoch << 32 | words.at[w];
        if constexpr (TO_HOST) write_host_slot(scratch.slots + slot + w, word);
        else write_slot(scratch.slots + slot + w, word);
    }
}

// Reads up to N of `count` values, `stride` slots apart, and says whether they had all been posted.
// It gives take(j, value) each in turn, with the filler after the last, even if they had not.
template <int N, class T, class Take>
INLINE bool try_to_read(const GridScratch &scratch, i64 slot, i64 stride, int count, T filler,
                        Take take) {
    const auto nothing = reinterpret<Words<T>>(filler);
    u64 seen[N][WORDS_IN<T>];
    const u64 *next = scratch.slots + slot;
    FOR_UNROLLED (int j = 0; j < N; j++, next += stride)
        FOR_UNROLLED (int w = 0; w < WORDS_IN<T>; w++)
            seen[j][w] = j < count ? read_slot(next + w) : scratch.epoch << 32 | nothing.at[w];
    u32 stale = 0;
    FOR_UNROLLED (int j = 0; j < N; j++) {
        Words<T> words;
        FOR_UNROLLED (int w = 0; w < WORDS_IN<T>; w++) {
            words.at[w] = u32(seen[j][w]);
            stale |= u32(seen[j][w] >> 32) ^ u32(scratch.epoch);
        }
        take(j, reinterpret<T>(words));
    }
    return !stale;
}

// The value at this slot, once it has been posted.
template <class T> INLINE T wait_for(const GridScratch &scratch, i64 slot) {
    T value = {};
    while (!try_to_read<1>(scratch, slot, 0, 1, value, [&](int, T posted) { value = posted; }))
        pause_briefly();
    return value;
}

// The block's ticket, from 0, among the `count` blocks that use this counter.
template <class Work>
INLINE u32 take_ticket(u32 *counter, u32 count, u32 &shared_ticket, Work meanwhile) {
    const u32 ticket = thread_index() == 0 ? count_up(counter, count - 1) : 0;
    meanwhile();
    if (thread_index() == 0) shared_ticket = ticket;
    sync_block();
    return shared_ticket;
}
