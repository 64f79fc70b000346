#include "array.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <reel/ops/creation.hpp>

namespace reel::testing {

int64_t Array::offset_of(const Dims& at) const {
  int64_t offset = 0;
  const int64_t* coordinate = at.end() - shape.rank();
  for (const int64_t size : shape) {
    offset = size == 1 ? offset : offset * size + *coordinate;
    ++coordinate;
  }
  return offset;
}

Array array_of(const Tensor& x) { return {x.shape(), x.to_vector<double>()}; }

Tensor tensor_of(const Array& x, DType dtype) {
  Tensor result = Tensor::uninitialized(x.shape, dtype);
  wrap(x.values, x.shape).copy_to(result.mutable_raw_data(), dtype);
  return result;
}

void for_each_place(const Shape& shape, const std::function<void(const Dims&)>& body) {
  Dims at = Dims::filled(shape.rank(), 0);
  for (int64_t left = shape.product(); left > 0; --left) {
    body(at);
    for (int axis = shape.rank() - 1; axis >= 0 && ++at[axis] == shape[axis]; --axis) at[axis] = 0;
  }
}

Array tabulate(const Shape& shape, const Formula& element) {
  Array result{shape};
  for_each_place(shape, [&](const Dims& at) { result.values.push_back(element(at)); });
  return result;
}

double total(const Shape& shape, const Formula& term) {
  double sum = 0;
  for_each_place(shape, [&](const Dims& at) { sum += term(at); });
  return sum;
}

Array along(const Array& x, int axis, const std::function<Lane(Lane)>& change) {
  const Shape shape = x.shape.with(axis, std::ssize(change(Lane(x.shape[axis]))));
  Array result{shape, Lane(shape.product())};
  for_each_place(shape.with(axis, 1), [&](Dims at) {
    Lane lane;
    for (at[axis] = 0; at[axis] < x.shape[axis]; ++at[axis]) lane.push_back(x(at));
    lane = change(lane);
    for (at[axis] = 0; at[axis] < shape[axis]; ++at[axis]) result[at] = lane[at[axis]];
  });
  return result;
}

Array summarized(const Array& x, const Axes& axes,
                 const std::function<double(const Lane&)>& summary) {
  Shape kept = x.shape;
  Shape group = x.shape;
  for (int axis = 0; axis < x.shape.rank(); ++axis) {
    ((axes.mask(x.shape.rank()) >> axis & 1) != 0 ? kept : group)[axis] = 1;
  }
  return tabulate(kept, [&](const Dims& start) {
    return summary(tabulate(group, [&](Dims at) {
                     for (int axis = 0; axis < at.rank(); ++axis) at[axis] += start[axis];
                     return x(at);
                   }).values);
  });
}

Array reduced(const Array& x, const Axes& axes, const std::function<double(const Lane&)>& summary) {
  Shape rest;
  for (int axis = 0; axis < x.shape.rank(); ++axis) {
    if ((axes.mask(x.shape.rank()) >> axis & 1) == 0) rest.push_back(x.shape[axis]);
  }
  return summarized(x, axes, summary).reshaped(rest);
}

double sum_of(const Lane& lane) { return std::accumulate(lane.begin(), lane.end(), 0.0); }
double mean_of(const Lane& lane) { return sum_of(lane) / static_cast<double>(lane.size()); }
double largest_of(const Lane& lane) { return *std::ranges::max_element(lane); }

double variance_of(const Lane& lane) {
  const double mean = mean_of(lane);
  Lane squares;
  for (const double value : lane) squares.push_back((value - mean) * (value - mean));
  return mean_of(squares);
}

double log_sum_exp_of(const Lane& lane) {
  double sum = 0;
  for (const double value : lane) sum += std::exp(value);
  return std::log(sum);
}

}  // namespace reel::testing
