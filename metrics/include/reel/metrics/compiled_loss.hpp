#pragma once

#include <initializer_list>
#include <memory>
#include <reel/losses/loss.hpp>
#include <reel/metrics/metric.hpp>
#include <reel/metrics/per_output.hpp>

namespace reel {

/// The loss of a whole model: Σ weight × loss over its outputs, plus regularization, with running
/// means of it all. A cheap handle whose copies share those means, for one thread at a time.
///
///     CompiledLoss compiled({{.name = "label", .loss = "sparse_categorical_crossentropy"},
///                            {.name = "box", .loss = losses::Huber(), .weight = 0.5}});
///     Tensor loss = compiled({labels, boxes}, {scores, corners});
///
/// Its first call fixes the number and names of the outputs. A call that throws changes nothing.
class CompiledLoss {
 public:
  struct Output {
    /// By default the name that `y_pred` gives it, or else output_1, output_2…
    std::string name{};
    /// Undefined for an output with no loss. A reduction of "none" is summed.
    Loss loss{};
    double weight = 1;
  };

  /// One entry for each output; or one with no name, which serves any number of outputs. Throws
  /// ValueError for a repeated name or a weight that is not finite.
  explicit CompiledLoss(std::vector<Output> outputs);
  explicit CompiledLoss(std::initializer_list<Output> outputs)
      : CompiledLoss(std::vector(outputs)) {}
  /// The same loss, or by default none, for every output.
  explicit CompiledLoss(Loss loss) : CompiledLoss({Output{.loss = std::move(loss)}}) {}
  CompiledLoss() : CompiledLoss(Loss()) {}

  /// The total, a differentiable scalar in the terms' common dtype; 0 if there are no terms. The
  /// means count the call by its batch size: the first axis of the first output.
  Tensor operator()(const PerOutput& y_true, const PerOutput& y_pred,
                    const OutputExtras& extras = {}) const;
  /// The same from one batch for each output, in order.
  Tensor evaluate(std::span<const losses::Batch> batches,
                  std::span<const Tensor> regularization = {}) const;

  /// Nothing before the first call. Then a Mean named "loss" and, if there are several outputs, a
  /// "<name>_loss" for each that has a loss, without its weight.
  const Metrics& metrics() const;
  void reset_state() const;

  /// `roll_back` undoes all calls since `mark`, so that a step that fails later leaves no trace.
  void mark() const;
  void roll_back() const;

  /// Makes this one of several replicas that each see a part, perhaps empty, of every batch. A call
  /// then gives this replica's share: summed over the replicas, the shares and their gradients are
  /// those of the whole batch, and so are the merged means. Regularization is scaled by the
  /// replica's part of the batch, which counts a penalty on the weights once and averages one on
  /// activations.
  void distribute(losses::ReplicaSum replica_sum) const;

 private:
  struct Body;
  std::shared_ptr<Body> body_;
};

}  // namespace reel
