// Making tensors. All of these copy their data, except `wrap`.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <reel/core/scalar.hpp>
#include <reel/core/tensor.hpp>
#include <span>
#include <vector>

namespace reel {

template <class Range>
using ElementOf = std::remove_cvref_t<decltype(*std::declval<const Range&>().data())>;
/// A vector, array or span of a type that tensors hold.
template <class Range>
concept ElementRange = Element<ElementOf<Range>>;
template <ElementRange Range>
inline constexpr DType dtype_of_range = dtype_of<ElementOf<Range>>;

namespace detail {
/// Throws ShapeError unless `shape` has `count` elements.
Tensor wrap_elements(const void* data, size_t count, DType dtype, const Shape& shape,
                     std::shared_ptr<const void> owner);
Tensor copy_elements(const void* data, size_t count, DType dtype, const Shape& shape);
}  // namespace detail

/// A tensor of rank 0. By default any floating-point number gives float32, and an integer int32.
Tensor tensor(Scalar value, std::optional<DType> dtype = {});

/// A tensor of `values` in row-major order, with T's dtype: `tensor<float>({1, 2, 3, 4}, {2, 2})`.
template <Element T>
Tensor tensor(std::initializer_list<T> values, const Shape& shape) {
  return detail::copy_elements(values.begin(), values.size(), dtype_of<T>, shape);
}
/// The same from a vector, array or span.
template <ElementRange Range>
Tensor tensor(const Range& values, const Shape& shape) {
  return detail::copy_elements(values.data(), values.size(), dtype_of_range<Range>, shape);
}
Tensor tensor(const std::vector<bool>& values, const Shape& shape);

/// A tensor of rank 1.
template <Element T>
Tensor tensor(std::initializer_list<T> values) {
  return tensor(values, values.size());
}
template <ElementRange Range>
Tensor tensor(const Range& values) {
  return tensor(values, values.size());
}
Tensor tensor(const std::vector<bool>& values);

/// A tensor over the caller's elements, without a copy. reel never writes to them; the caller keeps
/// them alive and unchanged while a tensor or tape holds them, or passes an `owner` that does.
template <ElementRange Range>
Tensor wrap(const Range& values, const Shape& shape,
            const std::shared_ptr<const void>& owner = nullptr) {
  return detail::wrap_elements(values.data(), values.size(), dtype_of_range<Range>, shape, owner);
}
/// A temporary vector would be gone before the tensor is read.
template <class T>
Tensor wrap(std::vector<T>&&, const Shape&, const std::shared_ptr<const void>& = nullptr) = delete;

Tensor zeros(const Shape& shape, DType dtype = DType::float32);
Tensor ones(const Shape& shape, DType dtype = DType::float32);
/// Throws ValueError if `fill_value` lies outside the range of an integer `dtype`.
Tensor full(const Shape& shape, Scalar fill_value, DType dtype = DType::float32);

/// Zeros with the shape of `x` and, by default, its dtype. No gradient flows to `x`.
Tensor zeros_like(const Tensor& x, std::optional<DType> dtype = {});
/// Ones with the shape of `x` and, by default, its dtype.
Tensor ones_like(const Tensor& x, std::optional<DType> dtype = {});
/// `fill_value` with the shape of `x` and, by default, its dtype.
Tensor full_like(const Tensor& x, Scalar fill_value, std::optional<DType> dtype = {});

/// start, start + step, … up to but not including `stop`. By default int32 if all three are
/// integers, and float32 otherwise.
Tensor arange(Scalar start, Scalar stop, Scalar step = 1, std::optional<DType> dtype = {});
Tensor arange(Scalar stop, std::optional<DType> dtype = {});

/// `num` evenly spaced numbers from `start` to `stop`, which is the last one if `endpoint` is set.
Tensor linspace(double start, double stop, int64_t num = 50, bool endpoint = true,
                DType dtype = DType::float32);

/// A matrix of `rows` by `columns` (square by default), with ones `k` places above the diagonal.
Tensor eye(int64_t rows, std::optional<int64_t> columns = {}, int64_t k = 0,
           DType dtype = DType::float32);

}  // namespace reel
