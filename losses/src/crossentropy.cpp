// The losses that compare probabilities.
#include <reel/internal/crossentropy.hpp>
#include <reel/internal/option_ranges.hpp>
#include <reel/internal/pointwise.hpp>
#include <reel/internal/weighting.hpp>
#include <reel/losses/functions.hpp>
#include <reel/ops.hpp>

namespace reel::losses {

namespace {

template <class Formula>
Tensor binary_loss(const Formula& formula, const Tensor& y_true, const Tensor& y_pred,
                   double label_smoothing, int axis) {
  require_fraction("label_smoothing", label_smoothing);
  Pair pair = paired(y_true, y_pred);
  require_binary_labels(pair.y_true);
  return mean_of(formulas::Smoothed<Formula>{{}, formula, label_smoothing}, std::move(pair), axis);
}

Pair smoothed_pair(const Tensor& y_true, const Tensor& y_pred, double label_smoothing, int axis) {
  require_fraction("label_smoothing", label_smoothing);
  require_defined(y_true, y_pred);
  if (y_true.rank() < y_pred.rank() && y_pred.shape(axis) > 1 &&
      y_true.shape() == y_pred.shape().without(axis)) {
    fail<ShapeError>("y_true is {} and y_pred is {}; class numbers need one_hot, or a sparse loss",
                     y_true.shape(), y_pred.shape());
  }
  Pair pair = paired(y_true, y_pred);
  const auto classes = static_cast<double>(pair.y_pred.shape(axis));
  if (label_smoothing > 0)
    pair.y_true = pair.y_true * (1 - label_smoothing) + label_smoothing / classes;
  return pair;
}

Tensor normalized(const Tensor& scores, int axis) { return scores / sum(scores, axis, true); }

Tensor clipped_log(const Tensor& probabilities) {
  return log(clip(probabilities, formulas::epsilon, 1 - formulas::epsilon));
}

/// The score of each sample's own class.
Tensor scores_of(const Tensor& labels, const Tensor& scores, int axis) {
  const Tensor ids = class_ids(labels, scores.shape(axis));
  return squeeze(take_along_axis(scores, expand_dims(ids, axis), axis), axis);
}

}  // namespace

Scores sigmoid_scores(const Batch& batch, bool from_logits) {
  const Logits& logits = batch.logits;
  if (!from_logits && logits.values.defined() && logits.activation.is<"sigmoid">()) {
    return {logits.values, true};
  }
  return {batch.y_pred, from_logits};
}

Scores softmax_scores(const Batch& batch, bool from_logits, int axis) {
  const Logits& logits = batch.logits;
  const int rank = batch.y_pred.rank();
  if (!from_logits && logits.values.defined() && logits.activation.is<"softmax">() &&
      normalize_axis(logits.axis, rank) == normalize_axis(axis, rank)) {
    return {logits.values, true};
  }
  return {batch.y_pred, from_logits};
}

LabelKind label_kind(const Batch& batch) {
  require_defined(batch.y_true, batch.y_pred);
  const Shape& labels = batch.y_true.shape();
  const Shape& scores = batch.y_pred.shape();
  const bool is_one_sample = labels.empty() && scores.rank() == 1;
  if (!is_one_sample && (scores.rank() <= 1 || scores[-1] == 1)) return LabelKind::binary;
  const bool is_sparse =
      labels.rank() < scores.rank() || (labels.rank() == scores.rank() && labels[-1] == 1);
  return is_sparse ? LabelKind::sparse : LabelKind::categorical;
}

Tensor kl_divergence(const Tensor& y_true, const Tensor& y_pred) {
  return with_context("kl_divergence",
                      [&] { return sum_of(formulas::KLDivergence(), paired(y_true, y_pred)); });
}

Tensor binary_crossentropy(const Tensor& y_true, const Tensor& y_pred, bool from_logits,
                           double label_smoothing, int axis) {
  return with_context("binary_crossentropy", [&] {
    if (from_logits) return binary_loss(formulas::OnLogit(), y_true, y_pred, label_smoothing, axis);
    return binary_loss(formulas::OnProbability(), y_true, y_pred, label_smoothing, axis);
  });
}

Tensor binary_focal_crossentropy(const Tensor& y_true, const Tensor& y_pred,
                                 bool apply_class_balancing, double alpha, double gamma,
                                 bool from_logits, double label_smoothing, int axis) {
  return with_context("binary_focal_crossentropy", [&] {
    require_fraction("alpha", alpha);
    require_not_negative("gamma", gamma);
    const auto focal = [&]<class Entropy>(Entropy /*entropy*/) {
      const formulas::Focal<Entropy> formula{
          {}, gamma, apply_class_balancing ? alpha : 1, apply_class_balancing ? 1 - alpha : 1};
      return binary_loss(formula, y_true, y_pred, label_smoothing, axis);
    };
    return from_logits ? focal(formulas::OnLogit()) : focal(formulas::OnProbability());
  });
}

Tensor categorical_crossentropy(const Tensor& y_true, const Tensor& y_pred, bool from_logits,
                                double label_smoothing, int axis) {
  return with_context("categorical_crossentropy", [&] {
    const auto [t, p] = smoothed_pair(y_true, y_pred, label_smoothing, axis);
    if (from_logits) return softmax_cross_entropy_with_logits(t, p, axis);
    return sum_of(formulas::Surprise(), {t, normalized(p, axis)}, axis);
  });
}

Tensor categorical_focal_crossentropy(const Tensor& y_true, const Tensor& y_pred,
                                      const OneOrMany& alpha, double gamma, bool from_logits,
                                      double label_smoothing, int axis) {
  return with_context("categorical_focal_crossentropy", [&] {
    for (const double each : alpha.values) require_not_negative("alpha", each);
    require_not_negative("gamma", gamma);
    auto [t, p] = smoothed_pair(y_true, y_pred, label_smoothing, axis);
    const bool is_shared = alpha.values.size() == 1;
    if (!is_shared) {
      if (std::ssize(alpha.values) != p.shape(axis)) {
        fail<ShapeError>("alpha has {} values, but y_pred of {} has {} classes",
                         alpha.values.size(), p.shape(), p.shape(axis));
      }
      const Shape along_axis = Dims::filled(p.rank(), 1).with(axis, p.shape(axis));
      t = t * cast(tensor(alpha.values, along_axis), p.dtype());
    }
    const Tensor logs = from_logits ? log_softmax(p, axis) : clipped_log(normalized(p, axis));
    return sum_of(formulas::FocalSurprise{{}, gamma}, {t, logs}, axis,
                  is_shared ? alpha.values[0] : 1);
  });
}

Unreduced sparse_crossentropy(const Tensor& y_true, const Scores& scores,
                              std::optional<int64_t> ignore_class, int axis) {
  const auto loss_of = [&](const Tensor& labels, const Tensor& x) {
    if (scores.are_logits) return sparse_softmax_cross_entropy_with_logits(labels, x, axis);
    return -clipped_log(scores_of(labels, x, axis) / sum(x, axis));
  };
  const Tensor labels = sparse_labels(y_true, scores.values.shape(), axis);
  if (!ignore_class) return {loss_of(labels, scores.values)};
  const CountedLabels counted = without_ignored(labels, ignore_class);
  return {loss_of(counted.labels, guarded(scores.values, {}, counted.mask, axis)), counted.mask};
}

Tensor sparse_categorical_crossentropy(const Tensor& y_true, const Tensor& y_pred, bool from_logits,
                                       std::optional<int64_t> ignore_class, int axis) {
  return with_context("sparse_categorical_crossentropy", [&] {
    require_defined(y_true, y_pred);
    const auto [values, mask] =
        sparse_crossentropy(y_true, {computable(y_pred), from_logits}, ignore_class, axis);
    return mask.defined() ? where(mask, values, 0) : values;
  });
}

Tensor categorical_generalized_cross_entropy(const Tensor& y_true, const Tensor& y_pred, double q) {
  return with_context("categorical_generalized_cross_entropy", [&] {
    require_open_fraction("q", q);
    require_defined(y_true, y_pred);
    const Tensor labels = sparse_labels(y_true, y_pred.shape(), -1);
    return (1 - power(scores_of(labels, computable(y_pred), -1), q)) / q;
  });
}

}  // namespace reel::losses
