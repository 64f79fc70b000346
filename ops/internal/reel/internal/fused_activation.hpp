// What the ops that fuse a bias and an activation into a product share.
#pragma once

#include <reel/kernels/gemm.hpp>
#include <reel/ops/matmul.hpp>

namespace reel {

inline kernels::Activation kernel_activation(FusedActivation activation) {
  if (activation.is<"relu">()) return kernels::Activation::relu;
  if (activation.is<"tanh">()) return kernels::Activation::tanh;
  return activation.is<"sigmoid">() ? kernels::Activation::sigmoid : kernels::Activation::linear;
}

/// The gradient before `activation`, from the one after it and from its output.
Tensor before_activation(FusedActivation activation, Tensor upstream, const Tensor& output);

}  // namespace reel
