// Combining into memory that other threads combine into too.
#pragma once
#include "math/numbers.cuh"

// Replaces an item by merge(item), by swapping the aligned word that holds it. `guess` is the
// item's value now or earlier.
template <class T, class Merge> INLINE void merge_by_swapping(T *item, T guess, Merge merge) {
    using Word = Wrapping<T>;
    using Bits = Pick<sizeof(T) == 1, u8, Pick<sizeof(T) == 2, u16, Word>>;
    const int skew = int(u64(item) % sizeof(Word)), shift = 8 * skew;
    for (Word seen = Word(reinterpret<Bits>(guess)) << shift;;) {
        const Bits old = Bits(seen >> shift);
        const Bits next = reinterpret<Bits>(cast<T>(merge(reinterpret<T>(old))));
        if (next == old) return;
        const Word found =
            swap_if((Word *)((char *)item - skew), seen, seen ^ Word(Bits(old ^ next)) << shift);
        if (found == seen) return;
        seen = found;
    }
}

// Sums of 64 bits in shared memory, which adds only 32 at once.
template <int N> struct WideSums {
    u32 lows[N], highs[N];

    INLINE void set(int k, u64 value) {
        lows[k] = u32(value);
        highs[k] = u32(value >> 32);
    }
    INLINE u64 get(int k) const { return u64(highs[k]) << 32 | lows[k]; }
    INLINE void add(int k, u64 term) {
        const u32 low = u32(term), carry = add_shared(lows + k, low) + low < low;
        if (const u32 high = u32(term >> 32) + carry) add_shared(highs + k, high);
    }
};
