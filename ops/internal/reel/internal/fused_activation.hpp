// What the ops that fuse a bias and an activation into a product share.
#pragma once

#include <reel/internal/recording.hpp>
#include <reel/kernels/gemm.hpp>
#include <reel/ops/matmul.hpp>

namespace reel {

inline kernels::Activation kernel_activation(FusedActivation activation) {
  if (activation.is<"relu">()) return kernels::Activation::relu;
  if (activation.is<"tanh">()) return kernels::Activation::tanh;
  return activation.is<"sigmoid">() ? kernels::Activation::sigmoid : kernels::Activation::linear;
}

/// What such an op saves. Its inputs are the two factors and then the bias.
inline Saves saves_with(FusedActivation activation) {
  return activation.is<"linear">() ? Saves::other_inputs : Saves::other_inputs | Saves::outputs;
}

/// Takes the upstream gradient back through the activation, gives the bias its share, and returns
/// the product's, which is contiguous.
Tensor back_to_product(Backward& pass, FusedActivation activation);

}  // namespace reel
