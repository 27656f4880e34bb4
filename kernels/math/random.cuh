// Random numbers. docs/random.md gives the keys and the counters, which must never change.
#pragma once
#include "math/special.cuh"

struct RandomBlock {
    u32 words[4];

    // These select, where a subscript would put the block in memory.
    INLINE u64 half(u64 k) const {
        return k & 1 ? u64(words[3]) << 32 | words[2] : u64(words[1]) << 32 | words[0];
    }
    INLINE u32 word(u64 k) const {
        return k & 2 ? (k & 1 ? words[3] : words[2]) : (k & 1 ? words[1] : words[0]);
    }
};

// Philox4x32-10, of Salmon, Moraes, Dror and Shaw. The counter is `low` and then `high`.
INLINE RandomBlock philox(u64 low, u64 high, u64 key) {
    u32 c0 = u32(low), c1 = u32(low >> 32), c2 = u32(high), c3 = u32(high >> 32);
    u32 k0 = u32(key), k1 = u32(key >> 32);
    FOR_UNROLLED (int round = 0; round < 10; round++) {
        const u64 first = u64(0xd2511f53U) * c0, second = u64(0xcd9e8d57U) * c2;
        c0 = u32(second >> 32) ^ c1 ^ k0;
        c1 = u32(second);
        c2 = u32(first >> 32) ^ c3 ^ k1;
        c3 = u32(first);
        k0 += 0x9e3779b9U;
        k1 += 0xbb67ae85U;
    }
    return {{c0, c1, c2, c3}};
}

// One element's draws, in a routine. Draws of one width share blocks, and the latest is kept.
struct RandomStream {
    enum Width { WORD, LONG, EXTRA, WIDTHS = 4 };
    u64 element, key, salt;
    u64 draws = 0, kept_id = ~0ULL;
    RandomBlock kept = {};

    INLINE const RandomBlock &block(u64 number, Width width) {
        const u64 id = number * WIDTHS + width;
        if (id != kept_id) kept = philox(element, salt + id, key);
        kept_id = id;
        return kept;
    }
    INLINE u32 next_word() {
        const u64 draw = draws++;
        return block(draw / 4, WORD).word(draw);
    }
    INLINE u64 next_long() {
        const u64 draw = draws++;
        return block(draw / 2, LONG).half(draw);
    }
    // More bits for the latest draw.
    INLINE u64 extra_long() const {
        return philox(element, salt + (draws - 1) * WIDTHS + EXTRA, key).half(0);
    }
};

namespace op {

// The draws of an array. Where a pack's indices are aligned, the compiler sees that its elements
// share blocks (block/operand.cuh).
INLINE u32 random_word(u64 index, u64 key, u64 salt) {
    return philox(index / 4, salt, key).word(index);
}
INLINE u64 random_long(u64 index, u64 key, u64 salt) {
    return philox(index / 2, salt, key).half(index);
}

// An integer from 0 to `last`: the whole part of (last + 1) times a fraction of 64 bits or, where
// those would favour some values by over one part in 2^32, of 128.
INLINE u64 random_up_to(u64 bits, u64 extra, u64 last) {
    const u64 count = last + 1, whole = multiply_high(bits, count);
    if (last >> 32 == 0) return whole;
    const u64 fraction = bits * count;
    return count ? whole + (fraction + multiply_high(extra, count) < fraction) : bits;
}

INLINE f64 open_fraction(u64 bits) { return (f64(bits >> 12) + 0.5) * 0x1p-52; }

// For a large count, Stirling's series avoids the cancellation of the plain formula.
template <class T> INLINE T log_poisson_chance(T count, T mean) {
    if (count < 1e6) return count * log(mean) - mean - lgamma(count + 1);
    const T excess = count - mean;
    return excess - count * log1p(excess / mean) - log(4 * HALF_PI * count) / 2 - 1 / (12 * count);
}

// Hörmann's transformed rejection (PTRS), with `bits` as the key of a stream of its own.
template <class T> INLINE T poisson_by_rejection(u64 bits, T mean) {
    const T b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b;
    const T scale = 1.1239 + 1.1328 / (b - 3.4), squeeze = 0.9277 - 3.6224 / (b - 2);
    for (u64 attempt = 0;; attempt++) {
        const RandomBlock block = philox(attempt, 0, bits);
        const T u = open_fraction(block.half(0)) - 0.5, v = open_fraction(block.half(1));
        const T edge = 0.5 - fabs(u), count = floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= squeeze) return count;
        if (count < 0 || (edge < 0.013 && v > edge)) continue;
        if (log(v * scale / (a / (edge * edge) + b)) <= log_poisson_chance(count, mean))
            return count;
    }
}

// A small mean walks along the distribution. So does one that is out of range, which only an
// element that is never stored can have.
template <class T> OUTLINE T random_poisson(u64 bits, T mean) {
    if (mean >= 10 && mean < 0x1p64) return poisson_by_rejection(bits, mean);
    T count = 0, chance = exp(-mean), left = open_fraction(bits) - chance;
    while (left > 0 && chance > 0x1p-60) {
        chance *= mean / ++count;
        left -= chance;
    }
    return count;
}

} // namespace op
