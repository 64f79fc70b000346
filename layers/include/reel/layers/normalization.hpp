#pragma once

#include <reel/layers/layer.hpp>

/// Ends the options of a layer that multiplies by a weight gamma and adds a weight beta.
#define REEL_GAMMA_AND_BETA_OPTIONS(...)                                                       \
  Regularizer beta_regularizer{};                                                              \
  Regularizer gamma_regularizer{};                                                             \
  Constraint beta_constraint{};                                                                \
  Constraint gamma_constraint{};                                                               \
  REEL_LAYER_OPTIONS(__VA_ARGS__, epsilon, center, scale, beta_initializer, gamma_initializer, \
                     beta_regularizer, gamma_regularizer, beta_constraint, gamma_constraint)

/// The options of such a layer that come earlier in Keras's order.
#define REEL_CENTER_AND_SCALE_MEMBERS                   \
  double epsilon = 1e-3;                                \
  bool center = true;                                   \
  bool scale = true;                                    \
  Initializer beta_initializer = initializers::Zeros(); \
  Initializer gamma_initializer = initializers::Ones()

namespace reel::layers {

struct BatchNormalizationOptions {
  int axis = -1;
  double momentum = 0.99;
  REEL_CENTER_AND_SCALE_MEMBERS;
  Initializer moving_mean_initializer = initializers::Zeros();
  Initializer moving_variance_initializer = initializers::Ones();
  /// Whether the moments are those of all replicas' batches together.
  bool synchronized = false;
  REEL_GAMMA_AND_BETA_OPTIONS(axis, momentum, moving_mean_initializer, moving_variance_initializer,
                              synchronized)
};

/// Normalizes each index of `axis`: in training by the moments of the batch, without its masked
/// steps, and otherwise by their moving averages. Weights: gamma, beta, moving_mean,
/// moving_variance.
struct BatchNormalization : Layer {
  explicit BatchNormalization(const BatchNormalizationOptions& options = {});
};

struct LayerNormalizationOptions {
  Dims axis = -1;
  REEL_CENTER_AND_SCALE_MEMBERS;
  REEL_GAMMA_AND_BETA_OPTIONS(axis)
};

/// Normalizes each sample over `axis`. Weights: gamma, beta, with the sizes of those axes.
struct LayerNormalization : Layer {
  explicit LayerNormalization(const LayerNormalizationOptions& options = {});
};

struct GroupNormalizationOptions {
  /// -1 gives each channel its own, which is instance normalization.
  int64_t groups = 32;
  int axis = -1;
  REEL_CENTER_AND_SCALE_MEMBERS;
  REEL_GAMMA_AND_BETA_OPTIONS(groups, axis)
};

/// Normalizes each group of a sample's channels. Weights: gamma, beta, of [channels].
struct GroupNormalization : Layer {
  explicit GroupNormalization(const GroupNormalizationOptions& options = {});
};

struct RMSNormalizationOptions {
  Dims axis = -1;
  double epsilon = 1e-6;
  REEL_LAYER_OPTIONS(axis, epsilon)
};

/// Divides by the root mean square over `axis`. Weights: scale.
struct RMSNormalization : Layer {
  explicit RMSNormalization(const RMSNormalizationOptions& options = {});
};

struct UnitNormalizationOptions {
  Axes axis = -1;
  REEL_LAYER_OPTIONS(axis)
};

/// Divides by the Euclidean norm over `axis`.
struct UnitNormalization : Layer {
  explicit UnitNormalization(const UnitNormalizationOptions& options = {});
};

}  // namespace reel::layers
