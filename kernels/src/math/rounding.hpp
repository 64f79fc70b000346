// Rounding to whole numbers, and whole division.
#pragma once

#include "floats.hpp"

namespace reel::kernels::inline REEL_TARGET {

REEL_FROM_XSIMD(round, nearbyint)

/// One of xsimd's roundings. Without SSE4.1 they drop the sign of a zero, and take a double through
/// an integer even where none holds it.
template <class T, class Rounding>
Vec<T> rounded_by(Vec<T> x, const Rounding& rounding) {
#if defined(__SSE4_1__)
  return rounding(x.batch);
#elif defined(__x86_64__)
  if constexpr (sizeof(T) == sizeof(double)) {
    const auto may_have_fraction = abs(x) < 0x1p52;
    const Vec<T> small = where(may_have_fraction, x, Vec<T>(T{0}));
    return where(may_have_fraction, copysign(rounding(small.batch), x), x);
  }
#endif
  return copysign(rounding(x.batch), x);
}
template <class T>
Vec<T> floor(Vec<T> x) {
  return rounded_by(x, [](const auto& batch) { return xsimd::floor(batch); });
}
template <class T>
Vec<T> ceil(Vec<T> x) {
  return rounded_by(x, [](const auto& batch) { return xsimd::ceil(batch); });
}
template <class T>
Vec<T> trunc(Vec<T> x) {
  return rounded_by(x, [](const auto& batch) { return xsimd::trunc(batch); });
}

/// C's fmod: exact, and with the sign of a.
template <class T>
Vec<T> truncated_remainder(Vec<T> a, Vec<T> b) {
  const Vec<T> dividend = abs(a);
  const Vec<T> divisor = abs(b);
  // A short quotient is right, or was rounded up by one.
  const Vec<T> quotient = trunc(dividend / divisor);
  const Pair<T> product = exact_product(quotient, divisor);
  const Vec<T> rest = (dividend - product.high) - product.low;
  return with_exceptions(copysign(where(rest < 0, rest + divisor, rest), a),
                         (quotient < 0x1p22) & (product.high < infinity<T>),
                         [&](int i) { return __builtin_fmod(a.native()[i], b.native()[i]); });
}

/// Whether a truncated remainder must move by one divisor to have the divisor's sign.
template <class T>
auto has_other_sign(Vec<T> rest, Vec<T> b) {
  return flip_sign(rest, b) < 0;
}

/// As in NumPy and Python.
template <class T>
Vec<T> mod(Vec<T> a, Vec<T> b) {
  const Vec<T> rest = truncated_remainder(a, b);
  return copysign(where(has_other_sign(rest, b), rest + b, rest), b);
}

/// As in NumPy and Python: the floor of the exact quotient, so 1 by 0.1 gives 9.
template <class T>
Vec<T> floor_divide(Vec<T> a, Vec<T> b) {
  const Vec<T> rest = truncated_remainder(a, b);
  const Vec<T> nearly = (a - rest) / b - where(has_other_sign(rest, b), Vec<T>(1), 0);
  const Vec<T> below = floor(nearly);
  const Vec<T> whole = where(nearly - below > 0.5, below + 1, below);
  return where(b == 0, a / b, copysign(whole, flip_sign(a, b)));
}

}  // namespace reel::kernels::inline REEL_TARGET
