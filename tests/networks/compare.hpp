#pragma once

#include <reel/autograd.hpp>

#include "support/testing.hpp"

namespace reel::testing {

using Function = std::function<Tensor(const Tensors&)>;

/// The result of `function`, then its gradient for each input under a fixed random upstream.
inline Tensors value_and_gradients(const Function& function, const Tensors& inputs) {
  GradientTape tape;
  for (const Tensor& input : inputs) tape.watch(input);
  const Tensor output = function(inputs);
  const Tensor upstream = cast(sample(output.shape(), 99), output.dtype());
  Tensors results = tape.gradient(
      output, inputs, {.output_gradients = upstream, .unconnected_gradients = Unconnected::zero});
  results.insert(results.begin(), output);
  return results;
}

/// Checks the value and gradients of `fused`, in float32 and float64, against those of `plain` in
/// float64; that three threads give the bits of one; and that it agrees under an outer tape.
inline void check_against(const Function& fused, const Function& plain, const Tensors& inputs) {
  Tensors wide;
  for (const Tensor& input : inputs) wide.push_back(cast(input, DType::float64));
  const Tensors expected = value_and_gradients(plain, wide);
  const auto on_threads = [&](int count, const Tensors& arguments) {
    const ThreadCount threads(count);
    return value_and_gradients(fused, arguments);
  };
  const Tensors alone = on_threads(1, inputs);
  const Tensors shared = on_threads(3, inputs);
  const Tensors precise = on_threads(2, wide);
  const GradientTape outer;
  const Tensors nested = on_threads(2, wide);
  for (size_t i = 0; i < expected.size(); ++i) {
    CAPTURE(i);
    CHECK_CLOSE(alone[i], cast(expected[i], DType::float32), 2e-5, 1e-6);
    CHECK_SAME(shared[i], alone[i]);
    CHECK_CLOSE(precise[i], expected[i], 1e-12, 1e-13);
    CHECK_CLOSE(nested[i], expected[i], 1e-12, 1e-13);
  }
}

}  // namespace reel::testing
