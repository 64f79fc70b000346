// The losses as modules: each applies the function of the same name in functions.hpp, then weights,
// masks and reduces. An option outside its range is a ValueError that names it.
#pragma once

#include <reel/losses/loss.hpp>
#include <reel/losses/one_or_many.hpp>

namespace reel::losses {

/// For regression to the mean.
struct MeanSquaredError : Loss {
  explicit MeanSquaredError(const Options& options = {});
};

/// For regression to the median.
struct MeanAbsoluteError : Loss {
  explicit MeanAbsoluteError(const Options& options = {});
};

/// The error as a percentage of the target.
struct MeanAbsolutePercentageError : Loss {
  explicit MeanAbsolutePercentageError(const Options& options = {});
};

/// For positive targets of widely differing sizes.
struct MeanSquaredLogarithmicError : Loss {
  explicit MeanSquaredLogarithmicError(const Options& options = {});
};

struct HuberOptions {
  double delta = 1;
  Reduction reduction{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(delta, reduction, name, dtype)
};
/// Squared near the target and absolute far from it.
struct Huber : Loss {
  explicit Huber(const HuberOptions& options = {});
};

/// A smooth counterpart of Huber.
struct LogCosh : Loss {
  explicit LogCosh(const Options& options = {});
};

struct CosineSimilarityOptions {
  int axis = -1;
  Reduction reduction{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(axis, reduction, name, dtype)
};
/// From -1, for the same direction, to 1.
struct CosineSimilarity : Loss {
  explicit CosineSimilarity(const CosineSimilarityOptions& options = {});
};

struct SummedOptions {
  Reduction reduction = "sum";
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(reduction, name, dtype)
};
/// By default `l2_loss(y_pred - y_true)`.
struct L2Loss : Loss {
  explicit L2Loss(const SummedOptions& options = {});
  using Loss::operator();
  /// The loss against a target of zeros: a penalty on the size of x.
  Tensor operator()(const Tensor& x) const;
};

/// Blind to an offset that all of a sample's elements share. Summed by default, as in TensorFlow.
struct MeanPairwiseSquaredError : Loss {
  explicit MeanPairwiseSquaredError(const SummedOptions& options = {});
};

/// For labels of -1 (or 0) and 1.
struct Hinge : Loss {
  explicit Hinge(const Options& options = {});
};

/// For labels of -1 (or 0) and 1.
struct SquaredHinge : Loss {
  explicit SquaredHinge(const Options& options = {});
};

/// For one-hot labels.
struct CategoricalHinge : Loss {
  explicit CategoricalHinge(const Options& options = {});
};

/// For a target that is a distribution.
struct KLDivergence : Loss {
  explicit KLDivergence(const Options& options = {});
};

/// For counts, given a predicted rate.
struct Poisson : Loss {
  explicit Poisson(const Options& options = {});
};

struct LogPoissonOptions {
  bool compute_full_loss = false;
  Reduction reduction{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(compute_full_loss, reduction, name, dtype)
};
/// For counts, given the logarithm of a predicted rate.
struct LogPoisson : Loss {
  explicit LogPoisson(const LogPoissonOptions& options = {});
};

struct CrossentropyOptions {
  bool from_logits = false;
  double label_smoothing = 0;
  int axis = -1;
  Reduction reduction{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(from_logits, label_smoothing, axis, reduction, name, dtype)
};
/// For labels that are each true or false.
struct BinaryCrossentropy : Loss {
  explicit BinaryCrossentropy(const CrossentropyOptions& options = {});
};

/// For one-hot or soft labels.
struct CategoricalCrossentropy : Loss {
  explicit CategoricalCrossentropy(const CrossentropyOptions& options = {});
};

struct SparseCategoricalCrossentropyOptions {
  bool from_logits = false;
  /// Samples with this label count as masked.
  std::optional<int64_t> ignore_class{};
  Reduction reduction{};
  int axis = -1;
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(from_logits, ignore_class, reduction, axis, name, dtype)
};
/// For labels that are class numbers.
struct SparseCategoricalCrossentropy : Loss {
  explicit SparseCategoricalCrossentropy(const SparseCategoricalCrossentropyOptions& options = {});
};

struct BinaryFocalCrossentropyOptions {
  bool apply_class_balancing = false;
  double alpha = 0.25;
  double gamma = 2;
  bool from_logits = false;
  double label_smoothing = 0;
  int axis = -1;
  Reduction reduction{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(apply_class_balancing, alpha, gamma, from_logits, label_smoothing, axis, reduction,
               name, dtype)
};
/// Binary cross-entropy that plays down easy samples.
struct BinaryFocalCrossentropy : Loss {
  explicit BinaryFocalCrossentropy(const BinaryFocalCrossentropyOptions& options = {});
};

struct CategoricalFocalCrossentropyOptions {
  OneOrMany alpha = 0.25;
  double gamma = 2;
  bool from_logits = false;
  double label_smoothing = 0;
  int axis = -1;
  Reduction reduction{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(alpha, gamma, from_logits, label_smoothing, axis, reduction, name, dtype)
};
/// Categorical cross-entropy that plays down easy samples.
struct CategoricalFocalCrossentropy : Loss {
  explicit CategoricalFocalCrossentropy(const CategoricalFocalCrossentropyOptions& options = {});
};

struct CategoricalGeneralizedCrossEntropyOptions {
  double q = 0.5;
  Reduction reduction{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(q, reduction, name, dtype)
};
/// For class numbers of which some are wrong.
struct CategoricalGeneralizedCrossEntropy : Loss {
  explicit CategoricalGeneralizedCrossEntropy(
      const CategoricalGeneralizedCrossEntropyOptions& options = {});
};

struct DiceOptions {
  Reduction reduction{};
  std::string name{};
  Axes axis{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(reduction, name, axis, dtype)
};
/// For segmentation. Over all axes it has no value per sample, so it refuses weights and masks for
/// them.
struct Dice : Loss {
  explicit Dice(const DiceOptions& options = {});
};

struct TverskyOptions {
  double alpha = 0.5;
  double beta = 0.5;
  Reduction reduction{};
  std::string name{};
  Axes axis{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(alpha, beta, reduction, name, axis, dtype)
};
/// Dice with a price `alpha` on false positives and `beta` on false negatives.
struct Tversky : Loss {
  explicit Tversky(const TverskyOptions& options = {});
};

struct CircleOptions {
  double gamma = 80;
  double margin = 0.4;
  bool remove_diagonal = true;
  Reduction reduction{};
  std::string name{};
  std::optional<DType> dtype{};
  REEL_OPTIONS(gamma, margin, remove_diagonal, reduction, name, dtype)
};
/// For embeddings. A sample that lacks a positive or a negative partner counts as masked.
struct Circle : Loss {
  explicit Circle(const CircleOptions& options = {});
};

/// For sequences with no known alignment. A mask of [batch, time] gives each sequence its length.
struct CTC : Loss {
  explicit CTC(const Options& options = {});
};

}  // namespace reel::losses
