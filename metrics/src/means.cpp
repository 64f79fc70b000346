// Sum, Mean, and the running means of losses and correlations.
#include <array>
#include <cmath>
#include <reel/internal/weighting.hpp>
#include <reel/losses/modules.hpp>
#include <reel/metrics/means.hpp>

#include "elementwise.hpp"

namespace reel::metrics {

namespace {

/// Σ weight · value, and Σ weight.
std::array<double, 2> weighted_sums(const Tensor& values, const Tensor& sample_weight,
                                    const Tensor& mask) {
  if (!sample_weight.defined() && !mask.defined()) {
    return {losses::total_of(values), static_cast<double>(values.size())};
  }
  DType dtype = exact_dtype(values);
  if (sample_weight.defined()) dtype = promote(dtype, exact_dtype(sample_weight));
  const losses::Weights weights = losses::weights_for({values.shape(), dtype}, sample_weight, mask);
  return {losses::total_of(cast(values, dtype), weights.values), weights.total()};
}

Metric::Definition mean_of_loss(const Loss& loss, Direction direction = Direction::down) {
  return running_mean(direction, [loss](const Batch& batch, Totals totals) {
    const losses::Unreduced each = loss.unreduced(batch);
    measure_mean(each.values, batch.sample_weight, each.mask, totals);
  });
}

/// The running mean of the loss of class LossClass with these options.
template <class LossClass, class LossOptions = losses::Options, class AnyOptions>
Metric::Definition from_loss(const char* class_name, const char* default_name,
                             const AnyOptions& options, const LossOptions& loss_options = {}) {
  return define(class_name, default_name, options,
                [&] { return mean_of_loss(LossClass(loss_options)); });
}

Metric::Definition wrapping(const Loss& loss, const Options& options) {
  Metric::Definition definition = define("MeanMetricWrapper", loss.name().c_str(), options, [&] {
    const bool is_function = loss.config().at("class_name") == Config("LossFunctionWrapper");
    return mean_of_loss(loss, is_function ? Direction::unspecified : Direction::down);
  });
  definition.config.set("fn", loss.config());
  return definition;
}

/// The running mean of `similarity(pair, axis)`.
Metric::Definition along_axis(const char* class_name, const char* default_name,
                              const AxisOptions& options,
                              Tensor (*similarity)(const losses::Pair&, int)) {
  return define(class_name, default_name, options, [&] {
    return running_mean(
        Direction::up, [similarity, axis = options.axis](const Batch& batch, Totals totals) {
          const Tensor values = similarity(losses::paired(batch.y_true, batch.y_pred), axis);
          measure_mean(values, batch.sample_weight, batch.mask, totals);
        });
  });
}

/// The second moments of y_true and y_pred about their means, and the gap between those.
struct Spread {
  Tensor covariance;
  Tensor true_variance;
  Tensor pred_variance;
  Tensor gap;

  Spread(const losses::Pair& pair, int axis) {
    const Tensor true_mean = mean(pair.y_true, axis, true);
    const Tensor pred_mean = mean(pair.y_pred, axis, true);
    const Tensor t = pair.y_true - true_mean;
    const Tensor p = pair.y_pred - pred_mean;
    const auto moment = [&](const Tensor& a, const Tensor& b) {
      return losses::sum_of(losses::formulas::Product(), {a, b}, axis,
                            1.0 / static_cast<double>(t.shape(axis)));
    };
    covariance = moment(t, p);
    true_variance = moment(t, t);
    pred_variance = moment(p, p);
    gap = squeeze(true_mean - pred_mean, axis);
  }
};

Tensor pearson(const losses::Pair& pair, int axis) {
  const Spread spread(pair, axis);
  return spread.covariance / (sqrt(spread.true_variance) * sqrt(spread.pred_variance));
}

Tensor concordance(const losses::Pair& pair, int axis) {
  const Spread spread(pair, axis);
  return 2 * spread.covariance /
         (spread.true_variance + spread.pred_variance + square(spread.gap) +
          losses::formulas::epsilon);
}

Tensor cosine(const losses::Pair& pair, int axis) { return losses::cosine_of(pair, axis, 1); }

}  // namespace

void measure_mean(const Tensor& values, const Tensor& sample_weight, const Tensor& mask,
                  Totals totals, int64_t terms) {
  const auto [total, weight] = weighted_sums(values, sample_weight, mask);
  // As in Keras, a sample counts once, however many values it has.
  const auto per_sample = static_cast<double>(values.shape().product(1, values.rank()));
  if (per_sample == 0 || terms == 0) return;
  totals[0] = total / (per_sample * static_cast<double>(terms));
  totals[1] = weight / per_sample;
}

Metric::Definition running_mean(Direction direction,
                                std::function<void(const Batch&, Totals)> measure) {
  return {.direction = direction,
          .state_size = 2,
          .measure = std::move(measure),
          .result = [](State state) { return scalar(ratio(state[0], state[1])); }};
}

Sum::Sum(const Options& options)
    : Metric(define("Sum", "sum", options, [] {
        return Definition{.state_size = 1,
                          .takes_values = true,
                          .measure =
                              [](const Batch& batch, Totals totals) {
                                totals[0] =
                                    weighted_sums(batch.y_pred, batch.sample_weight, batch.mask)[0];
                              },
                          .result = [](State state) { return scalar(state[0]); }};
      })) {}

Mean::Mean(const Options& options)
    : Metric(define("Mean", "mean", options, [] {
        Definition definition =
            running_mean(Direction::unspecified, [](const Batch& batch, Totals totals) {
              measure_mean(batch.y_pred, batch.sample_weight, batch.mask, totals);
            });
        definition.takes_values = true;
        return definition;
      })) {}

void Mean::update_state(double value, double weight) const {
  if (weight != 0) merge_state(std::array{value * weight, weight});
}

MeanMetricWrapper::MeanMetricWrapper(const Loss& fn, const Options& options)
    : Metric(fn, options) {}

RootMeanSquaredError::RootMeanSquaredError(const Options& options)
    : Metric(define("RootMeanSquaredError", "root_mean_squared_error", options, [] {
        Definition definition =
            running_mean(Direction::down, [](const Batch& batch, Totals totals) {
              measure_elements(losses::formulas::SquaredError(),
                               losses::paired(batch.y_true, batch.y_pred), batch, totals);
            });
        definition.result = [](State state) {
          return scalar(std::sqrt(ratio(state[0], state[1])));
        };
        return definition;
      })) {}

MeanSquaredError::MeanSquaredError(const Options& options)
    : Metric(
          from_loss<losses::MeanSquaredError>("MeanSquaredError", "mean_squared_error", options)) {}

MeanAbsoluteError::MeanAbsoluteError(const Options& options)
    : Metric(from_loss<losses::MeanAbsoluteError>("MeanAbsoluteError", "mean_absolute_error",
                                                  options)) {}

MeanAbsolutePercentageError::MeanAbsolutePercentageError(const Options& options)
    : Metric(from_loss<losses::MeanAbsolutePercentageError>(
          "MeanAbsolutePercentageError", "mean_absolute_percentage_error", options)) {}

MeanSquaredLogarithmicError::MeanSquaredLogarithmicError(const Options& options)
    : Metric(from_loss<losses::MeanSquaredLogarithmicError>(
          "MeanSquaredLogarithmicError", "mean_squared_logarithmic_error", options)) {}

LogCoshError::LogCoshError(const Options& options)
    : Metric(from_loss<losses::LogCosh>("LogCoshError", "logcosh", options)) {}

Hinge::Hinge(const Options& options)
    : Metric(from_loss<losses::Hinge>("Hinge", "hinge", options)) {}

SquaredHinge::SquaredHinge(const Options& options)
    : Metric(from_loss<losses::SquaredHinge>("SquaredHinge", "squared_hinge", options)) {}

CategoricalHinge::CategoricalHinge(const Options& options)
    : Metric(
          from_loss<losses::CategoricalHinge>("CategoricalHinge", "categorical_hinge", options)) {}

KLDivergence::KLDivergence(const Options& options)
    : Metric(from_loss<losses::KLDivergence>("KLDivergence", "kl_divergence", options)) {}

Poisson::Poisson(const Options& options)
    : Metric(from_loss<losses::Poisson>("Poisson", "poisson", options)) {}

BinaryCrossentropy::BinaryCrossentropy(const BinaryCrossentropyOptions& options)
    : Metric(from_loss<losses::BinaryCrossentropy>(
          "BinaryCrossentropy", "binary_crossentropy", options,
          losses::CrossentropyOptions{options.from_logits, options.label_smoothing})) {}

CategoricalCrossentropy::CategoricalCrossentropy(const CategoricalCrossentropyOptions& options)
    : Metric(from_loss<losses::CategoricalCrossentropy>(
          "CategoricalCrossentropy", "categorical_crossentropy", options,
          losses::CrossentropyOptions{options.from_logits, options.label_smoothing,
                                      options.axis})) {}

SparseCategoricalCrossentropy::SparseCategoricalCrossentropy(
    const SparseCategoricalCrossentropyOptions& options)
    : Metric(from_loss<losses::SparseCategoricalCrossentropy>(
          "SparseCategoricalCrossentropy", "sparse_categorical_crossentropy", options,
          losses::SparseCategoricalCrossentropyOptions{.from_logits = options.from_logits,
                                                       .ignore_class = options.ignore_class,
                                                       .axis = options.axis})) {}

CosineSimilarity::CosineSimilarity(const AxisOptions& options)
    : Metric(along_axis("CosineSimilarity", "cosine_similarity", options, cosine)) {}

PearsonCorrelation::PearsonCorrelation(const AxisOptions& options)
    : Metric(along_axis("PearsonCorrelation", "pearson_correlation", options, pearson)) {}

ConcordanceCorrelation::ConcordanceCorrelation(const AxisOptions& options)
    : Metric(
          along_axis("ConcordanceCorrelation", "concordance_correlation", options, concordance)) {}

}  // namespace reel::metrics

namespace reel {

Metric::Metric(const Loss& loss, const metrics::Options& options)
    : Metric(metrics::wrapping(loss, options)) {}

}  // namespace reel
