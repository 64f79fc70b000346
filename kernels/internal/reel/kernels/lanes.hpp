// Loops along the middle axis of an [outer, length, inner] array, on all threads. Arrays are
// contiguous unless they come with strides, and positions lie in [0, length).
#pragma once

#include <reel/core/dtype.hpp>
#include <reel/kernels/launch.hpp>

namespace reel::kernels {

struct Extents {
  int64_t outer;
  int64_t length;
  int64_t inner;
};

/// Places along the middle axis: `count` whole rows, or one for each of [outer, count, inner].
struct Positions {
  const int64_t* values;
  int64_t count;
  bool per_element;
  /// Lets per-element positions come unchecked, to save a pass over them. It is set if one lies
  /// outside [0, length), and the result is then unfinished.
  bool* strayed = nullptr;
};

/// Copies what `in` has at `positions` to the [outer, count, inner] array `out`.
struct Gather {
  void* out;
  const void* in;
  Extents extents;
  Extents strides;
  Positions positions;
  DType dtype;

  template <Isa>
  void run() const;
};

/// Sets `out` to the sums of the [outer, count, inner] `terms` at their `positions`, in order.
template <class Total, class T>
struct ScatterSum {
  Total* out;
  const T* terms;
  Extents extents;
  Positions positions;

  template <Isa>
  void run() const;
};

/// The first position at which `in` is NaN or equals the [outer, inner] `wanted`. There is one.
template <class T>
struct FindFirst {
  int64_t* out;
  const T* in;
  const T* wanted;
  Extents extents;

  template <Isa>
  void run() const;
};

/// out[i] = out[i - 1] · factors[i] + terms[i], carried in 64 bits. With null `factors` it is a
/// running sum, and with null `terms` a running product.
template <class T>
struct Scan {
  T* out;
  const T* factors;
  const T* terms;
  Extents extents;
  /// Runs from the end, with out[i + 1] in place of out[i - 1].
  bool reversed;

  template <Isa>
  void run() const;
};

/// The gradient of the running product of x, found with no division.
template <class T>
struct RunningProductGradient {
  T* out;
  const T* x;
  const T* upstream;
  Extents extents;

  template <Isa>
  void run() const;
};

/// For each element, the product of the others along the axis, found with no division.
template <class T>
struct ProductOfOthers {
  T* out;
  const T* x;
  Extents extents;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
