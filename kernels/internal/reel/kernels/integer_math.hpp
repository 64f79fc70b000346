// What the formulas call when they are given one integer rather than a vector of floats.
#pragma once

#include <concepts>
#include <type_traits>

namespace reel::kernels {

// clang-format off
template <std::integral T> T abs(T x) { return x < 0 ? -x : x; }
template <std::integral T> T sign(T x) { return (x > 0) - (x < 0); }
template <std::integral T> T floor(T x) { return x; }
template <std::integral T> T ceil(T x) { return x; }
template <std::integral T> T round(T x) { return x; }
template <std::integral T> T trunc(T x) { return x; }
template <std::integral T> T maximum(T a, T b) { return a < b ? b : a; }
template <std::integral T> T minimum(T a, T b) { return b < a ? b : a; }
template <std::integral A, std::integral B> auto where(bool condition, A a, B b) { return condition ? a : b; }
// clang-format on

/// The remainder with the divisor's sign. The caller has refused a zero divisor.
template <std::integral T>
T mod(T a, T b) {
  if (b == 0 || (std::is_signed_v<T> && b == T(-1))) return 0;
  const T remainder = a % b;
  return remainder + b * ((remainder != 0) & ((remainder < 0) != (b < 0)));
}

/// The quotient rounded down. The caller has refused a zero divisor.
template <std::integral T>
T floor_divide(T a, T b) {
  if (b == 0 || (std::is_signed_v<T> && b == T(-1))) return a * b;
  return a / b - ((a % b != 0) & ((a < 0) != (b < 0)));
}

/// By repeated squaring. The caller has refused a negative exponent.
template <std::integral T>
T power(T base, T exponent) {
  T result = 1;
  for (; exponent > 0; exponent /= 2, base *= base) {
    if (exponent % 2 == 1) result *= base;
  }
  return result;
}

}  // namespace reel::kernels
