// Layers over sequences of [batch, steps, features].
//
// A recurrent layer skips masked steps, and starts from `CallOptions::initial_state` if that is
// given. Its outputs are the last step's or with `return_sequences` every step's, and then with
// `return_state` the final state. If it is `stateful`, each call starts from the final state of the
// one before, until `reset_state`; the batch size is then fixed. Weights: kernel
// [features, gates · units], recurrent_kernel [units, gates · units], bias [gates · units].
#pragma once

#include <reel/layers/activations.hpp>
#include <reel/layers/layer.hpp>

/// The options of all recurrent layers, which `REEL_RECURRENT_OPTIONS` lists.
#define REEL_RECURRENT_MEMBERS                                    \
  bool use_bias = true;                                           \
  Initializer kernel_initializer = initializers::GlorotUniform(); \
  Initializer recurrent_initializer = initializers::Orthogonal(); \
  Initializer bias_initializer = initializers::Zeros();           \
  Regularizer kernel_regularizer{};                               \
  Regularizer recurrent_regularizer{};                            \
  Regularizer bias_regularizer{};                                 \
  Constraint kernel_constraint{};                                 \
  Constraint recurrent_constraint{};                              \
  Constraint bias_constraint{};                                   \
  double dropout = 0.0;                                           \
  double recurrent_dropout = 0.0;                                 \
  std::optional<int64_t> seed{};                                  \
  bool return_sequences = false;                                  \
  bool return_state = false;                                      \
  bool go_backwards = false;                                      \
  bool stateful = false;                                          \
  bool zero_output_for_mask = false

#define REEL_RECURRENT_OPTIONS(...)                                                              \
  REEL_LAYER_OPTIONS(__VA_ARGS__, use_bias, kernel_initializer, recurrent_initializer,           \
                     bias_initializer, kernel_regularizer, recurrent_regularizer,                \
                     bias_regularizer, kernel_constraint, recurrent_constraint, bias_constraint, \
                     dropout, recurrent_dropout, seed, return_sequences, return_state,           \
                     go_backwards, stateful, zero_output_for_mask)

namespace reel::layers {

struct SimpleRNNOptions {
  reel::Activation activation = activations::tanh;
  REEL_RECURRENT_MEMBERS;
  REEL_RECURRENT_OPTIONS(activation)
};

struct SimpleRNN : Layer {
  explicit SimpleRNN(int64_t units, const SimpleRNNOptions& options = {});
};

struct LSTMOptions {
  reel::Activation activation = activations::tanh;
  reel::Activation recurrent_activation = activations::sigmoid;
  REEL_RECURRENT_MEMBERS;
  /// Whether the forget gate's bias starts at 1.
  bool unit_forget_bias = true;
  REEL_RECURRENT_OPTIONS(activation, recurrent_activation, unit_forget_bias)
};

/// Four gates, and a state of h and c.
struct LSTM : Layer {
  explicit LSTM(int64_t units, const LSTMOptions& options = {});
};

struct GRUOptions {
  reel::Activation activation = activations::tanh;
  reel::Activation recurrent_activation = activations::sigmoid;
  REEL_RECURRENT_MEMBERS;
  /// Whether the reset gate applies after the recurrent product. The bias is then [2, 3 · units].
  bool reset_after = true;
  REEL_RECURRENT_OPTIONS(activation, recurrent_activation, reset_after)
};

/// Three gates.
struct GRU : Layer {
  explicit GRU(int64_t units, const GRUOptions& options = {});
};

using MergeMode = Choice<"merge_mode", "concat", "sum", "mul", "ave">;

struct BidirectionalOptions {
  /// With `std::nullopt`, the two directions are separate outputs.
  std::optional<MergeMode> merge_mode = MergeMode();
  /// By default a copy of the forward layer that goes the other way.
  std::optional<Layer> backward_layer{};
  REEL_LAYER_OPTIONS(merge_mode, backward_layer)
};

/// Reads a sequence both ways, with a copy of the recurrent `layer` for each. States, in and out,
/// are the forward layer's and then the backward one's. Sub-layers: forward_layer, backward_layer.
struct Bidirectional : Layer {
  explicit Bidirectional(const Layer& layer, const BidirectionalOptions& options = {});
};

/// Applies `layer` to each step, in one call with the steps as further samples. Sub-layers: layer.
struct TimeDistributed : Layer {
  explicit TimeDistributed(const Layer& layer, const LayerOptions& options = {});
};

}  // namespace reel::layers
