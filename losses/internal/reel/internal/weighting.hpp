// Weighting, masking and reduction, for all losses and metrics.
#pragma once

#include <reel/losses/loss.hpp>

namespace reel::losses {

/// `x` with axes of size 1 after its own, so that it broadcasts against `shape` from the batch
/// axis. Throws ShapeError, naming it as `what`, if it does not fit.
Tensor lined_up(const Tensor& x, const Shape& shape, std::string_view what);

/// The mask that is true where both are, for values of `shape`. Either may be undefined.
Tensor both_masks(const Tensor& first, const Tensor& second, const Shape& shape);

/// Sample weights and a mask, spread over some values.
struct Weights {
  /// Contiguous, with the values' shape, and 0 where masked. Undefined if all are 1.
  Tensor values;
  /// How many of the values are not masked.
  double counted;

  /// The sum of the weights.
  double total() const;
};
Weights weights_for(const Spec& values, const Tensor& sample_weight, const Tensor& mask);

/// Σ weight · value in float64, to which a weight of 0 adds exactly 0. `weights` is undefined or
/// has the shape and dtype of `values`.
double total_of(const Tensor& values, const Tensor& weights = {});
/// `scale` times that, as a differentiable scalar; exactly 0 for a scale of 0.
Tensor scaled_sum(const Tensor& values, double scale, const Tensor& weights = {});

/// What a loss gives for `batch`, from the losses of its samples.
Tensor reduce(const Unreduced& losses, const Batch& batch, Reduction reduction,
              const ReplicaSum& replica_sum);

/// `y_pred` again, with a guard on its gradient: a sample that is masked or has no weight gets 0
/// there, rather than the NaN of 0 · ∞. A loss takes `reduced_axes` away from `y_pred`.
Tensor guarded(const Tensor& y_pred, const Tensor& sample_weight, const Tensor& mask,
               const Axes& reduced_axes = -1);
/// The same for all that a loss may read of `batch`.
void guard(Batch& batch, const Tensor& sample_weight, const Axes& reduced_axes = -1);

/// The size of the batch axis; 1 for a scalar.
inline int64_t batch_size(const Tensor& x) { return x.rank() == 0 ? 1 : x.shape()[0]; }

}  // namespace reel::losses
