#pragma once

#include "exponential.hpp"
#include "logarithm.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// Beyond this, erfc and exp(-x²) are 0.
template <class T>
inline constexpr double erfc_limit = sizeof(T) == 4 ? 10.5 : 27.5;

/// exp(-factor · x²), for a factor of 1 or ½. Rounding x² would cost as many ulps as it is large.
template <class T>
[[gnu::always_inline]] inline Exponential<T> gaussian(Vec<T> x, double factor) {
  return Exponential<T>::of(exact_product(x, x * -factor));
}

/// erfc(x), for x from 0 to `erfc_limit`, given exp(-x²).
template <class T>
[[gnu::always_inline]] inline Vec<T> upper_tail(Vec<T> x, const Exponential<T>& bell) {
  // It is exp(-x²) / (1 + x · (1.75 + p/q)), in which the rounding of p and q hardly shows.
  // Taking 1.75 as 2 - 0.25 keeps the largest product exact.
  const Vec<T> ratio = polynomial(x, erfc_terms) / polynomial(x, erfc_divisor_terms);
  return bell.over(fma(x, 2, fma(x, ratio - 0.25, 1)));
}

template <class T>
[[gnu::always_inline]] inline Vec<T> erfc(Vec<T> x) {
  const Vec<T> size = smaller_or_second(erfc_limit<T>, abs(x));
  const Vec<T> tail = upper_tail(size, gaussian(size, 1));
  return where(x < 0, 2 - tail, tail);
}

/// erf(x), for |x| <= 1.
template <class T>
[[gnu::always_inline]] inline Vec<T> central_erf(Vec<T> x) {
  return fma(x, polynomial(x * x, erf_terms), x);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> erf(Vec<T> x) {
  // From 6 on it rounds to 1, and stopping there keeps slow subnormal numbers out.
  const Vec<T> size = smaller_or_second(6, abs(x));
  return where_else(size < 1, central_erf(x), [&] { return copysign(1 - erfc(size), x); });
}

template <class T>
Vec<T> erfinv(Vec<T> x) {
  const Vec<T> size = abs(x);
  const Vec<T> w = -log((1 - size) * (1 + size));
  const Vec<T> central = x * polynomial(fma(w, 0.25, -0.75), erfinv_terms);
  if (__builtin_expect(xsimd::all(w < 6), 1)) return central;
  const Vec<T> root = sqrt(w);
  const Vec<T> t = 2 / root - 0.5;
  const Vec<T> tail =
      root * (polynomial(t, erfinv_tail_terms) / polynomial(t, erfinv_tail_divisor_terms));
  return where(w < 6, central, x * where(size == 1, infinity<T>, tail));
}

// The standard normal distribution. Inlined together, these two share their exponential.

template <class T>
[[gnu::always_inline]] inline Vec<T> normal_size(Vec<T> x) {
  return smaller_or_second(erfc_limit<T> * std::numbers::sqrt2, abs(x));
}

template <class T>
[[gnu::always_inline]] inline Vec<T> normal_cdf(Vec<T> x) {
  const Vec<T> size = normal_size(x);
  const Vec<T> tail = 0.5 * upper_tail(size * (std::numbers::sqrt2 / 2), gaussian(size, 0.5));
  return where(x < 0, tail, 1 - tail);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> normal_density(Vec<T> x) {
  return gaussian(normal_size(x), 0.5).value() * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

}  // namespace reel::kernels::inline REEL_TARGET
