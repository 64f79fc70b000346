#pragma once

#include <reel/kernels/launch.hpp>

namespace reel::kernels {

/// In the order of FusedActivation's words.
enum class Activation { linear, relu, tanh, sigmoid };

/// A matrix in any layout. Strides count elements.
template <class T>
struct Matrix {
  const T* data;
  int64_t row_stride;
  int64_t column_stride;

  [[gnu::always_inline]] Matrix transposed() const { return {data, column_stride, row_stride}; }
  [[gnu::always_inline]] Matrix from(int64_t row, int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
};

/// c = activation(a · b + bias), for a of [rows, depth] and b of [depth, columns].
///
/// Each element's terms are added in an order that the sizes and layouts alone decide, so the
/// number of threads changes no bit. Integers take no bias, activation or `accumulate`.
template <class T>
struct Gemm {
  T* c;
  int64_t c_stride;
  Matrix<T> a;
  Matrix<T> b;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  /// One for each column, or null.
  const T* bias = nullptr;
  Activation activation = Activation::linear;
  /// Whether the product is added to what c holds.
  bool accumulate = false;
  /// Whether to stay on the calling thread, as a caller that is itself one of many tasks does.
  bool serial = false;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
