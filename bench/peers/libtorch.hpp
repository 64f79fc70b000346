// The parts of libtorch that the workloads use. ATen alone compiles much faster than
// <torch/torch.h>.
#pragma once

#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>

#include "../harness.hpp"

namespace bench {

using at::Tensor;

/// Times `function` and its gradient for `x`.
inline Step with_gradient(const Tensor& x, std::function<Tensor(const Tensor&)> function) {
  x.requires_grad_();
  return [x, function = std::move(function)] { torch::autograd::grad({function(x)}, {x}); };
}

}  // namespace bench
