// Derivatives of functions, with no tape to manage.
//
// A result that is not a scalar is summed, except by `jacobian`. All of these nest, with tapes and
// with each other. The argument is the only source: what the function captures is held fixed.
#pragma once

#include <functional>
#include <reel/autograd/tape.hpp>

namespace reel {

using TensorFunction = std::function<Tensor(const Tensor&)>;

struct ValueAndGradient {
  Tensor value;
  Tensor gradient;
};
struct ValueAndGradients {
  Tensor value;
  Tensors gradients;
};

/// The function that gives the gradient of `function`: `grad(grad(f))(x)` is a second derivative.
TensorFunction grad(TensorFunction function, Unconnected unconnected = Unconnected::error);
/// The same for several arguments, with one gradient for each.
std::function<Tensors(const Tensors&)> grad(std::function<Tensor(const Tensors&)> function,
                                            Unconnected unconnected = Unconnected::error);

/// The function that gives both the value and the gradient, from one call of `function`.
std::function<ValueAndGradient(const Tensor&)> value_and_grad(
    TensorFunction function, Unconnected unconnected = Unconnected::error);
std::function<ValueAndGradients(const Tensors&)> value_and_grad(
    std::function<Tensor(const Tensors&)> function, Unconnected unconnected = Unconnected::error);
/// Calls `function` now, and differentiates it for `variables`, which it reads.
ValueAndGradients value_and_grad(const std::function<Tensor()>& function,
                                 const Variables& variables,
                                 Unconnected unconnected = Unconnected::error);

/// The Jacobian of `function` at x, with the result's axes first and then those of x.
Tensor jacobian(const TensorFunction& function, const Tensor& x,
                Unconnected unconnected = Unconnected::error);
/// The second derivatives of `function` at x, with the axes of x twice.
Tensor hessian(const TensorFunction& function, const Tensor& x,
               Unconnected unconnected = Unconnected::error);

}  // namespace reel
