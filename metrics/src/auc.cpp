#include <algorithm>
#include <cmath>
#include <reel/kernels/loss_functions.hpp>
#include <reel/metrics/confusion.hpp>
#include <reel/ops.hpp>

#include "histogram.hpp"

namespace reel::metrics {

namespace {

/// The most numbers that the state of a multi-label AUC may have: 1 GiB of them.
constexpr int64_t max_state_size = int64_t{1} << 27;

struct Point {
  double x;
  double y;
};

Point point_on_curve(const AUCOptions& options, const Confusion& c) {
  if (options.curve.is<"ROC">()) return {ratio(c.false_positives, c.negatives()), c.recall()};
  if (options.curve.is<"PR">()) return {c.recall(), c.precision()};
  if (c.true_positives == 0) return {0, 1};
  const double odds = ratio(c.positives(), c.negatives());
  return {std::max(1 - odds * c.false_negatives / c.true_positives, 0.0),
          1 - odds * c.false_positives / c.true_positives};
}

/// The area under precision against recall between two thresholds, if the true positives grow in
/// step with all positives there, as Davis and Goadrich (2006) interpolate it.
double interpolated_precision_area(const Confusion& low, const Confusion& high) {
  const double gained = low.true_positives - high.true_positives;
  const double slope = ratio(gained, std::max(low.predicted() - high.predicted(), 0.0));
  const double intercept = high.true_positives - slope * high.predicted();
  const bool both_predict = low.predicted() > 0 && high.predicted() > 0;
  const double growth = both_predict ? std::log(low.predicted() / high.predicted()) : 0;
  return ratio(slope * (gained + intercept * growth), std::max(high.positives(), 0.0));
}

double area_between(const AUCOptions& options, const Confusion& low, const Confusion& high) {
  const auto& method = options.summation_method;
  if (options.curve.is<"PR">() && method.is<"interpolation">())
    return interpolated_precision_area(low, high);
  const Point a = point_on_curve(options, low);
  const Point b = point_on_curve(options, high);
  const double height = method.is<"minoring">()   ? std::min(a.y, b.y)
                        : method.is<"majoring">() ? std::max(a.y, b.y)
                                                  : (a.y + b.y) / 2;
  return (a.x - b.x) * height;
}

/// In rising order, with the two ends just outside [0, 1], so that the curve is whole.
std::vector<double> thresholds_of(const AUCOptions& options) {
  std::vector<double> thresholds = options.thresholds.values;
  require_thresholds(thresholds);
  if (thresholds.empty()) {
    require_between("num_thresholds", options.num_thresholds, 2, max_thresholds);
    thresholds = evenly_spaced(options.num_thresholds);
  } else {
    thresholds.insert(thresholds.end(), {0, 1});
    std::ranges::sort(thresholds);
  }
  thresholds.front() = -kernels::loss::epsilon;
  thresholds.back() = 1 + kernels::loss::epsilon;
  return thresholds;
}

class Curve {
 public:
  explicit Curve(const AUCOptions& options)
      : options_(options), histogram_(thresholds_of(options)), labels_(options.num_labels) {
    const std::vector<double>& weights = options.label_weights.values;
    for (const double weight : weights) require_not_negative("one of label_weights", weight);
    if (labels_) {
      if (!options.multi_label) fail<ValueError>("num_labels is given, but multi_label is not");
      require_between("num_labels", labels_, 1,
                      max_state_size / static_cast<int64_t>(histogram_.size()));
    }
    if (weights.empty()) return;
    if (labels_.value_or(std::ssize(weights)) != std::ssize(weights)) {
      fail<ValueError>("label_weights has {} values, but num_labels is {}", weights.size(),
                       options.num_labels.value_or(0));
    }
    labels_ = std::ssize(weights);
  }

  bool learns_labels() const { return options_.multi_label && !labels_; }
  size_t state_size() const {
    return histogram_.size() * (options_.multi_label ? labels_.value_or(1) : 1);
  }

  void measure(const Batch& batch, Totals totals) const {
    if (labels_ && column_count(batch.y_pred) != *labels_) {
      fail<ShapeError>("y_pred is {}, but there are {} labels", batch.y_pred.shape(), *labels_);
    }
    Elements elements(batch);
    if (options_.from_logits) {
      elements.y_pred = sigmoid(elements.y_pred);
    } else {
      elements.require_probabilities("for logits, set from_logits");
    }
    if (!options_.multi_label && labels_) {
      const Tensor by_label = cast(tensor(options_.label_weights.values), elements.y_pred.dtype());
      const Tensor spread = broadcast_to(by_label, elements.y_pred.shape());
      elements.weights =
          contiguous(elements.weights.defined() ? elements.weights * spread : spread);
    }
    histogram_.count(elements, totals);
  }

  double area(State state) const {
    const std::vector<double>& weights = options_.label_weights.values;
    const size_t stride = histogram_.size();
    double total = 0;
    double total_weight = 0;
    for (size_t label = 0; label < state.size() / stride; ++label) {
      const double weight = options_.multi_label && !weights.empty() ? weights[label] : 1;
      if (weight == 0) continue;
      const std::vector<Confusion> all = histogram_.outcomes(state.subspan(label * stride, stride));
      for (size_t i = 1; i < all.size(); ++i)
        total += weight * area_between(options_, all[i - 1], all[i]);
      total_weight += weight;
    }
    return ratio(total, total_weight);
  }

 private:
  AUCOptions options_;
  Histogram histogram_;
  /// The number of columns, if the options fix it.
  std::optional<int64_t> labels_;
};

}  // namespace

AUC::AUC(const AUCOptions& options)
    : Metric(define("AUC", "auc", options, [&] {
        const auto curve = std::make_shared<const Curve>(options);
        return Definition{.direction = Direction::up,
                          .state_size = curve->state_size(),
                          .per_column = curve->learns_labels(),
                          .measure = [curve](const Batch& batch,
                                             Totals totals) { curve->measure(batch, totals); },
                          .result = [curve](State state) { return scalar(curve->area(state)); }};
      })) {}

}  // namespace reel::metrics
