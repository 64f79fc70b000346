#pragma once

#include <reel/layers/activations.hpp>
#include <reel/layers/layer.hpp>

/// Ends the options of a layer that gives activation(product with a kernel + bias).
#define REEL_KERNEL_OPTIONS(...) \
  reel::Activation activation{}; \
  bool use_bias = true;          \
  REEL_KERNEL_AND_BIAS_OPTIONS(__VA_ARGS__ __VA_OPT__(, ) activation, use_bias)

/// Ends the options of a layer that has a kernel and a bias.
#define REEL_KERNEL_AND_BIAS_OPTIONS(...)                                                   \
  Initializer kernel_initializer = initializers::GlorotUniform();                           \
  Initializer bias_initializer = initializers::Zeros();                                     \
  Regularizer kernel_regularizer{};                                                         \
  Regularizer bias_regularizer{};                                                           \
  Constraint kernel_constraint{};                                                           \
  Constraint bias_constraint{};                                                             \
  REEL_LAYER_OPTIONS(__VA_ARGS__, kernel_initializer, bias_initializer, kernel_regularizer, \
                     bias_regularizer, kernel_constraint, bias_constraint)

namespace reel::layers {

struct DenseOptions {
  REEL_KERNEL_OPTIONS()
};

/// activation(x · kernel + bias) along the last axis. Weights: kernel [inputs, units], bias
/// [units].
struct Dense : Layer {
  explicit Dense(int64_t units, const DenseOptions& options = {});
};

struct EinsumDenseOptions {
  reel::Activation activation{};
  /// The letters of the output along which the bias varies. By default there is no bias.
  std::optional<std::string> bias_axes{};
  REEL_KERNEL_AND_BIAS_OPTIONS(activation, bias_axes)
};

/// activation(einsum(equation, x, kernel) + bias), for an equation such as "abc,cde->abde" or
/// "...c,cd->...d". `output_shape` leaves out the batch axis and the axes of "...", and may be
/// `unknown` where the input decides. Weights: kernel, bias.
struct EinsumDense : Layer {
  EinsumDense(const std::string& equation, const Shape& output_shape,
              const EinsumDenseOptions& options = {});
};

struct EmbeddingOptions {
  Initializer embeddings_initializer = initializers::RandomUniform();
  Regularizer embeddings_regularizer{};
  Constraint embeddings_constraint{};
  /// Whether id 0 is padding, which later layers and the loss then skip.
  bool mask_zero = false;
  REEL_LAYER_OPTIONS(embeddings_initializer, embeddings_regularizer, embeddings_constraint,
                     mask_zero)
};

/// A vector for each id. An id outside [0, input_dim) is an error. Weights: embeddings
/// [input_dim, output_dim].
struct Embedding : Layer {
  Embedding(int64_t input_dim, int64_t output_dim, const EmbeddingOptions& options = {});
};

}  // namespace reel::layers
