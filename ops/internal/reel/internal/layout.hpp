// Moving elements between layouts, for use inside `forward`. No tape records any of this.
#pragma once

#include <reel/core/scalar.hpp>
#include <reel/core/tensor.hpp>
#include <span>

namespace reel {

/// The strides with which `x` reads as a tensor of `shape`, to which it broadcasts.
Strides broadcast_strides(const Tensor& x, const Shape& shape);

/// Below this, computing a broadcast's repeats takes less time than avoiding them does.
inline constexpr int64_t fewest_elements_to_spare = 4096;

/// Drops axes of size 1 and merges neighbours that all of `strides` step through as one.
void coalesce(Shape& shape, std::span<Strides> strides);

/// The axes of `x`, from the one with the largest stride to the one with the smallest.
Dims memory_order(const Tensor& x);
/// Element i of the result is `dims[order[i]]`.
Dims permuted(const Dims& dims, const Dims& order);
/// `x` with its axes in `memory_order`: contiguous if `x` is a transpose of something contiguous.
Tensor in_memory_order(const Tensor& x);

/// The offset, under `strides`, of element `index` in row-major order of the first `rank` axes.
inline int64_t offset_of(int64_t index, const Shape& shape, const Strides& strides, int rank) {
  int64_t offset = 0;
  for (int axis = rank - 1; axis > 0; --axis) {
    offset += index % shape[axis] * strides[axis];
    index /= shape[axis];
  }
  return rank > 0 ? offset + index * strides[0] : 0;
}

/// Copies `from`, broadcast if need be, into `to`: a result being filled, or a view of one with
/// the same dtype. Threaded and vectorised, transposes too.
void copy_into(const Tensor& to, const Tensor& from);
/// The same between any two dtypes, if `to` is contiguous.
void convert_into(const Tensor& to, const Tensor& from);
/// Sets every element of `to`, a result being filled or a view of one.
void fill(const Tensor& to, Scalar value);
/// A contiguous copy whose elements nothing else shares.
Tensor copy_of(const Tensor& x);

/// The elements of an optional input, or null if it is absent.
template <class T>
const T* data_or_null(const Tensor& x) {
  return x.defined() ? x.data<T>() : nullptr;
}

/// `x` if it is contiguous, and otherwise a contiguous copy.
Tensor packed(const Tensor& x);
/// The same, converted to `dtype`.
Tensor packed(const Tensor& x, DType dtype);

}  // namespace reel
