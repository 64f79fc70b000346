// Elementwise loops over contiguous memory. Strides, broadcasting and threads are the caller's.
#pragma once

#include <reel/core/dtype.hpp>
#include <reel/kernels/launch.hpp>

namespace reel::kernels {

/// A function that gives bool. It has no gradient, and its formula takes single elements.
struct Predicate {};

/// out[i] = function.value(in[0][i], …). `out` may be one of the inputs.
///
/// Function has `arity`, `cost` (in additions, roughly), and `value`, a template over the type of
/// a vector or, for integers and for functions that give bool, of one element.
template <class Function, class T>
struct Map {
  const Function* function;
  void* out;
  const void* const* in;
  int64_t count;
  /// Bit i is set if `in[i]` is one element that serves for all. Only if `takes_singles`.
  unsigned singles = 0;
  /// If there are several runs of `count`, they follow one another in `out`, and lie
  /// `bytes_apart[i]` in input i.
  int64_t rows = 1;
  const int64_t* bytes_apart = nullptr;

  static constexpr bool takes_singles = Function::arity == 2 && std::is_floating_point_v<T> &&
                                        !std::is_base_of_v<Predicate, Function>;

  template <Isa>
  void run() const;
};

/// Converts `count` elements as `cast` does.
struct Convert {
  void* out;
  DType out_dtype;
  const void* in;
  DType in_dtype;
  int64_t count;

  template <Isa>
  void run() const;
};

/// out[i] = condition[i] ? x1[i] : x2[i], for elements of any one size.
struct Select {
  void* out;
  const bool* condition;
  const void* x1;
  const void* x2;
  DType dtype;
  int64_t count;

  template <Isa>
  void run() const;
};

/// Copies a matrix between any two layouts, on the calling thread. Strides count elements.
struct CopyMatrix {
  void* out;
  int64_t out_row_stride;
  int64_t out_column_stride;
  const void* in;
  int64_t in_row_stride;
  int64_t in_column_stride;
  int64_t rows;
  int64_t columns;
  DType dtype;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
