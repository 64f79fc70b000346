// The metrics that keep totals for each class or column, and combine them in the result.
#pragma once

#include <reel/metrics/metric.hpp>

namespace reel::metrics {

/// Over all decisions at once, over the classes equally, or over the classes by their frequency.
using Average = Choice<"average", "micro", "macro", "weighted">;

struct FBetaScoreOptions {
  /// By default the result has a value for each class.
  std::optional<Average> average{};
  double beta = 1;
  /// By default a sample's highest score is its one positive. 0 says that scores are logits.
  std::optional<double> threshold{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(average, beta, threshold, name, dtype)
};
/// (1 + β²) · precision · recall / (β² · precision + recall), of each class along the last axis.
struct FBetaScore : Metric {
  explicit FBetaScore(const FBetaScoreOptions& options = {});
};

struct F1ScoreOptions {
  std::optional<Average> average{};
  std::optional<double> threshold{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(average, threshold, name, dtype)
};
/// FBetaScore with β = 1.
struct F1Score : Metric {
  explicit F1Score(const F1ScoreOptions& options = {});
};

struct R2ScoreOptions {
  /// With std::nullopt, the result has a value for each column.
  std::optional<Choice<"class_aggregation", "uniform_average", "variance_weighted_average">>
      class_aggregation = "uniform_average";
  /// Above 0, gives the adjusted score.
  int64_t num_regressors = 0;
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(class_aggregation, num_regressors, name, dtype)
};
/// 1 - Σ(y_pred - y_true)² / Σ(y_true - its mean)², of each column.
struct R2Score : Metric {
  explicit R2Score(const R2ScoreOptions& options = {});
};

/// The most classes that an IoU metric takes.
inline constexpr int64_t max_classes = 1 << 20;

struct IoUOptions {
  int64_t num_classes = 0;
  std::vector<int64_t> target_class_ids{};
  std::string name{};
  std::optional<DType> dtype{};
  std::optional<int64_t> ignore_class{};
  /// Whether it holds class numbers, rather than a score for each class along `axis`.
  bool sparse_y_true = true;
  bool sparse_y_pred = true;
  int axis = -1;
  REEL_OPTIONS(num_classes, target_class_ids, name, dtype, ignore_class, sparse_y_true,
               sparse_y_pred, axis)
};
/// The mean of TP / (TP + FP + FN) over those of `target_class_ids` that have occurred.
struct IoU : Metric {
  explicit IoU(const IoUOptions& options);
};

struct MeanIoUOptions {
  int64_t num_classes = 0;
  std::string name{};
  std::optional<DType> dtype{};
  std::optional<int64_t> ignore_class{};
  bool sparse_y_true = true;
  bool sparse_y_pred = true;
  int axis = -1;
  REEL_OPTIONS(num_classes, name, dtype, ignore_class, sparse_y_true, sparse_y_pred, axis)
};
/// IoU over all classes.
struct MeanIoU : Metric {
  explicit MeanIoU(const MeanIoUOptions& options);
};

struct OneHotIoUOptions {
  int64_t num_classes = 0;
  std::vector<int64_t> target_class_ids{};
  std::string name{};
  std::optional<DType> dtype{};
  std::optional<int64_t> ignore_class{};
  bool sparse_y_pred = false;
  int axis = -1;
  REEL_OPTIONS(num_classes, target_class_ids, name, dtype, ignore_class, sparse_y_pred, axis)
};
/// IoU for one-hot labels.
struct OneHotIoU : Metric {
  explicit OneHotIoU(const OneHotIoUOptions& options);
};

struct OneHotMeanIoUOptions {
  int64_t num_classes = 0;
  std::string name{};
  std::optional<DType> dtype{};
  std::optional<int64_t> ignore_class{};
  bool sparse_y_pred = false;
  int axis = -1;
  REEL_OPTIONS(num_classes, name, dtype, ignore_class, sparse_y_pred, axis)
};
/// MeanIoU for one-hot labels.
struct OneHotMeanIoU : Metric {
  explicit OneHotMeanIoU(const OneHotMeanIoUOptions& options);
};

struct BinaryIoUOptions {
  std::vector<int64_t> target_class_ids{0, 1};
  double threshold = 0.5;
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(target_class_ids, threshold, name, dtype)
};
/// IoU of two classes, where a score of at least `threshold` predicts class 1.
struct BinaryIoU : Metric {
  explicit BinaryIoU(const BinaryIoUOptions& options = {});
};

}  // namespace reel::metrics
