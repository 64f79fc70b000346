// Between reel's tensors and xtensor's expressions. This is the only header that needs xtensor.
#pragma once

#if __has_include(<xtensor/containers/xadapt.hpp>)
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xarray.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/views/xstrided_view.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xarray.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xstrided_view.hpp>
#endif

#include <algorithm>
#include <memory>
#include <reel/core/tensor.hpp>
#include <type_traits>
#include <vector>

namespace reel {

namespace detail {

template <class Range>
Dims dims_of(const Range& values) {
  Dims dims;
  for (const auto value : values) dims.push_back(static_cast<int64_t>(value));
  return dims;
}

/// T if tensors hold it, and otherwise the type that stands in for it.
template <class T>
using HeldAs =
    std::conditional_t<Element<T>, T,
                       std::conditional_t<std::is_floating_point_v<T>, double,
                                          std::conditional_t<(sizeof(T) < 4), int32_t, int64_t>>>;

template <class E>
concept Strided = Element<typename E::value_type> && xt::has_data_interface<E>::value;

template <Strided E>
Tensor borrow_strided(const E& array, const std::shared_ptr<const void>& owner) {
  return Tensor::borrow(array.data() + array.data_offset(), dims_of(array.shape()),
                        dims_of(array.strides()), dtype_of<typename E::value_type>, owner);
}

}  // namespace detail

/// Evaluates any expression into a new tensor. Integer types that tensors lack become int32 or
/// int64.
template <class E>
Tensor from_xtensor(const xt::xexpression<E>& expression) {
  using T = detail::HeldAs<std::remove_cv_t<typename E::value_type>>;
  const E& values = expression.derived_cast();
  Tensor result = Tensor::uninitialized(detail::dims_of(values.shape()), dtype_of<T>);
  if (result.size() == 0) return result;
  const std::vector<size_t> shape(values.shape().begin(), values.shape().end());
  auto destination = xt::adapt(result.mutable_data<T>(), static_cast<size_t>(result.size()),
                               xt::no_ownership(), shape);
  xt::noalias(destination) = xt::cast<T>(values);
  return result;
}

/// A tensor over the elements of an array or strided view, without a copy. The caller keeps them
/// alive and unchanged while a tensor or tape holds them.
template <detail::Strided E>
Tensor wrap_xtensor(const E& array) {
  return detail::borrow_strided(array, nullptr);
}

/// The same for a temporary, which the tensor takes over: `wrap_xtensor(std::move(array))`. If that
/// is a view, the array that it looks at is still the caller's to keep.
template <detail::Strided E>
  requires(!std::is_reference_v<E>)
Tensor wrap_xtensor(E&& array) {
  const auto owner = std::make_shared<const E>(std::forward<E>(array));
  return detail::borrow_strided(*owner, owner);
}

/// A read-only expression over the elements of `tensor`, which it keeps alive. Only a tensor that
/// runs backwards along an axis is copied. Throws DTypeError unless T is the tensor's dtype.
template <Element T>
auto as_xtensor(Tensor tensor) {
  const T* first = tensor.data<T>();
  if (std::ranges::any_of(tensor.strides(), [](int64_t s) { return s < 0; })) {
    Tensor forwards = Tensor::uninitialized(tensor.shape(), tensor.dtype());
    tensor.copy_to(forwards.mutable_raw_data(), tensor.dtype());
    tensor = std::move(forwards);
    first = tensor.data<T>();
  }
  std::vector<size_t> shape;
  std::vector<ptrdiff_t> strides;
  size_t extent = 1;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    shape.push_back(tensor.shape()[axis]);
    strides.push_back(shape.back() == 1 ? 0 : tensor.strides()[axis]);  // as xtensor broadcasts
    extent += (shape.back() - 1) * strides.back();
  }
  const std::vector<size_t> flat{tensor.size() == 0 ? 0 : extent};
  auto storage = xt::adapt_smart_ptr(std::move(first), flat, std::make_shared<Tensor>(tensor));
  return xt::strided_view(std::move(storage), std::move(shape), std::move(strides), 0,
                          xt::layout_type::dynamic);
}

}  // namespace reel
