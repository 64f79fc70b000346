#include <reel/internal/crossentropy.hpp>
#include <reel/internal/option_ranges.hpp>
#include <reel/internal/targets.hpp>
#include <reel/internal/weighting.hpp>
#include <reel/losses.hpp>
#include <reel/ops.hpp>

namespace reel::losses {

namespace {

template <class AnyOptions>
void validate(const AnyOptions& /*options*/) {}

void validate(const HuberOptions& options) { require_positive("delta", options.delta); }
void validate(const CrossentropyOptions& options) {
  require_fraction("label_smoothing", options.label_smoothing);
}
void validate(const BinaryFocalCrossentropyOptions& options) {
  require_fraction("alpha", options.alpha);
  require_not_negative("gamma", options.gamma);
  require_fraction("label_smoothing", options.label_smoothing);
}
void validate(const CategoricalFocalCrossentropyOptions& options) {
  if (options.alpha.values.empty()) fail<ValueError>("alpha needs at least one value");
  for (const double alpha : options.alpha.values) require_not_negative("alpha", alpha);
  require_not_negative("gamma", options.gamma);
  require_fraction("label_smoothing", options.label_smoothing);
}
void validate(const CategoricalGeneralizedCrossEntropyOptions& options) {
  require_open_fraction("q", options.q);
}
void validate(const TverskyOptions& options) {
  require_not_negative("alpha", options.alpha);
  require_not_negative("beta", options.beta);
}
void validate(const CircleOptions& options) {
  require_positive("gamma", options.gamma);
  require_finite("margin", options.margin);
}

/// The definition of a built-in loss. `compute(batch, options)` gives an Unreduced or, if the
/// batch's own mask applies, just its values.
template <class AnyOptions, class Compute>
Loss::Definition define(const char* class_name, const char* default_name, const AnyOptions& options,
                        Compute compute) {
  with_context(class_name, [&] {
    require_possible_axis(options);
    validate(options);
  });
  Loss::Definition definition{
      .class_name = class_name,
      .config = to_config(options),
      .options = {options.reduction, options.name.empty() ? default_name : options.name,
                  options.dtype},
      .compute = [options, compute](const Batch& batch) -> Unreduced {
        if constexpr (std::is_same_v<decltype(compute(batch, options)), Tensor>) {
          return {compute(batch, options), batch.mask};
        } else {
          return compute(batch, options);
        }
      }};
  if constexpr (requires { options.axis; }) definition.reduced_axes = options.axis;
  return definition;
}

/// The same for a function with no options of its own.
template <class AnyOptions>
Loss::Definition plain(const char* class_name, const char* default_name, const AnyOptions& options,
                       Tensor (*function)(const Tensor&, const Tensor&)) {
  return define(class_name, default_name, options,
                [function](const Batch& batch, const AnyOptions&) {
                  return function(batch.y_true, batch.y_pred);
                });
}

}  // namespace

MeanSquaredError::MeanSquaredError(const Options& options)
    : Loss(plain("MeanSquaredError", "mean_squared_error", options, mean_squared_error)) {}

MeanAbsoluteError::MeanAbsoluteError(const Options& options)
    : Loss(plain("MeanAbsoluteError", "mean_absolute_error", options, mean_absolute_error)) {}

MeanAbsolutePercentageError::MeanAbsolutePercentageError(const Options& options)
    : Loss(plain("MeanAbsolutePercentageError", "mean_absolute_percentage_error", options,
                 mean_absolute_percentage_error)) {}

MeanSquaredLogarithmicError::MeanSquaredLogarithmicError(const Options& options)
    : Loss(plain("MeanSquaredLogarithmicError", "mean_squared_logarithmic_error", options,
                 mean_squared_logarithmic_error)) {}

LogCosh::LogCosh(const Options& options) : Loss(plain("LogCosh", "log_cosh", options, log_cosh)) {}

Hinge::Hinge(const Options& options) : Loss(plain("Hinge", "hinge", options, hinge)) {}

SquaredHinge::SquaredHinge(const Options& options)
    : Loss(plain("SquaredHinge", "squared_hinge", options, squared_hinge)) {}

CategoricalHinge::CategoricalHinge(const Options& options)
    : Loss(plain("CategoricalHinge", "categorical_hinge", options, categorical_hinge)) {}

KLDivergence::KLDivergence(const Options& options)
    : Loss(plain("KLDivergence", "kl_divergence", options, kl_divergence)) {}

Poisson::Poisson(const Options& options) : Loss(plain("Poisson", "poisson", options, poisson)) {}

MeanPairwiseSquaredError::MeanPairwiseSquaredError(const SummedOptions& options)
    : Loss(plain("MeanPairwiseSquaredError", "mean_pairwise_squared_error", options,
                 mean_pairwise_squared_error)) {}

L2Loss::L2Loss(const SummedOptions& options) : Loss(plain("L2Loss", "l2_loss", options, l2)) {}

Tensor L2Loss::operator()(const Tensor& x) const { return (*this)(zeros_like(x), x); }

Huber::Huber(const HuberOptions& options)
    : Loss(define("Huber", "huber_loss", options, [](const Batch& batch, const auto& o) {
        return huber(batch.y_true, batch.y_pred, o.delta);
      })) {}

CosineSimilarity::CosineSimilarity(const CosineSimilarityOptions& options)
    : Loss(define("CosineSimilarity", "cosine_similarity", options,
                  [](const Batch& batch, const auto& o) {
                    return cosine_similarity(batch.y_true, batch.y_pred, o.axis);
                  })) {}

LogPoisson::LogPoisson(const LogPoissonOptions& options)
    : Loss(define("LogPoisson", "log_poisson", options, [](const Batch& batch, const auto& o) {
        return log_poisson(batch.y_true, batch.y_pred, o.compute_full_loss);
      })) {}

BinaryCrossentropy::BinaryCrossentropy(const CrossentropyOptions& options)
    : Loss(define("BinaryCrossentropy", "binary_crossentropy", options,
                  [](const Batch& batch, const auto& o) {
                    const Scores scores = sigmoid_scores(batch, o.from_logits);
                    return binary_crossentropy(batch.y_true, scores.values, scores.are_logits,
                                               o.label_smoothing, o.axis);
                  })) {}

BinaryFocalCrossentropy::BinaryFocalCrossentropy(const BinaryFocalCrossentropyOptions& options)
    : Loss(define("BinaryFocalCrossentropy", "binary_focal_crossentropy", options,
                  [](const Batch& batch, const auto& o) {
                    const Scores scores = sigmoid_scores(batch, o.from_logits);
                    return binary_focal_crossentropy(batch.y_true, scores.values,
                                                     o.apply_class_balancing, o.alpha, o.gamma,
                                                     scores.are_logits, o.label_smoothing, o.axis);
                  })) {}

CategoricalCrossentropy::CategoricalCrossentropy(const CrossentropyOptions& options)
    : Loss(define("CategoricalCrossentropy", "categorical_crossentropy", options,
                  [](const Batch& batch, const auto& o) {
                    const Scores scores = softmax_scores(batch, o.from_logits, o.axis);
                    return categorical_crossentropy(batch.y_true, scores.values, scores.are_logits,
                                                    o.label_smoothing, o.axis);
                  })) {}

CategoricalFocalCrossentropy::CategoricalFocalCrossentropy(
    const CategoricalFocalCrossentropyOptions& options)
    : Loss(define("CategoricalFocalCrossentropy", "categorical_focal_crossentropy", options,
                  [](const Batch& batch, const auto& o) {
                    const Scores scores = softmax_scores(batch, o.from_logits, o.axis);
                    return categorical_focal_crossentropy(batch.y_true, scores.values, o.alpha,
                                                          o.gamma, scores.are_logits,
                                                          o.label_smoothing, o.axis);
                  })) {}

SparseCategoricalCrossentropy::SparseCategoricalCrossentropy(
    const SparseCategoricalCrossentropyOptions& options)
    : Loss(define("SparseCategoricalCrossentropy", "sparse_categorical_crossentropy", options,
                  [](const Batch& batch, const auto& o) {
                    const Scores scores = softmax_scores(batch, o.from_logits, o.axis);
                    Unreduced losses =
                        sparse_crossentropy(batch.y_true, scores, o.ignore_class, o.axis);
                    losses.mask = both_masks(batch.mask, losses.mask, losses.values.shape());
                    return losses;
                  })) {}

CategoricalGeneralizedCrossEntropy::CategoricalGeneralizedCrossEntropy(
    const CategoricalGeneralizedCrossEntropyOptions& options)
    : Loss(define("CategoricalGeneralizedCrossEntropy", "categorical_generalized_cross_entropy",
                  options, [](const Batch& batch, const auto& o) {
                    return categorical_generalized_cross_entropy(batch.y_true, batch.y_pred, o.q);
                  })) {}

Dice::Dice(const DiceOptions& options)
    : Loss(define("Dice", "dice", options, [](const Batch& batch, const auto& o) {
        return dice(batch.y_true, batch.y_pred, o.axis);
      })) {}

Tversky::Tversky(const TverskyOptions& options)
    : Loss(define("Tversky", "tversky", options, [](const Batch& batch, const auto& o) {
        return tversky(batch.y_true, batch.y_pred, o.alpha, o.beta, o.axis);
      })) {}

Circle::Circle(const CircleOptions& options)
    : Loss(define("Circle", "circle", options, [](const Batch& batch, const auto& o) {
        const Tensor values =
            circle(batch.y_true, batch.y_pred, {}, {}, o.remove_diagonal, o.gamma, o.margin);
        return Unreduced{values, both_masks(batch.mask, values != 0, values.shape())};
      })) {}

CTC::CTC(const Options& options)
    : Loss(define("CTC", "ctc", options, [](const Batch& batch, const auto& /*o*/) {
        const Tensor values = ctc(batch.y_true, batch.y_pred, batch.mask);
        // A sequence counts unless all its steps are masked.
        const bool masks_steps = batch.mask.defined() && batch.mask.rank() > 1;
        return Unreduced{values, masks_steps ? any(batch.mask, 1) : batch.mask};
      })) {}

}  // namespace reel::losses
