// Arrays of doubles and plain loops over them: references that share no code with the ops.
#pragma once

#include <functional>
#include <optional>
#include <reel/core/tensor.hpp>
#include <vector>

namespace reel::testing {

using Lane = std::vector<double>;

struct Array {
  Shape shape{};
  Lane values{};
  /// The dtype of a result that does not follow the dtype of the inputs.
  std::optional<DType> dtype{};

  /// The element at these coordinates, of which the last line up with the axes, as in broadcasting.
  double operator()(const Dims& at) const { return values.at(offset_of(at)); }
  double& operator[](const Dims& at) { return values.at(offset_of(at)); }
  Array as(DType fixed) const { return {shape, values, fixed}; }
  Array reshaped(const Shape& other) const { return {other, values, dtype}; }

 private:
  int64_t offset_of(const Dims& at) const;
};
using Arrays = std::vector<Array>;

Array array_of(const Tensor& x);
Tensor tensor_of(const Array& x, DType dtype);

/// Calls `body` with each list of coordinates within `shape`, in row-major order.
void for_each_place(const Shape& shape, const std::function<void(const Dims&)>& body);
using Formula = std::function<double(const Dims&)>;
Array tabulate(const Shape& shape, const Formula& element);
/// The sum of `term` over all coordinates within `shape`.
double total(const Shape& shape, const Formula& term);

/// x with each lane along `axis` replaced by `change(lane)`.
Array along(const Array& x, int axis, const std::function<Lane(Lane)>& change);
/// `summary` of the elements that differ only along `axes`, which are kept with size 1.
Array summarized(const Array& x, const Axes& axes,
                 const std::function<double(const Lane&)>& summary);
/// The same without those axes.
Array reduced(const Array& x, const Axes& axes, const std::function<double(const Lane&)>& summary);

double sum_of(const Lane& lane);
double mean_of(const Lane& lane);
double largest_of(const Lane& lane);
double variance_of(const Lane& lane);
double log_sum_exp_of(const Lane& lane);

}  // namespace reel::testing
