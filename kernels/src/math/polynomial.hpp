#pragma once

#include "../vec.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// One polynomial for each precision, the constant term first.
template <int float_count, int double_count>
struct Coefficients {
  double for_float[float_count];
  double for_double[double_count];
};

template <class T, int float_count, int double_count>
[[gnu::always_inline]] inline Vec<T> polynomial(
    Vec<T> x, const Coefficients<float_count, double_count>& coefficients) {
  constexpr int count = sizeof(T) == 4 ? float_count : double_count;
  const double* terms = sizeof(T) == 4 ? +coefficients.for_float : +coefficients.for_double;
  Vec<T> result = terms[count - 1];
  REEL_UNROLL
  for (int i = count - 2; i >= 0; --i) result = fma(result, x, terms[i]);
  return result;
}

}  // namespace reel::kernels::inline REEL_TARGET
