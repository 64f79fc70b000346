#pragma once

#include <reel/core/choice.hpp>
#include <reel/core/tensor.hpp>

namespace reel {

/// The matrix product over the last two axes, broadcast over the others. A vector counts as a row
/// on the left and a column on the right, and its axis is dropped. Transposed views are not copied.
Tensor matmul(const Tensor& x1, const Tensor& x2);

/// The activations that a product can apply while its result is still in cache.
using FusedActivation = Choice<"activation", "linear", "relu", "tanh", "sigmoid">;

/// activation(matmul(x, kernel) + bias) in one pass, for x of [..., in], a kernel of [in, units]
/// and a bias of [units], which may be undefined.
Tensor dense(const Tensor& x, const Tensor& kernel, const Tensor& bias = {},
             FusedActivation activation = {});

}  // namespace reel
