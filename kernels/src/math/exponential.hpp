#pragma once

#include <numbers>

#include "coefficients.hpp"
#include "floats.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// Beyond this on either side, e^x is 0 or infinite.
template <class T>
inline constexpr double exp_limit = sizeof(T) == 4 ? 105 : 746;

/// An exponential as 2^exponent * (1 + excess).
template <class T>
struct Exponential {
  Vec<T> exponent;
  Vec<T> excess;

  /// 2^k * e^r, for a whole k and |r| <= ln(2) / 2.
  [[gnu::always_inline]] static Exponential of_parts(Vec<T> k, Vec<T> r) {
    return {k, fma(r * r, polynomial(r, exp_terms), r)};
  }
  /// e^x, for |x| not far beyond `exp_limit`.
  [[gnu::always_inline]] static Exponential of(Vec<T> x) { return of(x, exponent_for(x)); }
  /// The same, given the whole number nearest to x / ln 2.
  [[gnu::always_inline]] static Exponential of(Vec<T> x, Vec<T> k) {
    return of_parts(k, fma(k, -ln2_low<T>, fma(k, -ln2_high<T>, x)));
  }
  [[gnu::always_inline]] static Exponential of(Pair<T> x) {
    const Vec<T> k = exponent_for(x.high);
    return of_parts(k, fma(k, -ln2_high<T>, x.high) + fma(k, -ln2_low<T>, x.low));
  }

  [[gnu::always_inline]] Vec<T> value() const { return scale(excess + 1, exponent); }
  /// Half of it, which is finite a little longer.
  [[gnu::always_inline]] Vec<T> half() const { return scale(excess + 1, exponent - 1); }
  /// It less 1, and halved if `is_halved`, for an exponent above -64.
  template <bool is_halved = false>
  [[gnu::always_inline]] Vec<T> less_one() const {
    // The 1 is taken away before scaling, where it is 2^-exponent, or else too small to matter.
    const Vec<T> one = power_of_two(at_least(-exponent, -64));
    return scale(excess + (1 - one), is_halved ? exponent - 1 : exponent);
  }
  /// Its quotient by `divisor`, which loses nothing early if the exponential alone is subnormal.
  [[gnu::always_inline]] Vec<T> over(Vec<T> divisor) const {
    return scale((excess + 1) / divisor, exponent);
  }

 private:
  [[gnu::always_inline]] static Vec<T> exponent_for(Vec<T> x) {
    return fma(x, std::numbers::log2e, rounder<T>) - rounder<T>;
  }
};

template <class T>
[[gnu::always_inline]] inline Vec<T> exp(Vec<T> x) {
  return Exponential<T>::of(clamp(x, -exp_limit<T>, exp_limit<T>)).value();
}

/// The same for an x that is not positive, in fewer steps.
template <class T>
[[gnu::always_inline]] inline Vec<T> exp_of_negative(Vec<T> x) {
  x = at_least(x, -exp_limit<T>);
  if constexpr (target == Isa::avx512) return Exponential<T>::of(x).value();
  // The exponent is found with its bias added, and raised by 64 so that its power is normal.
  constexpr T raised_rounder = rounder<T> + exponent_bias<T> + 64;
  const Vec<T> raised = fma(x, std::numbers::log2e, raised_rounder);
  const Vec<T> power = Vec<T>::from_bits(raised.bits() << fraction_bits<T>);
  return fma(power, Exponential<T>::of(x, raised - raised_rounder).excess, power) * 0x1p-64;
}

template <class T>
[[gnu::always_inline]] inline Vec<T> exp2(Vec<T> x) {
  constexpr double limit = exp_limit<T> * std::numbers::log2e;
  x = clamp(x, -limit, limit);
  const Vec<T> k = (x + rounder<T>)-rounder<T>;
  return Exponential<T>::of_parts(k, (x - k) * std::numbers::ln2).value();
}

template <class T>
[[gnu::always_inline]] inline Vec<T> expm1(Vec<T> x) {
  return copysign(Exponential<T>::of(clamp(x, -40, exp_limit<T>)).less_one(), x);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> tanh(Vec<T> x) {
  // The exponent is found with its bias added, and the result needs ln 2 to only one part.
  constexpr T biased_rounder = rounder<T> + exponent_bias<T>;
  const Vec<T> twice = smaller_or_second(40, abs(x + x));
  const Vec<T> biased = fma(twice, std::numbers::log2e, biased_rounder);
  const Vec<T> k = biased - biased_rounder;
  const Vec<T> excess = Exponential<T>::of_parts(k, fma(k, -std::numbers::ln2, twice)).excess;
  const Vec<T> power = Vec<T>::from_bits(biased.bits() << fraction_bits<T>);
  const Vec<T> less_one = fma(power, excess, power - 1);
  return flip_sign(less_one / (less_one + 2), x);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> sigmoid(Vec<T> x) {
  const Vec<T> decay = exp_of_negative(copysign(x, -1));
  return where(x < 0, decay, 1) / (decay + 1);
}

/// A divisor beyond which a quotient is lost beside it, and below which none is subnormal.
inline constexpr double huge_divisor = 0x1p60;

template <class T>
[[gnu::always_inline]] inline Vec<T> sinh(Vec<T> x) {
  // With h = (e^|x| - 1) / 2, it is h + h / (2h + 1), in which nothing cancels.
  const Vec<T> size = smaller_or_second(exp_limit<T>, abs(x));
  const Vec<T> h = Exponential<T>::of(size).template less_one<true>();
  const Vec<T> capped = smaller_or_second(huge_divisor, h);
  // Halving would round a subnormal x.
  return where(size < 1 / huge_divisor, x, flip_sign(h + capped / fma(capped, 2, 1), x));
}

template <class T>
[[gnu::always_inline]] inline Vec<T> cosh(Vec<T> x) {
  const Vec<T> half = Exponential<T>::of(smaller_or_second(exp_limit<T>, abs(x))).half();
  return half + 0.25 / smaller_or_second(huge_divisor, half);
}

}  // namespace reel::kernels::inline REEL_TARGET
