// What the maths functions know of floating-point numbers: limits, bits, and exact arithmetic.
#pragma once

#include <limits>

#include "../vec.hpp"

namespace reel::kernels::inline REEL_TARGET {

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T quiet_nan = std::numeric_limits<T>::quiet_NaN();
template <class T>
inline constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
template <class T>
inline constexpr int exponent_bias = std::numeric_limits<T>::max_exponent - 1;

/// Adding this to a small number rounds it to a whole one, which then fills the lowest bits.
template <class T>
inline constexpr T rounder = sizeof(T) == 4 ? 0x1.8p23 : 0x1.8p52;

/// Keeps NaN.
template <class T>
[[gnu::always_inline]] inline Vec<T> clamp(Vec<T> x, double low, double high) {
  return smaller_or_second(high, larger_or_second(low, x));
}
/// Keeps NaN.
template <class T>
[[gnu::always_inline]] inline Vec<T> at_least(Vec<T> x, double low) {
  return larger_or_second(low, x);
}

template <class T>
Vec<T> sign(Vec<T> x) {
  return where(x > 0, 1, where(x < 0, -1, x));
}

/// x, negated in the lanes where `sign` has its sign bit.
template <class T>
[[gnu::always_inline]] inline Vec<T> flip_sign(Vec<T> x, Vec<T> sign) {
  return Vec<T>::from_bits(x.bits() ^ (sign.bits() & Vec<T>(-0.0).bits()));
}

/// 2^k, for a whole k within the exponents of normal numbers.
template <class T>
[[gnu::always_inline]] inline Vec<T> power_of_two(Vec<T> k) {
  return Vec<T>::from_bits((k + (rounder<T> + exponent_bias<T>)).bits() << fraction_bits<T>);
}

/// x * 2^k, for a whole k within twice that range.
template <class T>
[[gnu::always_inline]] inline Vec<T> scale(Vec<T> x, Vec<T> k) {
#if defined(__AVX512F__)
  using Batch = typename Vec<T>::Batch;
  if constexpr (sizeof(T) == 4) return Batch(_mm512_scalef_ps(x.batch, k.batch));
  if constexpr (sizeof(T) == 8) return Batch(_mm512_scalef_pd(x.batch, k.batch));
#else
  const auto both = (k + (rounder<T> + 2 * exponent_bias<T>)).bits();
  const auto half = (both & ~1) << (fraction_bits<T> - 1);
  return x * Vec<T>::from_bits(half) * Vec<T>::from_bits((both << fraction_bits<T>)-half);
#endif
}

/// `where(condition, x, otherwise())`, without the call if no lane needs it. On mixed data, a
/// vector of two lanes would mispredict that too often.
template <class T, class Otherwise>
[[gnu::always_inline]] inline Vec<T> where_else(const typename Vec<T>::Mask& condition,
                                                const Vec<T>& x, const Otherwise& otherwise) {
  if (Vec<T>::lanes >= 4 && xsimd::all(condition)) return x;
  return where(condition, x, otherwise());
}

/// `usual`, but `rare(i)` in each lane i that is not `is_usual`.
template <class T, class Rare>
[[gnu::always_inline]] inline Vec<T> with_exceptions(Vec<T> usual, typename Vec<T>::Mask is_usual,
                                                     const Rare& rare) {
  if (__builtin_expect(xsimd::all(is_usual), 1)) return usual;
  auto lanes = usual.native();
  const auto flags = where(is_usual, Vec<T>(1), Vec<T>(0)).native();
  for (int i = 0; i < Vec<T>::lanes; ++i) {
    if (flags[i] == 0) lanes[i] = static_cast<T>(rare(i));
  }
  return Vec<T>::from(lanes);
}

/// A number to about twice T's precision: `low` is what rounding left out of `high`.
template <class T>
struct Pair {
  Vec<T> high;
  Vec<T> low;
};

/// a + b, given that a is 0 or at least as large as b.
template <class T>
[[gnu::always_inline]] inline Pair<T> exact_sum(Vec<T> a, Vec<T> b) {
  const Vec<T> sum = a + b;
  return {sum, (a - sum) + b};
}

template <class T>
[[gnu::always_inline]] inline Pair<T> exact_product(Vec<T> a, Vec<T> b) {
#if defined(__FMA__) || defined(__aarch64__)
  // Not `a * b`, which the compiler may fuse, unrounded, into whatever is added to it later.
  const Vec<T> product = fma(a, b, 0);
  return {product, fma(a, b, -product)};
#else
  const Vec<T> product = a * b;
  // Halves are short enough to multiply without rounding.
  constexpr auto upper_half = typename Vec<T>::Integer{-1} << (fraction_bits<T> / 2 + 1);
  const Vec<T> a1 = Vec<T>::from_bits(a.bits() & upper_half);
  const Vec<T> b1 = Vec<T>::from_bits(b.bits() & upper_half);
  const Vec<T> a2 = a - a1;
  const Vec<T> b2 = b - b1;
  return {product, (a1 * b1 - product) + a1 * b2 + a2 * b1 + a2 * b2};
#endif
}

/// ln 2 in two parts, the first so short that its product with any exponent is exact.
template <class T>
inline constexpr double ln2_high = sizeof(T) == 4 ? 0x1.62e4p-1 : 0x1.62e42feep-1;
template <class T>
inline constexpr double ln2_low = sizeof(T) == 4 ? 0x1.7f7d1cf79abcap-20 : 0x1.a39ef35793c76p-33;

}  // namespace reel::kernels::inline REEL_TARGET

/// Defines a function of one vector as xsimd's.
#define REEL_FROM_XSIMD(name, xsimd_name) \
  template <class T>                      \
  Vec<T> name(Vec<T> x) {                 \
    return xsimd::xsimd_name(x.batch);    \
  }
