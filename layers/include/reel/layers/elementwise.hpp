// Activations as layers, and layers that apply a function.
#pragma once

#include <reel/layers/activations.hpp>
#include <reel/layers/layer.hpp>

namespace reel::layers {

struct Activation : Layer {
  explicit Activation(const reel::Activation& activation, const LayerOptions& options = {});
};

struct ReLUOptions {
  std::optional<double> max_value{};
  double negative_slope = 0.0;
  double threshold = 0.0;
  REEL_LAYER_OPTIONS(max_value, negative_slope, threshold)
};

/// min(x, max_value) above the threshold, and negative_slope · (x - threshold) otherwise.
struct ReLU : Layer {
  explicit ReLU(const ReLUOptions& options = {});
};

struct LeakyReLUOptions {
  double negative_slope = 0.3;
  REEL_LAYER_OPTIONS(negative_slope)
};

struct LeakyReLU : Layer {
  explicit LeakyReLU(const LeakyReLUOptions& options = {});
};

struct PReLUOptions {
  Initializer alpha_initializer = initializers::Zeros();
  Regularizer alpha_regularizer{};
  Constraint alpha_constraint{};
  /// The axes along which the slope is the same: `{1, 2}` gives each channel of an image one.
  Dims shared_axes{};
  REEL_LAYER_OPTIONS(alpha_initializer, alpha_regularizer, alpha_constraint, shared_axes)
};

/// A leaky ReLU that learns its slopes. Weights: alpha, with the shape of one sample.
struct PReLU : Layer {
  explicit PReLU(const PReLUOptions& options = {});
};

struct ELUOptions {
  double alpha = 1.0;
  REEL_LAYER_OPTIONS(alpha)
};

struct ELU : Layer {
  explicit ELU(const ELUOptions& options = {});
};

struct SoftmaxOptions {
  Dims axis = -1;
  REEL_LAYER_OPTIONS(axis)
};

/// Where a mask covers the axis, masked elements get probability 0. A mask that is passed to the
/// call broadcasts as in NumPy.
struct Softmax : Layer {
  explicit Softmax(const SoftmaxOptions& options = {});
};

/// Gives back its inputs.
struct Identity : Layer {
  explicit Identity(const LayerOptions& options = {});
};

/// Gives back its input, and adds l1 · sum(|x|) + l2 · sum(x²) for each sample to the loss.
struct ActivityRegularization : Layer {
  explicit ActivityRegularization(const regularizers::L1L2Options& penalty = {},
                                  const LayerOptions& options = {});
};

struct LambdaOptions {
  /// Whether the first input's mask is passed on to the first output.
  bool supports_masking = false;
  /// What `Layer::from_config` knows it by. A config holds no code, so register this name to load
  /// one.
  std::string class_name = "Lambda";
  REEL_LAYER_OPTIONS()
};

/// Any function of tensors, as a layer with no weights.
struct Lambda : Layer {
  explicit Lambda(std::function<Tensor(const Tensor&)> function, const LambdaOptions& options = {});
  explicit Lambda(std::function<TensorPack(const Tensors&)> function,
                  const LambdaOptions& options = {});
};

}  // namespace reel::layers
