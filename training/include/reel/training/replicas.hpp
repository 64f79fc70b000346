#pragma once

#include <memory>
#include <reel/layers/layer.hpp>
#include <reel/metrics/compiled_loss.hpp>
#include <reel/optimizers/optimizer.hpp>
#include <reel/training/batch.hpp>
#include <reel/training/strategy.hpp>

namespace reel {

/// The processes that train one model together: a cheap handle to a Strategy, with the parts that
/// `fit` makes a data-parallel step from, for a loop of your own.
///
/// All ranks make the same calls in the same order, apart from `rank`, `size`, `is_chief` and
/// `share_of`, which exchange nothing.
class Replicas {
 public:
  /// This process alone, so that one loop serves with and without MPI.
  Replicas() = default;
  explicit Replicas(std::shared_ptr<Strategy> strategy);
  /// For `CompileOptions::strategy`. Null for a process alone.
  operator std::shared_ptr<Strategy>() const { return strategy_; }

  int rank() const { return strategy_ ? strategy_->rank() : 0; }
  int size() const { return strategy_ ? strategy_->size() : 1; }
  /// Whether this is rank 0, which prints and writes.
  bool is_chief() const { return rank() == 0; }

  /// Starts the replicas of a built model: all get rank 0's weights, and each its own dropout.
  void synchronize(const Layer& model) const;
  /// Gives all ranks the values of rank 0.
  void broadcast(const Variables& variables) const;
  /// The same for the state of an optimizer, which is built on all ranks or on none.
  void broadcast(const Optimizer& optimizer) const;

  /// This rank's part of a batch that all ranks hold. It may be empty, but never on rank 0.
  Batch share_of(const Batch& batch) const;
  /// Makes `loss` give this rank's share of the whole batch's loss.
  void distribute(const CompiledLoss& loss) const;
  /// The gradients of `loss`, summed over the ranks; zeros for weights that it does not depend on.
  /// Throws ValueError if it depends on none.
  Tensors gradient(GradientTape& tape, const Tensor& loss, const Variables& weights) const;
  /// A new metric that has seen what `metric` has seen on all the ranks.
  Metric merged(const Metric& metric) const;
  /// For the ContextOptions of a model with synchronized batch normalization. It lasts as long as
  /// this handle or a copy of it.
  const SumAcrossReplicas* sum_across_replicas() const { return differentiable_sum_.get(); }

  /// The sum over the ranks, with the same bits on all of them.
  double sum(double part) const;
  /// Whether `condition` holds on any rank.
  bool any(bool condition) const { return sum(condition ? 1 : 0) > 0; }
  /// Returns once all ranks have called it.
  void barrier() const { sum(0); }

 private:
  std::shared_ptr<Strategy> strategy_;
  std::shared_ptr<const SumAcrossReplicas> differentiable_sum_;
};

}  // namespace reel
