#pragma once

#include <reel/metrics/compiled_loss.hpp>
#include <reel/metrics/compiled_metrics.hpp>
#include <reel/training/compile.hpp>
#include <reel/training/replicas.hpp>

#include "matching.hpp"
#include "thread_choice.hpp"
#include "tracked_metrics.hpp"

namespace reel::detail {

enum class Phase { train, test };

/// A compiled model: it runs single steps, each of which happens in full or not at all.
class Trainer {
 public:
  Trainer(const InputOrder& inputs, CompileOptions options);
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  const Layer& model() const { return inputs_.model(); }
  const CompileOptions& options() const { return options_; }
  Strategy* strategy() const { return options_.strategy.get(); }
  const Replicas& replicas() const { return replicas_; }
  bool is_chief() const { return replicas_.is_chief(); }
  const TrackedMetrics& metrics() const { return tracked_; }
  /// The running logs, over all ranks.
  Logs logs() const {
    return strategy() != nullptr ? tracked_.merged_logs(*strategy()) : tracked_.logs();
  }
  /// Whether the outputs have been seen, and so `metrics` is complete.
  bool is_bound() const { return heads_.has_value(); }
  bool has_own_step(Phase phase) const { return static_cast<bool>(own_step(phase)); }

  /// Runs one step on this rank's `batch`, and adds it to the metrics, after resetting them if
  /// `alone`.
  void run(Phase phase, const Batch& batch, bool alone = false);
  /// Computes the loss of `batch` and keeps nothing of it. That builds the weights, names the
  /// metrics and finds what is wrong with the batch.
  void rehearse(Phase phase, const Batch& batch);
  /// Carries on from what `TrackedMetrics::save_state` wrote. Metrics that a step of the user's own
  /// has yet to name get their part when it does.
  void resume_metrics(std::vector<double> state);
  /// Under a Strategy, gives all ranks the weights and the optimizer state of rank 0.
  void synchronize();
  /// Has the next step do that again.
  void mark_unsynchronized() { synchronized_ = false; }

  // What a Step offers.
  TensorPack forward(const TensorGroup& x) const { return inputs_.call(x); }
  Tensor compute_loss(const CallContext& context, const Batch& batch, const TensorPack& y_pred);
  void apply_gradients(GradientTape& tape, const Tensor& loss);

 private:
  /// The compile options, matched to the outputs.
  struct Heads {
    std::vector<std::string> names;
    CompiledLoss loss;
    CompiledMetrics metrics;
    bool has_loss;
    bool has_metrics;
  };

  const StepFunction& own_step(Phase phase) const {
    return phase == Phase::train ? options_.train_step : options_.test_step;
  }
  ContextOptions context_options(Phase phase) const;
  Heads make_heads(size_t outputs) const;
  Tensor score(const Heads& heads, const CallContext& context, const Batch& batch,
               const TensorPack& y_pred);
  void unbind();
  void refresh_weights();

  const InputOrder& inputs_;
  CompileOptions options_;
  Replicas replicas_;
  std::optional<Heads> heads_;
  TrackedMetrics tracked_;
  std::vector<double> metrics_before_step_;
  std::vector<double> metrics_to_resume_;
  bool synchronized_ = false;
  ThreadChoice thread_choice_;

  // Kept for as long as Layer::revision stays the same.
  std::optional<uint64_t> revision_;
  Variables trainable_;
  Variables statistics_;
  bool has_penalties_ = false;
};

}  // namespace reel::detail
