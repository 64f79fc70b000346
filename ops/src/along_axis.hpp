// What the ops that work along one axis share.
#pragma once

#include <limits>
#include <optional>
#include <reel/core/tensor.hpp>
#include <reel/internal/element.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/kernels/lanes.hpp>
#include <reel/ops/slicing.hpp>
#include <reel/ops/views.hpp>

namespace reel {

/// A shape as the axes before one, that axis, and the axes after it. With no axis, the whole
/// flattened shape is the middle.
class AlongAxis {
 public:
  AlongAxis(const Shape& shape, std::optional<int> axis)
      : shape_(shape),
        first_(axis ? normalize_axis(*axis, shape.rank()) : 0),
        last_(axis ? first_ + 1 : shape.rank()) {}

  /// Counted from the start; 0 if the shape is flattened.
  int axis() const { return first_; }
  int64_t length() const { return shape_.product(first_, last_); }
  kernels::Extents extents() const {
    return {shape_.product(0, first_), length(), shape_.product(last_, shape_.rank())};
  }
  /// The shape with `middle` in place of the axis.
  Shape replaced_by(const Shape& middle) const {
    return shape_.slice(0, first_).followed_by(middle).followed_by(
        shape_.slice(last_, shape_.rank()));
  }
  /// The narrowest dtype that results use for a position along the axis.
  DType position_dtype() const {
    return length() <= std::numeric_limits<int32_t>::max() ? DType::int32 : DType::int64;
  }

 private:
  Shape shape_;
  int first_;
  int last_;
};

/// How many runs along its last axis x has.
inline int64_t row_count(const Tensor& x) { return x.shape().product(0, x.rank() - 1); }

/// x itself if there is an axis, and otherwise x flattened.
inline Tensor flat_unless(std::optional<int> axis, const Tensor& x) {
  return axis ? x : reshape(x, {x.size()});
}

/// `length` slices of x along `axis`, from `start` on.
inline Tensor slice_along(const Tensor& x, int axis, int64_t start, int64_t length) {
  return slice(x, Dims::filled(x.rank(), 0).with(axis, start), x.shape().with(axis, length));
}

/// `with_float_type` for floats, and T = int64_t for every other dtype.
template <class Body>
void with_float_or_int64(DType dtype, const Body& body) {
  if (is_float(dtype)) return with_float_type(dtype, body);
  body.template operator()<int64_t>();
}

/// Calls `write(T*)` to fill `out`, by way of a temporary if that has another dtype than T.
template <class T, class Write>
void fill_as(const Tensor& out, const Write& write) {
  if (out.dtype() == dtype_of<T>) return write(output_data<T>(out));
  Tensor result = Tensor::uninitialized(out.shape(), dtype_of<T>);
  write(result.mutable_data<T>());
  convert_into(out, result);
}

}  // namespace reel
