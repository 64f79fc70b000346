// What the metrics count. All run on the calling thread, and all let NaN through to their results.
#pragma once

#include <reel/kernels/binary_functions.hpp>
#include <reel/kernels/launch.hpp>

namespace reel::kernels {

/// 1 where the two are equal, and 0 elsewhere.
struct Agreement : OnFloats<2> {
  template <class V>
  static V value(V t, V p) {
    return where(isnan(p), p, where(isnan(t), t, where(t == p, V(1), V(0))));
  }
};

/// The same after p has been made 1 if it is above the threshold, and 0 if not.
struct BinaryAgreement : OnFloats<2> {
  double threshold;
  template <class V>
  V value(V t, V p) const {
    return Agreement::value(t, where(isnan(p), p, where(p > threshold, V(1), V(0))));
  }
};

/// Stands for the class of scores that hold NaN.
inline constexpr int32_t no_class = -1;

/// out[row] = the place of the row's first highest score, or `no_class`.
template <class T>
struct BestClass {
  int32_t* out;
  const T* scores;
  int64_t rows;
  int64_t columns;

  template <Isa>
  void run() const;
};

/// out[row] = 1 if fewer than `k` classes beat the row's label, and 0 otherwise.
template <class T>
struct LabelInTop {
  T* out;
  const T* scores;
  const int32_t* labels;
  int64_t rows;
  int64_t columns;
  int64_t k;
  /// Whether an equal score at an earlier place beats the label.
  bool first_wins_ties;

  template <Isa>
  void run() const;
};

/// Adds 1 to out[2 · (score > threshold) + (label != 0)] for each element.
template <class T>
struct CountOutcomes {
  double* out;
  const T* labels;
  const T* scores;
  int64_t count;
  T threshold;

  template <Isa>
  void run() const;
};

/// out[i] = 2 · (how many thresholds lie below the score) + (label != 0), or `no_class` if either
/// is NaN. The thresholds are 0, 1 / steps, 2 / steps, …, 1.
template <class T>
struct BinEvenly {
  int32_t* out;
  const T* labels;
  const T* scores;
  int64_t count;
  int64_t steps;
  /// Whether a score of 0 is above the first threshold.
  bool starts_below_zero;

  template <Isa>
  void run() const;
};

/// Targets, predictions and weights of [rows, columns]. Null weights are ones.
template <class T>
struct Columns {
  const T* y_true;
  const T* y_pred;
  const T* weights;
  int64_t rows;
  int64_t columns;

  [[gnu::always_inline]] Columns between(int64_t begin, int64_t end) const {
    const int64_t start = begin * columns;
    return {y_true + start, y_pred + start, weights != nullptr ? weights + start : nullptr,
            end - begin, columns};
  }
};

/// Adds to three rows of `out`, for each column, the weights of: the labels that are predicted, all
/// predictions, and all labels.
template <class T>
struct CountByClass {
  double* out;
  Columns<T> in;
  /// A score is a prediction if it is its row's highest and not 0, or else if above `threshold`.
  bool by_highest;
  T threshold;

  template <Isa>
  void run() const;
};

/// Adds to four rows of `out`, for each column, with d = y_true - its pivot, the weighted sums of:
/// 1, d, d², and (y_pred - y_true)².
template <class T>
struct SumSquaresByColumn {
  double* out;
  Columns<T> in;
  const double* pivots;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
