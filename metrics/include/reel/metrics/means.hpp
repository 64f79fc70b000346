// The metrics that are a running sum or mean of one value for each sample. Those named after a
// loss use the function of that name in reel::losses.
#pragma once

#include <reel/losses/loss.hpp>
#include <reel/metrics/metric.hpp>

namespace reel::metrics {

/// The weighted sum of all elements. Its arguments are `update_state(values, sample_weight)`.
struct Sum : Metric {
  explicit Sum(const Options& options = {});
};

/// The weighted mean, or 0 of nothing. Its arguments are `update_state(values, sample_weight)`.
struct Mean : Metric {
  explicit Mean(const Options& options = {});
  using Metric::update_state;
  /// Adds one number, without making a tensor of it.
  void update_state(double value, double weight = 1) const;
};

/// The mean of any loss, or of any function of `(y_true, y_pred)` that gives a value for each
/// sample. The loss's reduction plays no part. By default it takes the loss's name.
struct MeanMetricWrapper : Metric {
  explicit MeanMetricWrapper(const Loss& fn, const Options& options = {});
};

/// How often y_pred equals y_true.
struct Accuracy : Metric {
  explicit Accuracy(const Options& options = {});
};

struct BinaryAccuracyOptions {
  std::string name{};
  std::optional<DType> dtype{};
  double threshold = 0.5;
  REEL_OPTIONS(name, dtype, threshold)
};
/// How often `y_pred > threshold` equals the label. For logits, set the threshold to 0.
struct BinaryAccuracy : Metric {
  explicit BinaryAccuracy(const BinaryAccuracyOptions& options = {});
};

/// How often the highest score, the first of equals, is that of the one-hot label.
struct CategoricalAccuracy : Metric {
  explicit CategoricalAccuracy(const Options& options = {});
};

/// The same for labels that are class numbers.
struct SparseCategoricalAccuracy : Metric {
  explicit SparseCategoricalAccuracy(const Options& options = {});
};

struct TopKCategoricalAccuracyOptions {
  int64_t k = 5;
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(k, name, dtype)
};
/// How often fewer than `k` classes score higher than that of the one-hot label.
struct TopKCategoricalAccuracy : Metric {
  explicit TopKCategoricalAccuracy(const TopKCategoricalAccuracyOptions& options = {});
};

struct SparseTopKCategoricalAccuracyOptions {
  int64_t k = 5;
  std::string name{};
  std::optional<DType> dtype{};
  /// Whether y_pred holds class numbers, the best first, in place of scores.
  bool from_sorted_ids = false;
  REEL_OPTIONS(k, name, dtype, from_sorted_ids)
};
/// The same for labels that are class numbers.
struct SparseTopKCategoricalAccuracy : Metric {
  explicit SparseTopKCategoricalAccuracy(const SparseTopKCategoricalAccuracyOptions& options = {});
};

/// mean((y_pred - y_true)²).
struct MeanSquaredError : Metric {
  explicit MeanSquaredError(const Options& options = {});
};

/// The square root of MeanSquaredError over all batches.
struct RootMeanSquaredError : Metric {
  explicit RootMeanSquaredError(const Options& options = {});
};

/// mean(|y_pred - y_true|).
struct MeanAbsoluteError : Metric {
  explicit MeanAbsoluteError(const Options& options = {});
};

/// The error as a percentage of the target.
struct MeanAbsolutePercentageError : Metric {
  explicit MeanAbsolutePercentageError(const Options& options = {});
};

/// The squared error of log(1 + y).
struct MeanSquaredLogarithmicError : Metric {
  explicit MeanSquaredLogarithmicError(const Options& options = {});
};

/// mean(log(cosh(y_pred - y_true))).
struct LogCoshError : Metric {
  explicit LogCoshError(const Options& options = {});
};

struct AxisOptions {
  std::string name{};
  std::optional<DType> dtype{};
  int axis = -1;
  REEL_OPTIONS(name, dtype, axis)
};
/// The cosine along `axis`: 1 for the same direction, so the negative of the loss.
struct CosineSimilarity : Metric {
  explicit CosineSimilarity(const AxisOptions& options = {});
};

/// Pearson's correlation along `axis`.
struct PearsonCorrelation : Metric {
  explicit PearsonCorrelation(const AxisOptions& options = {});
};

/// Lin's concordance along `axis`: a correlation that differing means or variances lower.
struct ConcordanceCorrelation : Metric {
  explicit ConcordanceCorrelation(const AxisOptions& options = {});
};

/// For labels of -1 (or 0) and 1.
struct Hinge : Metric {
  explicit Hinge(const Options& options = {});
};

/// For labels of -1 (or 0) and 1.
struct SquaredHinge : Metric {
  explicit SquaredHinge(const Options& options = {});
};

/// For one-hot labels.
struct CategoricalHinge : Metric {
  explicit CategoricalHinge(const Options& options = {});
};

/// For a target that is a distribution.
struct KLDivergence : Metric {
  explicit KLDivergence(const Options& options = {});
};

/// For counts, given a predicted rate.
struct Poisson : Metric {
  explicit Poisson(const Options& options = {});
};

struct BinaryCrossentropyOptions {
  std::string name{};
  std::optional<DType> dtype{};
  bool from_logits = false;
  double label_smoothing = 0;
  REEL_OPTIONS(name, dtype, from_logits, label_smoothing)
};
/// For labels that are each true or false.
struct BinaryCrossentropy : Metric {
  explicit BinaryCrossentropy(const BinaryCrossentropyOptions& options = {});
};

struct CategoricalCrossentropyOptions {
  std::string name{};
  std::optional<DType> dtype{};
  bool from_logits = false;
  double label_smoothing = 0;
  int axis = -1;
  REEL_OPTIONS(name, dtype, from_logits, label_smoothing, axis)
};
/// For one-hot or soft labels.
struct CategoricalCrossentropy : Metric {
  explicit CategoricalCrossentropy(const CategoricalCrossentropyOptions& options = {});
};

struct SparseCategoricalCrossentropyOptions {
  std::string name{};
  std::optional<DType> dtype{};
  bool from_logits = false;
  std::optional<int64_t> ignore_class{};
  int axis = -1;
  REEL_OPTIONS(name, dtype, from_logits, ignore_class, axis)
};
/// For labels that are class numbers.
struct SparseCategoricalCrossentropy : Metric {
  explicit SparseCategoricalCrossentropy(const SparseCategoricalCrossentropyOptions& options = {});
};

}  // namespace reel::metrics
