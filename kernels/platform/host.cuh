// The part of a platform that any host compiler provides: arithmetic and atomics.
#pragma once
#include "args.h"
#include "platform/host_math.cuh"

#define INLINE inline __attribute__((always_inline))
#define OUTLINE __attribute__((noinline))
#define FOR_UNROLLED for
#define FOR_ROLLED for
#define LIBM(name) __builtin_##name

INLINE void *memcpy(void *to, const void *from, unsigned long bytes) {
    return __builtin_memcpy(to, from, bytes);
}

// Counts 0 to `last` over successive calls, and leaves the counter at zero.
INLINE unsigned count_up(unsigned *counter, unsigned last) {
    unsigned count = __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    if (count == last) __atomic_store_n(counter, 0, __ATOMIC_RELAXED);
    return count;
}
template <class Word> INLINE void raise_to(Word *word, Word value) {
    Word seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {}
}
INLINE unsigned add_shared(unsigned *word, unsigned value) {
    const unsigned before = *word;
    *word += value;
    return before;
}
template <class Word> INLINE void add_to(Word *word, Word value) {
    __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
}
template <class Word> INLINE Word swap_if(Word *word, Word expected, Word value) {
    return __sync_val_compare_and_swap(word, expected, value);
}
INLINE void set_shared_bits(unsigned *word, unsigned bits) { *word |= bits; }
INLINE u64 read_slot(const u64 *slot) { return __atomic_load_n(slot, __ATOMIC_RELAXED); }
INLINE void write_slot(u64 *slot, u64 word) { __atomic_store_n(slot, word, __ATOMIC_RELAXED); }
INLINE u64 read_host_slot(const u64 *slot) { return read_slot(slot); }
INLINE void write_host_slot(u64 *slot, u64 word) { write_slot(slot, word); }

// Of the processor's time, which clock() counts in microseconds.
extern "C" long clock() noexcept;
INLINE u64 nanoseconds() { return u64(clock()) * 1000; }

INLINE void prefetch(const void *address) { __builtin_prefetch(address); }

INLINE int count_bits(u64 word) { return __builtin_popcountll(word); }
INLINE int highest_bit(unsigned word) { return word ? 31 - __builtin_clz(word) : -1; }
INLINE u64 multiply_wide(unsigned a, unsigned b) { return (u64)a * b; }
INLINE unsigned multiply_high(unsigned a, unsigned b) { return multiply_wide(a, b) >> 32; }
INLINE u64 multiply_high(u64 a, u64 b) { return (unsigned __int128)a * b >> 64; }

INLINE float quick_divide(float a, float b) { return a / b; }
INLINE float quick_log2(float value) { return __builtin_log2f(value); }
INLINE float quick_reciprocal(float value) { return 1 / value; }

INLINE float canonical(float value) {
    return value == value ? value + 0 : __builtin_bit_cast(float, 0x7fffffff);
}

INLINE float half_to_float(unsigned short bits) {
    unsigned word = (bits & 0x7fffU) << 13;
    if (word >= 0x0f800000) word |= 0x7f800000; // infinity or NaN
    word |= (bits & 0x8000U) << 16;
    return __builtin_bit_cast(float, word) * 0x1p112F;
}

// Adding 2^42 times the value's binade leaves a float16's worth of its bits, rounded to even.
INLINE unsigned short round_to_half(double value) {
    u64 word = __builtin_bit_cast(u64, value);
    unsigned sign = word >> 48 & 0x8000;
    double size = __builtin_fabs(value);
    if (!(size < 65520)) return sign | (size == size ? 0x7c00 : 0x7e00);
    u64 binade = size < 0x1p-14 ? 1009 : word >> 52 & 0x7ff;
    u64 sum = __builtin_bit_cast(u64, size + __builtin_bit_cast(double, (binade + 42) << 52));
    return sign | (((binade - 1009) << 10) + (sum & 0xfff));
}
