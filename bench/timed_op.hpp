#pragma once

#include <reel/autograd.hpp>

#include "sweep.hpp"

namespace bench {

/// Runs `op()` and, if the mode asks for it, takes its gradient for `sources`.
template <class Op>
Step timed_op(const SweepMode& mode, const reel::Tensors& sources, const Op& op) {
  if (!mode.has_backward) return [op] { op(); };
  return [op, sources, options = reel::GradientOptions{.output_gradients = op()}] {
    reel::GradientTape tape;
    for (const reel::Tensor& source : sources) tape.watch(source);
    tape.gradient(op(), sources, options);
  };
}

inline reel::Tensor draw(const SweepMode& mode, const reel::Shape& shape) {
  using reel::DType;
  return reel::random::uniform(shape, {0.1, 0.9, mode.is_double ? DType::float64 : DType::float32});
}

}  // namespace bench
