#pragma once

#include <reel/layers/activations.hpp>
#include <reel/layers/layer.hpp>

namespace reel::layers {

struct DenseOptions {
  reel::Activation activation{};
  bool use_bias = true;
  Initializer kernel_initializer = initializers::GlorotUniform();
  Initializer bias_initializer = initializers::Zeros();
  Regularizer kernel_regularizer{};
  Regularizer bias_regularizer{};
  Constraint kernel_constraint{};
  Constraint bias_constraint{};
  REEL_LAYER_OPTIONS(activation, use_bias, kernel_initializer, bias_initializer, kernel_regularizer,
                     bias_regularizer, kernel_constraint, bias_constraint)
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
  Initializer kernel_initializer = initializers::GlorotUniform();
  Initializer bias_initializer = initializers::Zeros();
  Regularizer kernel_regularizer{};
  Regularizer bias_regularizer{};
  Constraint kernel_constraint{};
  Constraint bias_constraint{};
  REEL_LAYER_OPTIONS(activation, bias_axes, kernel_initializer, bias_initializer,
                     kernel_regularizer, bias_regularizer, kernel_constraint, bias_constraint)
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
