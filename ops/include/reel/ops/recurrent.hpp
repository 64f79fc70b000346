// Whole recurrent sequences, over inputs of [batch, steps, features], with Keras's weight layouts.
#pragma once

#include <functional>
#include <reel/core/tensor.hpp>

namespace reel {

struct RecurrentWeights {
  /// [features, gates · units].
  Tensor kernel{};
  /// [units, gates · units].
  Tensor recurrent_kernel{};
  /// [gates · units], or [2, 3 · units] for a GRU with `reset_after`. It may be undefined.
  Tensor bias{};
};

struct RecurrentOptions {
  /// Each of [batch, units]: h, and for an LSTM then c. By default zeros.
  Tensors initial_state{};
  /// [batch, steps]. Where it is false the state is carried over, and its h is the output.
  Tensor mask{};
  bool return_sequences = false;
  /// Reads the steps last to first. The sequence is returned in the order computed.
  bool go_backwards = false;
  /// Gives zeros at masked steps, rather than repeating the last output.
  bool zero_output_for_mask = false;
  /// For a GRU: whether the reset gate applies after the recurrent product.
  bool reset_after = true;
  /// In place of tanh, and of the gates' sigmoid. The sequence then runs step by step, unfused.
  std::function<Tensor(const Tensor&)> activation{};
  std::function<Tensor(const Tensor&)> recurrent_activation{};
  /// [batch, units]; multiplies h where it enters the recurrent product. Also unfused.
  Tensor recurrent_dropout_mask{};
};

struct RecurrentResult {
  /// [batch, steps, units] with `return_sequences`, and otherwise the last output, [batch, units].
  Tensor output;
  Tensors state;
};

/// h = tanh(x · kernel + h · recurrent_kernel + bias).
RecurrentResult simple_rnn(const Tensor& x, const RecurrentWeights& weights,
                           const RecurrentOptions& options = {});
/// Long short-term memory, with its gates in the order input, forget, candidate, output.
RecurrentResult lstm(const Tensor& x, const RecurrentWeights& weights,
                     const RecurrentOptions& options = {});
/// Gated recurrent units, with their gates in the order update, reset, candidate.
RecurrentResult gru(const Tensor& x, const RecurrentWeights& weights,
                    const RecurrentOptions& options = {});

}  // namespace reel
