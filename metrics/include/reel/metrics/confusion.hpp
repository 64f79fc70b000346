// The metrics of true and false positives and negatives. A score is positive if it is above the
// threshold, and a label unless it is 0. An update costs O(samples + thresholds).
//
// Labels outside [0, 1] are an error. So are such scores, unless `from_logits`, `top_k` or a
// threshold of 0 says that they are logits.
#pragma once

#include <reel/losses/one_or_many.hpp>
#include <reel/metrics/metric.hpp>

namespace reel::metrics {

/// The most thresholds that a metric takes.
inline constexpr int64_t max_thresholds = 1 << 20;

struct CountOptions {
  /// By default 0.5. With several, the result has a value for each.
  losses::OneOrMany thresholds{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(thresholds, name, dtype)
};
/// The weight of the positive labels with positive scores.
struct TruePositives : Metric {
  explicit TruePositives(const CountOptions& options = {});
};

/// The weight of the negative labels with negative scores.
struct TrueNegatives : Metric {
  explicit TrueNegatives(const CountOptions& options = {});
};

/// The weight of the negative labels with positive scores.
struct FalsePositives : Metric {
  explicit FalsePositives(const CountOptions& options = {});
};

/// The weight of the positive labels with negative scores.
struct FalseNegatives : Metric {
  explicit FalseNegatives(const CountOptions& options = {});
};

struct RatioOptions {
  /// By default 0.5, or none with `top_k`. With several, the result has a value for each.
  losses::OneOrMany thresholds{};
  /// Only a sample's `top_k` highest scores can be positive.
  std::optional<int64_t> top_k{};
  /// Only this class, along the last axis, counts.
  std::optional<int64_t> class_id{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(thresholds, top_k, class_id, name, dtype)
};
/// TP / (TP + FP).
struct Precision : Metric {
  explicit Precision(const RatioOptions& options = {});
};

/// TP / (TP + FN).
struct Recall : Metric {
  explicit Recall(const RatioOptions& options = {});
};

struct PrecisionAtRecallOptions {
  std::optional<double> recall{};
  int64_t num_thresholds = 200;
  std::optional<int64_t> class_id{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(recall, num_thresholds, class_id, name, dtype)
};
/// The best precision at any threshold that gives at least `recall`, which is required.
struct PrecisionAtRecall : Metric {
  explicit PrecisionAtRecall(const PrecisionAtRecallOptions& options);
};

struct RecallAtPrecisionOptions {
  std::optional<double> precision{};
  int64_t num_thresholds = 200;
  std::optional<int64_t> class_id{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(precision, num_thresholds, class_id, name, dtype)
};
/// The best recall at any threshold that gives at least `precision`, which is required.
struct RecallAtPrecision : Metric {
  explicit RecallAtPrecision(const RecallAtPrecisionOptions& options);
};

struct SensitivityAtSpecificityOptions {
  std::optional<double> specificity{};
  int64_t num_thresholds = 200;
  std::optional<int64_t> class_id{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(specificity, num_thresholds, class_id, name, dtype)
};
/// The best sensitivity at any threshold that gives at least `specificity`, which is required.
struct SensitivityAtSpecificity : Metric {
  explicit SensitivityAtSpecificity(const SensitivityAtSpecificityOptions& options);
};

struct SpecificityAtSensitivityOptions {
  std::optional<double> sensitivity{};
  int64_t num_thresholds = 200;
  std::optional<int64_t> class_id{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(sensitivity, num_thresholds, class_id, name, dtype)
};
/// The best specificity at any threshold that gives at least `sensitivity`, which is required.
struct SpecificityAtSensitivity : Metric {
  explicit SpecificityAtSensitivity(const SpecificityAtSensitivityOptions& options);
};

struct AUCOptions {
  int64_t num_thresholds = 200;
  Choice<"curve", "ROC", "PR", "PRGAIN"> curve{};
  Choice<"summation_method", "interpolation", "minoring", "majoring"> summation_method{};
  std::string name{};
  std::optional<DType> dtype{};
  /// In place of `num_thresholds` evenly spaced ones. The two ends are added.
  losses::OneOrMany thresholds{};
  /// Whether to average the areas of the columns, rather than pool their scores.
  bool multi_label = false;
  std::optional<int64_t> num_labels{};
  losses::OneOrMany label_weights{};
  bool from_logits = false;
  REEL_OPTIONS(num_thresholds, curve, summation_method, name, dtype, thresholds, multi_label,
               num_labels, label_weights, from_logits)
};
/// The area under the ROC, precision-recall or precision-recall-gain curve.
struct AUC : Metric {
  explicit AUC(const AUCOptions& options = {});
};

}  // namespace reel::metrics
