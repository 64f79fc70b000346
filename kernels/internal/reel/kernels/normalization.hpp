// Normalization of a contiguous [rows, columns] matrix. `scale` and `offset` have one element for
// each column, or are null. Each kernel passes over memory at most twice.
#pragma once

#include <reel/kernels/launch.hpp>

namespace reel::kernels {

/// Normalizes each row by its own moments. `statistics` gets each row's mean (0 unless `centers`),
/// and then each row's 1 / √(variance + epsilon).
template <class T>
struct NormalizeRows {
  T* out;
  T* statistics;
  const T* x;
  const T* scale;
  const T* offset;
  int64_t rows;
  int64_t columns;
  double epsilon;
  bool centers;

  template <Isa>
  void run() const;
};

/// What the gradient of either normalization reads and writes.
template <class T>
struct NormalizationGradient {
  /// It may be `upstream`.
  T* for_x;
  /// [2, columns]: the scale's gradient, then the offset's.
  T* for_weights;
  const T* upstream;
  const T* x;
  const T* scale;
  const T* mean;
  const T* inverse_deviation;
  int64_t rows;
  int64_t columns;
};

template <class T>
struct NormalizeRowsGradient : NormalizationGradient<T> {
  bool centers;

  template <Isa>
  void run() const;
};

/// The mean and biased variance of each column, in one pass that does not cancel.
template <class T>
struct ColumnMoments {
  T* mean;
  T* variance;
  const T* x;
  int64_t rows;
  int64_t columns;

  template <Isa>
  void run() const;
};

/// out = (x - mean) · inverse_deviation · scale + offset, each for its column, and then
/// + addend, unless that is null, and a ReLU if asked.
template <class T>
struct NormalizeColumns {
  T* out;
  const T* x;
  const T* mean;
  const T* inverse_deviation;
  const T* scale;
  const T* offset;
  int64_t rows;
  int64_t columns;
  const T* addend;
  bool relu;

  template <Isa>
  void run() const;
};

template <class T>
struct NormalizeColumnsGradient : NormalizationGradient<T> {
  /// Whether the moments were those of x, so that its gradient flows through them too.
  bool own_moments;
  /// The result, if a ReLU gave it, and otherwise null.
  const T* rectified;
  /// With a ReLU, it gets the gradient behind that. It may be `upstream`, and `for_x` too.
  T* for_sum;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
