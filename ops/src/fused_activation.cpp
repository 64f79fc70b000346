#include <reel/internal/fused_activation.hpp>
#include <reel/internal/map.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

template <class Function>
Tensor gradient_through(Tensor upstream, const Tensor& output) {
  if (is_recording()) return Function::gradient(std::move(upstream), output);
  const bool overwrites = upstream.is_contiguous() && upstream.is_sole_owner();
  Tensor result = overwrites ? upstream : Tensor::uninitialized(output.shape(), output.dtype());
  const Tensor* const inputs[] = {&upstream, &output};
  map(loop_of(kernels::GradientOf<Function>(), output.dtype()), inputs, result);
  return result;
}

}  // namespace

Tensor before_activation(FusedActivation activation, Tensor upstream, const Tensor& output) {
  if (activation.is<"relu">()) return gradient_through<kernels::Relu>(std::move(upstream), output);
  if (activation.is<"tanh">()) return gradient_through<kernels::Tanh>(std::move(upstream), output);
  if (activation.is<"sigmoid">())
    return gradient_through<kernels::Sigmoid>(std::move(upstream), output);
  return upstream;
}

}  // namespace reel
