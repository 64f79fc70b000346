// The counts and ratios at given thresholds, and the best of one ratio at a level of another.
#include <algorithm>
#include <reel/internal/element.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/metrics/confusion.hpp>
#include <reel/ops/slicing.hpp>
#include <reel/ops/sorting.hpp>

#include "histogram.hpp"

namespace reel::metrics {

namespace {

constexpr double lowest = -std::numeric_limits<double>::infinity();

using Quantity = std::function<double(const Confusion&)>;

/// `scores`, with all but the `k` highest along the last axis below every threshold.
Tensor only_highest(const Tensor& scores, int64_t k) {
  const int64_t classes = scores.shape(-1);
  if (k > classes)
    fail<ShapeError>("top_k is {}, but y_pred of {} has {} classes", k, scores.shape(), classes);
  const Tensor places = packed(top_k(scores, k)[1], DType::int64);
  Tensor kept = full_like(scores, lowest);
  with_float_type(scores.dtype(), [&]<class T>() {
    const auto* place = places.data<int64_t>();
    for (int64_t start = 0; start < scores.size(); start += classes) {
      for (int64_t i = 0; i < k; ++i, ++place) {
        output_data<T>(kept)[start + *place] = scores.data<T>()[start + *place];
      }
    }
  });
  return kept;
}

/// Which of a batch's scores count, and what they may be.
struct Selection {
  std::optional<int64_t> top_k{};
  std::optional<int64_t> class_id{};
  bool takes_logits = false;

  Elements operator()(const Batch& batch) const {
    Elements elements(batch);
    if (!takes_logits) elements.require_probabilities("apply a sigmoid to logits first");
    if (top_k) elements.y_pred = only_highest(elements.y_pred, *top_k);
    if (!class_id) return elements;
    const Shape shape = elements.y_pred.shape();
    if (shape.rank() < 2 || *class_id >= shape[-1]) {
      fail<ShapeError>("class_id is {}, but y_pred of {} has no such column", *class_id, shape);
    }
    for (Tensor* x : {&elements.y_true, &elements.y_pred, &elements.weights}) {
      if (x->defined()) *x = packed((*x)(ellipsis, *class_id));
    }
    return elements;
  }
};

Metric::Definition counting(const std::vector<double>& thresholds, const Selection& selection,
                            Direction direction,
                            std::function<Tensor(const std::vector<Confusion>&)> result) {
  require_at_least("top_k", selection.top_k, 1);
  require_at_least("class_id", selection.class_id, 0);
  const Histogram histogram(thresholds);
  return {.direction = direction,
          .state_size = histogram.size(),
          .measure = [=](const Batch& batch,
                         Totals totals) { histogram.count(selection(batch), totals); },
          .result = [histogram, result = std::move(result)](
                        State state) { return result(histogram.outcomes(state)); }};
}

Metric::Definition at_thresholds(std::vector<double> thresholds, Selection selection,
                                 Direction direction, const Quantity& quantity) {
  require_thresholds(thresholds);
  selection.takes_logits = selection.top_k || std::ranges::contains(thresholds, 0);
  if (thresholds.empty()) thresholds = {selection.top_k ? lowest : 0.5};
  return counting(thresholds, selection, direction, [quantity](const std::vector<Confusion>& all) {
    std::vector<double> values(all.size());
    std::ranges::transform(all, values.begin(), quantity);
    return values.size() == 1 ? scalar(values[0]) : tensor(values);
  });
}

Metric::Definition count(const char* class_name, const char* default_name,
                         const CountOptions& options, Direction direction,
                         const Quantity& quantity) {
  return define(class_name, default_name, options,
                [&] { return at_thresholds(options.thresholds.values, {}, direction, quantity); });
}

Metric::Definition rate(const char* class_name, const char* default_name,
                        const RatioOptions& options, const Quantity& quantity) {
  return define(class_name, default_name, options, [&] {
    return at_thresholds(options.thresholds.values, {options.top_k, options.class_id},
                         Direction::up, quantity);
  });
}

/// A quantity, and the option that says how high it must be.
struct Requirement {
  std::string_view option;
  std::optional<double> level;
  Quantity quantity;
};

template <class AnyOptions>
Metric::Definition best_at(const char* class_name, const char* default_name,
                           const AnyOptions& options, const Quantity& wanted,
                           const Requirement& required) {
  return define(class_name, default_name, options, [&] {
    if (!required.level) fail<ValueError>("{} is required", required.option);
    const double level = *required.level;
    require_fraction(required.option, level);
    require_between("num_thresholds", options.num_thresholds, 1, max_thresholds);
    const auto best_of = [wanted, level,
                          quantity = required.quantity](const std::vector<Confusion>& all) {
      double best = 0;
      for (const Confusion& outcomes : all) {
        // Written so that NaN is taken.
        if (!(quantity(outcomes) < level) && !(wanted(outcomes) <= best)) best = wanted(outcomes);
      }
      return scalar(best);
    };
    return counting(evenly_spaced(options.num_thresholds), {.class_id = options.class_id},
                    Direction::up, best_of);
  });
}

}  // namespace

TruePositives::TruePositives(const CountOptions& options)
    : Metric(count("TruePositives", "true_positives", options, Direction::up,
                   &Confusion::true_positives)) {}

TrueNegatives::TrueNegatives(const CountOptions& options)
    : Metric(count("TrueNegatives", "true_negatives", options, Direction::up,
                   &Confusion::true_negatives)) {}

FalsePositives::FalsePositives(const CountOptions& options)
    : Metric(count("FalsePositives", "false_positives", options, Direction::down,
                   &Confusion::false_positives)) {}

FalseNegatives::FalseNegatives(const CountOptions& options)
    : Metric(count("FalseNegatives", "false_negatives", options, Direction::down,
                   &Confusion::false_negatives)) {}

Precision::Precision(const RatioOptions& options)
    : Metric(rate("Precision", "precision", options, &Confusion::precision)) {}

Recall::Recall(const RatioOptions& options)
    : Metric(rate("Recall", "recall", options, &Confusion::recall)) {}

PrecisionAtRecall::PrecisionAtRecall(const PrecisionAtRecallOptions& options)
    : Metric(best_at("PrecisionAtRecall", "precision_at_recall", options, &Confusion::precision,
                     {"recall", options.recall, &Confusion::recall})) {}

RecallAtPrecision::RecallAtPrecision(const RecallAtPrecisionOptions& options)
    : Metric(best_at("RecallAtPrecision", "recall_at_precision", options, &Confusion::recall,
                     {"precision", options.precision, &Confusion::precision})) {}

SensitivityAtSpecificity::SensitivityAtSpecificity(const SensitivityAtSpecificityOptions& options)
    : Metric(best_at("SensitivityAtSpecificity", "sensitivity_at_specificity", options,
                     &Confusion::recall,
                     {"specificity", options.specificity, &Confusion::specificity})) {}

SpecificityAtSensitivity::SpecificityAtSensitivity(const SpecificityAtSensitivityOptions& options)
    : Metric(best_at("SpecificityAtSensitivity", "specificity_at_sensitivity", options,
                     &Confusion::specificity,
                     {"sensitivity", options.sensitivity, &Confusion::recall})) {}

}  // namespace reel::metrics
