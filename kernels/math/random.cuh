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
        const u64 first = multiply_wide(c0, 0xd2511f53U), second = multiply_wide(c2, 0xcd9e8d57U);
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
    u64 draws = 0;
    Width kept_width = WORD;
    RandomBlock kept = {};

    // Counts a draw. In this form, the compiler can often tell which draws of a loop start a block.
    INLINE u64 advance(Width width, u64 per_block) {
        if (draws % per_block == 0 || width != kept_width)
            kept = philox(element, salt + draws / per_block * WIDTHS + width, key);
        kept_width = width;
        return draws++;
    }
    INLINE u32 next_word() {
        const u64 draw = advance(WORD, 4);
        return kept.word(draw);
    }
    INLINE u64 next_long() {
        const u64 draw = advance(LONG, 2);
        return kept.half(draw);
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

// The size that a normal draw exceeds with this chance.
template <class T> INLINE T normal_size(T tail) {
    if constexpr (same<T, f64>) return 1.4142135623730951 * erfcinv(tail);
    else {
        // After Giles, the size over 1 - tail is smooth in this logarithm. The ratio is a minimax
        // fit for tails from 2^-32, within 1.2e-7, so no thread branches off for the far ones.
        constexpr T ABOVE[] = {4.68612854e-06, 0.00023069834, 0.00395466424,
                               0.043159148,    0.313576076,   1.25331428};
        constexpr T BELOW[] = {1.6134491e-07, 3.91919775e-05, 0.000759235488,
                               0.0156967233,  0.0687339175,   1};
        const T inside = 1 - tail, depth = -quick_log2(LIBM(fmaf)(tail, inside, tail));
        T above = ABOVE[0], below = BELOW[0];
        FOR_UNROLLED (int k = 1; k < 6; k++) {
            above = LIBM(fmaf)(above, depth, ABOVE[k]);
            below = LIBM(fmaf)(below, depth, BELOW[k]);
        }
        return inside * above * quick_reciprocal(below);
    }
}

// The lowest bit is the sign, and the others are the chance of a greater size.
template <class Bits> INLINE auto random_normal(Bits bits) {
    using T = Pick<sizeof(Bits) == 4, f32, f64>;
    constexpr int SIGN = 8 * sizeof(Bits) - 1;
    const T size = normal_size((T(bits >> 1) + T(0.5)) * (1 / T(Bits(1) << SIGN)));
    return reinterpret<T>(Bits(reinterpret<Bits>(size) ^ bits << SIGN));
}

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
