// What the losses need beside their formulas. All run on the calling thread.
#pragma once

#include <reel/kernels/launch.hpp>

namespace reel::kernels {

/// out[row] = scale · the sum of that row. Rows are short enough for a plain sum to be accurate.
template <class T>
struct SumRows {
  T* out;
  const T* in;
  int64_t rows;
  int64_t columns;
  T scale;

  template <Isa>
  void run() const;
};

/// out[row][i] = in[row][i] · factors[row] · scale.
template <class T>
struct ScaleRows {
  T* out;
  const T* in;
  const T* factors;
  int64_t rows;
  int64_t columns;
  T scale;

  template <Isa>
  void run() const;
};

/// Σ weight · value in float64, to which a weight of 0 adds exactly 0. Null weights are ones.
template <class T>
struct WeightedTotal {
  double* out;
  const T* values;
  const T* weights;
  int64_t count;

  template <Isa>
  void run() const;
};

/// Finds the least and the greatest of [0, 1] and the values, passing over NaN.
template <class T>
struct RangeBeyondUnit {
  T* least;
  T* greatest;
  const T* values;
  int64_t count;

  template <Isa>
  void run() const;
};

/// The CTC loss of one sequence, in log space.
template <class T>
struct CtcSequence {
  T* loss;
  /// Null, or zeros of [steps, classes] that become `upstream` times the gradient.
  T* gradient;
  T upstream;
  /// [steps, classes].
  const T* log_probabilities;
  /// Null, or false for each step to skip.
  const bool* counted;
  /// The labels, with a blank before, between and after them.
  const int32_t* states;
  int64_t state_count;
  int64_t steps;
  int64_t classes;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
