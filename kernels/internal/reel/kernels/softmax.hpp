// Softmax, and its cross-entropies over the contiguous rows of a [rows, classes] matrix.
#pragma once

#include <reel/kernels/binary_functions.hpp>
#include <reel/kernels/lanes.hpp>

namespace reel::kernels {

/// The most classes that a softmax takes along another axis than the last.
inline constexpr int most_strided_classes = 64;

/// Along the middle axis of `extents`.
template <class T>
struct Softmax {
  T* out;
  const T* logits;
  Extents extents;
  bool takes_log;

  template <Isa>
  void run() const;
};

/// The gradient of Softmax, from its output. `out` may be `upstream`.
template <class T>
struct SoftmaxGradient {
  T* out;
  const T* upstream;
  const T* output;
  Extents extents;
  bool takes_log;

  template <Isa>
  void run() const;
};

/// The inputs of a cross-entropy. Its labels are either one row or one valid index for each row.
template <class T>
struct LabelledLogits {
  const T* logits;
  const T* label_rows;
  const int64_t* label_indices;
  int64_t rows;
  int64_t classes;
};

/// Rows of up to this many classes are taken several at a time, with one in each lane.
inline constexpr int most_short_classes = 16;

/// How many numbers CrossEntropy leaves for the gradient of each row.
[[gnu::always_inline]] constexpr int64_t cross_entropy_statistics(int64_t classes) {
  return classes <= most_short_classes ? classes : 2;
}

template <class T>
struct CrossEntropy {
  T* losses;
  T* statistics;
  LabelledLogits<T> in;

  template <Isa>
  void run() const;
};

/// The gradient for the logits. A row whose upstream gradient is 0 gets zeros, whatever its logits.
template <class T>
struct CrossEntropyGradient {
  T* out;
  const T* upstream;
  int64_t upstream_stride;
  const T* statistics;
  LabelledLogits<T> in;

  template <Isa>
  void run() const;
};

/// The cross-entropy of a sigmoid, for Map. No term cancels another, so a confident and right
/// logit keeps its tiny loss.
struct SigmoidCrossEntropy : OnFloats<8> {
  template <class V>
  static V value(V label, V logit) {
    const V wrong_mass = where(logit > 0, 1 - label, label);
    return where(wrong_mass == 0, 0, wrong_mass * abs(logit)) + log1p(exp(-abs(logit)));
  }
};

/// Its derivative for the logit, sigmoid(logit) - label, taken from the side that does not cancel.
struct SigmoidCrossEntropySlope : OnFloats<4> {
  template <class V>
  static V value(const V& label, const V& logit) {
    const V tail = sigmoid(where(logit > 0, -logit, logit));
    return where(logit > 0, (1 - label) - tail, tail - label);
  }
};

}  // namespace reel::kernels
