// The maths functions of vectors, under the ops' names. docs/ has each one's measured error.
#pragma once

#include <limits>
#include <numbers>

#include "vec.hpp"

namespace reel::kernels::inline REEL_TARGET {

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();

/// The polynomial with these coefficients, the constant one first.
template <class T, class... Rest>
[[gnu::always_inline]] inline Vec<T> polynomial(Vec<T> x, double constant, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return constant;
  } else {
    return fma(polynomial(x, rest...), x, constant);
  }
}

/// Keeps NaN.
template <class T>
[[gnu::always_inline]] inline Vec<T> clamp(Vec<T> x, double low, double high) {
  return smaller_or_second(high, larger_or_second(low, x));
}

/// Adding this to a small number rounds it to a whole one, which then fills the lowest bits.
template <class T>
inline constexpr T rounder = sizeof(T) == 4 ? 0x1.8p23 : 0x1.8p52;

/// 2^k, for a whole k within the exponents of normal numbers.
template <class T>
[[gnu::always_inline]] inline Vec<T> power_of_two(Vec<T> k) {
  constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  return Vec<T>::from_bits((k + (rounder<T> + bias)).bits()
                           << (std::numeric_limits<T>::digits - 1));
}

/// x * 2^k, for a whole k within twice that range.
template <class T>
[[gnu::always_inline]] inline Vec<T> scale(Vec<T> x, Vec<T> k) {
#if defined(__AVX512F__)
  using Batch = typename Vec<T>::Batch;
  if constexpr (sizeof(T) == 4) return Batch(_mm512_scalef_ps(x.batch, k.batch));
  if constexpr (sizeof(T) == 8) return Batch(_mm512_scalef_pd(x.batch, k.batch));
#else
  const Vec<T> half = fma(k, 0.5, rounder<T>) - rounder<T>;
  return x * power_of_two(half) * power_of_two(k - half);
#endif
}

/// e^x as 2^exponent * (1 + excess).
template <class T>
struct Exponential {
  Vec<T> exponent;
  Vec<T> excess;

  [[gnu::always_inline]] explicit Exponential(Vec<T> x) {
    // ln 2 in two parts, the first so short that its product with the exponent is exact.
    constexpr double ln2_high = sizeof(T) == 4 ? 0.693359375 : 0x1.62e42feep-1;
    constexpr double ln2_low = sizeof(T) == 4 ? -2.1219444005469057e-4 : 0x1.a39ef35793c76p-33;
    exponent = fma(x, std::numbers::log2e, rounder<T>) - rounder<T>;
    const Vec<T> r = fma(exponent, -ln2_low, fma(exponent, -ln2_high, x));
    // Taylor's series, which is within rounding for |r| <= ln(2) / 2.
    if constexpr (sizeof(T) == 4) {
      excess = fma(r * r, polynomial(r, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040), r);
    } else {
      excess =
          fma(r * r,
              polynomial(r, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320,
                         1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800),
              r);
    }
  }
};

template <class T>
[[gnu::always_inline]] inline Vec<T> exp(Vec<T> x) {
  constexpr double saturated = sizeof(T) == 4 ? 105 : 746;
  const Exponential<T> e(clamp(x, -saturated, saturated));
  return scale(e.excess + 1, e.exponent);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> tanh(Vec<T> x) {
  const Exponential<T> e(smaller_or_second(40, abs(x + x)));
  const Vec<T> power = power_of_two(e.exponent);
  const Vec<T> less_one = fma(power, e.excess, power - 1);
  return copysign(less_one / (less_one + 2), x);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> sigmoid(Vec<T> x) {
  return 1 / (1 + exp(-x));
}

template <class T>
Vec<T> sign(Vec<T> x) {
  return where(x > 0, 1, where(x < 0, -1, x));
}

#define REEL_FROM_XSIMD(name, xsimd_name) \
  template <class T>                      \
  Vec<T> name(Vec<T> x) {                 \
    return xsimd::xsimd_name(x.batch);    \
  }
// clang-format off
REEL_FROM_XSIMD(floor, floor) REEL_FROM_XSIMD(ceil, ceil) REEL_FROM_XSIMD(trunc, trunc)
REEL_FROM_XSIMD(round, nearbyint) REEL_FROM_XSIMD(exp2, exp2) REEL_FROM_XSIMD(expm1, expm1)
REEL_FROM_XSIMD(log, log) REEL_FROM_XSIMD(log2, log2) REEL_FROM_XSIMD(log10, log10)
REEL_FROM_XSIMD(log1p, log1p) REEL_FROM_XSIMD(sin, sin) REEL_FROM_XSIMD(cos, cos)
REEL_FROM_XSIMD(tan, tan) REEL_FROM_XSIMD(arcsin, asin) REEL_FROM_XSIMD(arccos, acos)
REEL_FROM_XSIMD(arctan, atan) REEL_FROM_XSIMD(sinh, sinh) REEL_FROM_XSIMD(cosh, cosh)
REEL_FROM_XSIMD(arcsinh, asinh) REEL_FROM_XSIMD(arccosh, acosh) REEL_FROM_XSIMD(arctanh, atanh)
REEL_FROM_XSIMD(erf, erf)
// clang-format on
#undef REEL_FROM_XSIMD

                                    template <class T>
                                    Vec<T> arctan2(Vec<T> y, Vec<T> x) {
  return xsimd::atan2(y.batch, x.batch);
}

template <class T>
Vec<T> power(Vec<T> base, Vec<T> exponent) {
  return xsimd::pow(base.batch, exponent.batch);
}

template <class T>
Vec<T> floor_divide(Vec<T> a, Vec<T> b) {
  return floor(a / b);
}

template <class T>
Vec<T> mod(Vec<T> a, Vec<T> b) {
  return fma(-floor_divide(a, b), b, a);
}

}  // namespace reel::kernels::inline REEL_TARGET
