// What `fit`, `evaluate` and `predict` take.
//
// `verbose` is 0 for silence, 1 for a progress bar on a terminal and plain lines elsewhere, and 2
// for plain lines everywhere. `batch_size` is 32 by default, and is an error with a Dataset.
#pragma once

#include <map>
#include <reel/training/callback.hpp>
#include <reel/training/dataset.hpp>

namespace reel {

/// `{x, y}`, `{x, y, sample_weight}`, or a Dataset of batches.
struct ValidationData {
  ValidationData() = default;
  ValidationData(TensorGroup x, TensorGroup y, TensorGroup sample_weight = {})
      : tensors(Batch{std::move(x), std::move(y), std::move(sample_weight)}) {}
  ValidationData(Dataset batches) : dataset(std::move(batches)) {}

  std::optional<Batch> tensors{};
  std::optional<Dataset> dataset{};
};

/// A weight for each class that should not count as 1: `{{0, 1.0}, {1, 20.0}}`.
using ClassWeights = std::map<int64_t, double>;

struct FitOptions {
  std::optional<int64_t> batch_size{};
  /// The epoch at which to stop, counting any before `initial_epoch`.
  int64_t epochs = 1;
  int verbose = 1;
  /// The fraction of the samples, from the end and before shuffling, to validate on instead.
  double validation_split = 0;
  ValidationData validation_data{};
  std::vector<Callback> callbacks{};
  /// Whether each epoch takes tensors in a new order. A Dataset does its own shuffling.
  bool shuffle = true;
  /// For training only, and for a model with one output.
  ClassWeights class_weight{};
  TensorGroup sample_weight{};
  int64_t initial_epoch = 0;
  /// By default an epoch is one pass. With this, each goes on from where the last one stopped, and
  /// the data starts again when it ends.
  std::optional<int64_t> steps_per_epoch{};
  /// The most batches to validate on.
  std::optional<int64_t> validation_steps{};
  /// By default `batch_size`.
  std::optional<int64_t> validation_batch_size{};
  /// The number of epochs between validations.
  int64_t validation_freq = 1;
};

struct EvaluateOptions {
  std::optional<int64_t> batch_size{};
  int verbose = 1;
  TensorGroup sample_weight{};
  /// The most batches to take.
  std::optional<int64_t> steps{};
  std::vector<Callback> callbacks{};
};

struct PredictOptions {
  std::optional<int64_t> batch_size{};
  int verbose = 0;
  /// The most batches to take.
  std::optional<int64_t> steps{};
};

struct OnBatchOptions {
  TensorGroup sample_weight{};
  ClassWeights class_weight{};
};

}  // namespace reel
