#pragma once

#include "exponential.hpp"
#include "logarithm.hpp"
#include "rounding.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// With all the special cases of C's pow.
template <class T>
Vec<T> power(Vec<T> base, Vec<T> exponent) {
  using V = Vec<T>;
  const V size = abs(base);
  // Beyond this, every power is 0, 1 or infinite, and every exponent is even.
  const V y = clamp(exponent, -0x1p80, 0x1p80);
  const Pair<T> logarithm = long_log(size);
  const Pair<T> product = exact_product(y, logarithm.high);
  const V low = where(abs(product.high) < exp_limit<T>, fma(y, logarithm.low, product.low), 0);
  const Pair<T> argument{clamp(product.high, -exp_limit<T>, exp_limit<T>), low};
  V result = Exponential<T>::of(argument).value();
  if (xsimd::all((base > 0) & (base < infinity<T>)&~isnan(y))) return result;

  const auto is_extreme = (size == 0) | (size == infinity<T>);
  const V at_extreme = where(y > 0, size, where(y < 0, 1 / size, y));
  result = where(is_extreme, at_extreme, result);
  const auto is_whole = round(y) == y;
  result = where(is_whole & ~(2 * round(y * 0.5) == y), copysign(result, base), result);
  result = where((base < 0) & ~is_whole & ~is_extreme, quiet_nan<T>, result);
  return where((y == 0) | (base == 1), 1, result);
}

}  // namespace reel::kernels::inline REEL_TARGET
