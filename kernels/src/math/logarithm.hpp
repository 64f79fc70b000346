#pragma once

#include <numbers>

#include "coefficients.hpp"
#include "floats.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// A number as 2^exponent * (1 + excess), with 1 + excess between √½ and √2. For 0, infinity and
/// what has no logarithm, the exponent is the logarithm: -∞, ∞ or NaN.
template <class T>
struct Factored {
  Vec<T> exponent;
  Vec<T> excess;

  [[gnu::always_inline]] explicit Factored(Vec<T> x) {
    constexpr T least_normal = std::numeric_limits<T>::min();
    if (__builtin_expect(xsimd::all((x >= least_normal) & (x < infinity<T>)), 1)) {
      split_normal(x);
      return;
    }
    const auto is_subnormal = x < least_normal;
    split_normal(where(is_subnormal, x * 0x1p60, x));
    exponent = where(x > 0, where(is_subnormal, exponent - 60, exponent),
                     where(x == 0, -infinity<T>, Vec<T>(quiet_nan<T>)));
    exponent = where(x == infinity<T>, x, exponent);
  }

  /// log(1 + excess), which is 2 atanh(s).
  [[gnu::always_inline]] Vec<T> log_of_fraction() const {
    const Vec<T> s = excess / (excess + 2);
    const Vec<T> z = s * s;
    return fma(s, fma(z, polynomial(z, log_terms), -excess), excess);
  }

 private:
  [[gnu::always_inline]] void split_normal(Vec<T> x) {
    using V = Vec<T>;
    using Unsigned [[gnu::vector_size(sizeof(V))]] = std::make_unsigned_t<typename V::Integer>;
    constexpr auto fraction_mask = (typename V::Integer{1} << fraction_bits<T>)-1;
    const auto least = V(std::numbers::sqrt2 / 2).bits();
    const auto shifted = x.bits() + (V(1).bits() - least);
    const auto biased = typename V::Bits(Unsigned(shifted) >> fraction_bits<T>);
    exponent = V::from_bits(biased | V(rounder<T>).bits()) - (rounder<T> + exponent_bias<T>);
    excess = V::from_bits((shifted & fraction_mask) + least) - 1;
  }
};

template <class T>
[[gnu::always_inline]] inline Vec<T> log(Vec<T> x) {
  const Factored<T> parts(x);
  return fma(parts.exponent, ln2_high<T>, fma(parts.exponent, ln2_low<T>, parts.log_of_fraction()));
}

template <class T>
[[gnu::always_inline]] inline Vec<T> log2(Vec<T> x) {
  const Factored<T> parts(x);
  return fma(parts.log_of_fraction(), std::numbers::log2e, parts.exponent);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> log10(Vec<T> x) {
  constexpr double log10_2_high = 0x1.344p-2;
  constexpr double log10_2_low = 0x1.3509f79fef312p-18;
  const Factored<T> parts(x);
  return fma(parts.exponent, log10_2_high,
             fma(parts.log_of_fraction(), std::numbers::log10e, parts.exponent * log10_2_low));
}

template <class T>
[[gnu::always_inline]] inline Vec<T> log1p(Vec<T> x) {
  const Vec<T> sum = x + 1;
  const Vec<T> lost = (x - (sum - 1)) / sum;
  return copysign(log(sum) + where(isnan(lost), 0, lost), x);
}

/// The logarithm with about ten more bits, for a finite x above 0.
template <class T>
[[gnu::always_inline]] inline Pair<T> long_log(Vec<T> x) {
  using V = Vec<T>;
  const Factored<T> parts(x);
  const Pair<T> divisor = exact_sum(V(2), parts.excess);
  const V inverse = 1 / divisor.high;
  const V s = parts.excess * inverse;
  const Pair<T> undone = exact_product(s, divisor.high);
  const V s_low = ((parts.excess - undone.high) - undone.low - s * divisor.low) * inverse;

  // 2s + 2s³/3 + …, with the first two terms kept whole, and s_low times the derivative.
  constexpr T two_thirds = T(2) / 3;
  constexpr double two_thirds_low = sizeof(T) == 4 ? 2.0 / 3 - two_thirds : 0x1p-53 / 3;
  const Pair<T> z = exact_product(s, s);
  const Pair<T> cube = exact_product(z.high, s);
  const Pair<T> second = exact_product(cube.high, V(two_thirds));
  const V rest = fma(cube.high, fma(z.high, polynomial(z.high, long_log_terms), two_thirds_low),
                     fma(fma(z.low, s, cube.low), two_thirds, second.low));
  const Pair<T> fraction = exact_sum(s + s, second.high);
  const V slope = fma(fma(z.high, 2, 2), z.high, 2);

  const Pair<T> whole = exact_sum(parts.exponent * ln2_high<T>, fraction.high);
  const V low = fma(parts.exponent, ln2_low<T>, fma(s_low, slope, fraction.low + whole.low) + rest);
  return exact_sum(whole.high, low);
}

REEL_FROM_XSIMD(arctanh, atanh)

template <class T>
Vec<T> arcsinh(Vec<T> x) {
  // log(a + √(a² + 1)), which is log(2a) long before a² overflows.
  const Vec<T> a = abs(x);
  const auto is_large = a > 0x1p60;
  const Vec<T> excess = where(is_large, a, a + a * a / (1 + sqrt(fma(a, a, 1))));
  return copysign(log1p(excess) + where(is_large, Vec<T>(std::numbers::ln2), 0), x);
}

template <class T>
Vec<T> arccosh(Vec<T> x) {
  return where(x < 1, quiet_nan<T>, Vec<T>(xsimd::acosh(x.batch)));
}

}  // namespace reel::kernels::inline REEL_TARGET
