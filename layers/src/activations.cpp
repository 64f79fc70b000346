#include <reel/layers/activations.hpp>
#include <reel/ops.hpp>

namespace reel {

namespace {

Tensor gated_linear_unit(const Tensor& x) {
  const Tensors halves = split(x, 2, -1);
  return halves[0] * sigmoid(halves[1]);
}

/// The nearest point of the simplex: x less a threshold, where that is positive.
Tensor project_on_simplex(const Tensor& x) {
  const Tensor falling = flip(sort(x), -1);
  const Tensor thresholds = (cumsum(falling, -1) - 1) / arange(1, x.shape(-1) + 1, 1, x.dtype());
  return relu(x - max(thresholds, -1, true));
}

}  // namespace

// Each is a constant of its own, so that a program links only the ops of those that it names.
#define REEL_ACTIVATION(name, expression)                       \
  constinit const detail::NamedActivation activations::name = { \
      #name, [](const Tensor& x) -> Tensor { return expression; }};

REEL_ACTIVATION(celu, reel::celu(x))
REEL_ACTIVATION(elu, reel::elu(x))
REEL_ACTIVATION(exponential, exp(x))
REEL_ACTIVATION(gelu, reel::gelu(x, false))
REEL_ACTIVATION(glu, gated_linear_unit(x))
REEL_ACTIVATION(hard_shrink, where(abs(x) <= 0.5, 0, x))
REEL_ACTIVATION(hard_sigmoid, reel::hard_sigmoid(x))
REEL_ACTIVATION(hard_silu, reel::hard_silu(x))
REEL_ACTIVATION(hard_swish, reel::hard_silu(x))
REEL_ACTIVATION(hard_tanh, clip(x, -1, 1))
REEL_ACTIVATION(leaky_relu, reel::leaky_relu(x))
REEL_ACTIVATION(linear, x)
REEL_ACTIVATION(log_sigmoid, reel::log_sigmoid(x))
REEL_ACTIVATION(log_softmax, reel::log_softmax(x))
REEL_ACTIVATION(mish, multiply(x, reel::tanh(reel::softplus(x))))
REEL_ACTIVATION(relu, reel::relu(x))
REEL_ACTIVATION(relu6, reel::relu6(x))
REEL_ACTIVATION(selu, reel::selu(x))
REEL_ACTIVATION(sigmoid, reel::sigmoid(x))
REEL_ACTIVATION(silu, reel::silu(x))
REEL_ACTIVATION(soft_shrink, x - clip(x, -0.5, 0.5))
REEL_ACTIVATION(softmax, reel::softmax(x))
REEL_ACTIVATION(softplus, reel::softplus(x))
REEL_ACTIVATION(softsign, reel::softsign(x))
REEL_ACTIVATION(sparse_plus, where(x >= 1, x, square(reel::relu(x + 1)) / 4))
REEL_ACTIVATION(sparse_sigmoid, clip((x + 1) / 2, 0, 1))
REEL_ACTIVATION(sparsemax, project_on_simplex(x))
REEL_ACTIVATION(squareplus, (x + sqrt(square(x) + 4)) / 2)
REEL_ACTIVATION(swish, reel::silu(x))
REEL_ACTIVATION(tanh, reel::tanh(x))
REEL_ACTIVATION(tanh_shrink, x - reel::tanh(x))

struct Activation::Custom {
  std::string name;
  Function function;
};

Activation::Activation(std::string name, Function function)
    : builtin_(nullptr),
      custom_(std::make_shared<const Custom>(Custom{std::move(name), std::move(function)})) {}

Tensor Activation::operator()(const Tensor& x) const {
  return custom_ ? custom_->function(x) : builtin_->function(x);
}

Config Activation::config() const { return custom_ ? custom_->name : builtin_->name; }

}  // namespace reel
