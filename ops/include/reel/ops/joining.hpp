// Joining tensors along an axis, and cutting them into views. Dtypes meet as `promote` says.
#pragma once

#include <initializer_list>
#include <reel/core/tensor.hpp>
#include <vector>

namespace reel {

/// The tensors end to end along `axis`. Their other sizes must agree.
Tensor concatenate(const Tensors& xs, int axis = 0);
/// Tensors of one shape, side by side along a new axis.
Tensor stack(const Tensors& xs, int axis = 0);

/// x cut along `axis` into a number of equal `sections`, or before each of some rising `indices`.
Tensors split(const Tensor& x, int64_t sections, int axis = 0);
Tensors split(const Tensor& x, const std::vector<int64_t>& indices, int axis = 0);
/// Keeps `{3}` a list of indices.
inline Tensors split(const Tensor& x, std::initializer_list<int64_t> indices, int axis = 0) {
  return split(x, std::vector<int64_t>(indices), axis);
}
/// The tensors that `stack` would join into x.
Tensors unstack(const Tensor& x, int axis = 0);

}  // namespace reel
