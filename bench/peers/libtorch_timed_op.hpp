#pragma once

#include "../sweep.hpp"
#include "libtorch.hpp"

namespace bench {

/// Runs `op()` and, if the mode asks for it, takes its gradient for `sources`.
template <class Op>
Step timed_op(const SweepMode& mode, const std::vector<Tensor>& sources, const Op& op) {
  if (!mode.has_backward) return [op] { op(); };
  for (const Tensor& source : sources) source.requires_grad_();
  return [op, sources, upstream = op().detach()] {
    torch::autograd::grad({op()}, sources, {upstream});
  };
}

inline Tensor draw(const SweepMode& mode, at::IntArrayRef shape) {
  return at::empty(shape, mode.is_double ? at::kDouble : at::kFloat).uniform_(0.1, 0.9);
}

}  // namespace bench
