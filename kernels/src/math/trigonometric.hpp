#pragma once

#include <numbers>

#include "coefficients.hpp"
#include "floats.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// |x| as a number of quarter turns and a rest within π/4 of 0, of which it has the sine and
/// cosine.
template <class T>
struct QuarterTurns {
  using V = Vec<T>;
  /// The lowest bits count the turns.
  typename V::Bits count;
  V sine;
  V cosine;
  /// The lanes small enough for all that to be accurate. The others are left to the C library.
  typename V::Mask is_small;

  [[gnu::always_inline]] explicit QuarterTurns(V x) {
    // π/2 in parts, all but the last so short that their products with the count are exact.
    constexpr double float_parts[] = {0x1.922p+0, -0x1.2aep-18, -0x1.deap-31, 0x1.184698p-44};
    constexpr double double_parts[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                       0x1.b839a252049c1p-104};
    const V size = abs(x);
    is_small = size < (sizeof(T) == 4 ? 0x1.8p12 : 0x1.8p20);
    const V rounded = fma(size, 2 * std::numbers::inv_pi, rounder<T>);
    count = rounded.bits();
    const V turns = rounded - rounder<T>;
    const double* parts = sizeof(T) == 4 ? float_parts : double_parts;
    const V nearly = fma(turns, -parts[1], fma(turns, -parts[0], size));
    const auto [rest, lost] = exact_sum(nearly, turns * -parts[2]);
    const V low = fma(turns, -parts[3], lost);
    const V z = rest * rest;
    cosine = 1 + fma(z, polynomial(z, cos_terms), -rest * low);
    sine = rest + fma(rest * z, polynomial(z, sin_terms), low * cosine);
  }

  /// The sine of |x| + `more` quarter turns.
  [[gnu::always_inline]] V sine_after(int more) const {
    const auto turns = count + more;
    const auto odd = -(turns & 1);
    const V size = V::from_bits((cosine.bits() & odd) | (sine.bits() & ~odd));
    return flip_sign(size, V::from_bits(turns << (8 * sizeof(T) - 2)));
  }
};

template <class T>
[[gnu::always_inline]] inline Vec<T> sin(Vec<T> x) {
  const QuarterTurns<T> turns(x);
  return with_exceptions(flip_sign(turns.sine_after(0), x), turns.is_small,
                         [&](int i) { return __builtin_sin(x.native()[i]); });
}

template <class T>
[[gnu::always_inline]] inline Vec<T> cos(Vec<T> x) {
  const QuarterTurns<T> turns(x);
  return with_exceptions(turns.sine_after(1), turns.is_small,
                         [&](int i) { return __builtin_cos(x.native()[i]); });
}

template <class T>
[[gnu::always_inline]] inline Vec<T> tan(Vec<T> x) {
  const QuarterTurns<T> turns(x);
  return with_exceptions(flip_sign(turns.sine_after(0) / turns.sine_after(1), x), turns.is_small,
                         [&](int i) { return __builtin_tan(x.native()[i]); });
}

REEL_FROM_XSIMD(arcsin, asin)
REEL_FROM_XSIMD(arccos, acos)
REEL_FROM_XSIMD(arctan, atan)

/// With all the special cases of C's atan2.
template <class T>
Vec<T> arctan2(Vec<T> y, Vec<T> x) {
  const Vec<T> ratio = where(abs(y) == abs(x), sign(abs(y)), abs(y / x));
  const Vec<T> angle = arctan(ratio);
  return copysign(where(copysign(1, x) < 0, std::numbers::pi - angle, angle), y);
}

}  // namespace reel::kernels::inline REEL_TARGET
