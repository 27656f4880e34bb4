// The element types, and casts between them with NumPy's meaning.
#pragma once

using i8 = signed char;
using i16 = short;
using i32 = int;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using f32 = float;
using f64 = double;
struct f16 {
    u16 bits;
};
template <class T> struct alignas(2 * sizeof(T)) Complex {
    T re, im;
};
using c64 = Complex<f32>;
using c128 = Complex<f64>;
// Several values in one (record.cuh).
template <int BYTES> struct alignas(BYTES < 16 ? BYTES : 16) Record {
    u32 words[BYTES / 4];
};

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;
template <class T> constexpr bool is_real = same<T, f32> || same<T, f64>;
template <class T> constexpr bool is_complex = same<T, c64> || same<T, c128>;
template <class T>
constexpr bool is_signed = same<T, i8> || same<T, i16> || same<T, i32> || same<T, i64>;
template <class T>
constexpr bool is_unsigned = same<T, u8> || same<T, u16> || same<T, u32> || same<T, u64>;
template <class T> constexpr bool is_record = false;
template <int BYTES> constexpr bool is_record<Record<BYTES>> = true;
template <class T> constexpr bool is_integer = is_signed<T> || is_unsigned<T>;

template <bool FIRST, class A, class B> struct Choice {
    using Type = A;
};
template <class A, class B> struct Choice<false, A, B> {
    using Type = B;
};
template <bool FIRST, class A, class B> using Pick = typename Choice<FIRST, A, B>::Type;

// Integer arithmetic is done in this type, in which overflow wraps.
template <class T> using Wrapping = Pick<sizeof(T) == 8, u64, u32>;
// Arithmetic on float16 is done in float32.
template <class T> using Working = Pick<same<T, f16>, f32, T>;
// The type of at least four bytes that holds the same values.
template <class T> using Widened = Pick<sizeof(T) < 4 && !same<T, f16>, i32, Working<T>>;
// A bool in memory is a byte of any value.
template <class T> using Stored = Pick<same<T, bool>, u8, T>;

// A product with this has top bits that are spread evenly (Fibonacci hashing).
constexpr u32 GOLDEN_RATIO = 0x9e3779b9U;

template <class T> INLINE constexpr T least(T a, T b) { return a < b ? a : b; }
template <class T> INLINE constexpr T greatest(T a, T b) { return a < b ? b : a; }

template <class To, class From> INLINE To reinterpret(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class To, class From> INLINE To cast(From x) {
    if constexpr (same<To, From>) return x;
    else if constexpr (is_record<To> || is_record<From>) {
        To to = {};
        memcpy(&to, &x, least(sizeof to, sizeof x));
        return to;
    } else if constexpr (same<From, f16>) return cast<To>(half_to_float(x.bits));
    else if constexpr (is_complex<To>) {
        using Real = decltype(To::re);
        if constexpr (is_complex<From>) return {Real(x.re), Real(x.im)};
        else return {Real(x), 0};
    } else if constexpr (is_complex<From> && same<To, bool>) return x.re != 0 || x.im != 0;
    else if constexpr (is_complex<From>) return cast<To>(x.re);
    else if constexpr (same<To, f16>) return {round_to_half(Pick<same<From, f64>, f64, f32>(x))};
    // A GPU clamps a float to the integer's range where NumPy wraps, so go through a signed type.
    else if constexpr (is_real<From> && same<To, u64>) return x < 0 ? u64(i64(x)) : u64(x);
    else if constexpr (is_real<From> && same<To, u32>) return u32(i64(x));
    else if constexpr (is_real<From> && is_integer<To> && sizeof(To) < 4) return To(i32(x));
    else return To(x);
}
