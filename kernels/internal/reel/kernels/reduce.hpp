#pragma once

#include <reel/kernels/launch.hpp>

namespace reel::kernels {

enum class Reduction {
  sum,
  /// The sum of x * (x / 2), which is finite wherever the true result is.
  half_sum_of_squares,
  product,
  max,
  min,
};

/// Reduces the middle axis of an [outer, length, inner] array, on all threads. Long runs
/// are combined as a tree of fixed shape, so sums stay accurate and no bit depends on the threads.
/// `max` and `min` keep NaN.
template <Reduction reduction, class T>
struct Reduce {
  T* out;
  const T* in;
  int64_t outer;
  int64_t length;
  int64_t inner;
  /// For an input with gaps or repeats. If `inner` is 1, `row_stride` must be too.
  int64_t row_stride = inner;
  int64_t outer_stride = length * inner;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
