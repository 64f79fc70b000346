// The losses that measure how far two soft sets overlap.
#include <reel/internal/option_ranges.hpp>
#include <reel/internal/pointwise.hpp>
#include <reel/losses/functions.hpp>

namespace reel::losses {

namespace {

/// 1 - TP / (TP + alpha · FP + beta · FN + epsilon).
Tensor overlap_loss(const Pair& pair, double alpha, double beta, double epsilon, const Axes& axis) {
  const Tensor shared = sum_of(formulas::Product(), pair, axis);
  const Tensor errors = alpha * (sum(pair.y_pred, axis) - shared) +
                        beta * (sum(pair.y_true, axis) - shared) + epsilon;
  return errors / (shared + errors);
}

}  // namespace

Tensor dice(const Tensor& y_true, const Tensor& y_pred, const Axes& axis) {
  return with_context("dice", [&] {
    return overlap_loss(paired(y_true, y_pred), 0.5, 0.5, formulas::epsilon / 2, axis);
  });
}

Tensor tversky(const Tensor& y_true, const Tensor& y_pred, double alpha, double beta,
               const Axes& axis) {
  return with_context("tversky", [&] {
    require_not_negative("alpha", alpha);
    require_not_negative("beta", beta);
    return overlap_loss(paired(y_true, y_pred), alpha, beta, formulas::epsilon, axis);
  });
}

}  // namespace reel::losses
