// Keras's callbacks. History and the progress bar are part of every `fit`.
#pragma once

#include <functional>
#include <reel/core/choice.hpp>
#include <reel/training/callback.hpp>

namespace reel::callbacks {

/// Whether less or more of the monitored value is better. "auto" asks the metric.
using Mode = Choice<"mode", "auto", "min", "max">;

struct EarlyStoppingOptions {
  std::string monitor = "val_loss";
  /// A smaller change is no improvement.
  double min_delta = 0;
  int64_t patience = 0;
  int verbose = 0;
  Mode mode{};
  /// Patience is renewed only by a value better than this.
  std::optional<double> baseline{};
  bool restore_best_weights = false;
  int64_t start_from_epoch = 0;
};
/// Stops once `patience` epochs in a row have brought no improvement.
struct EarlyStopping : Callback {
  explicit EarlyStopping(const EarlyStoppingOptions& options = {});
  /// Absent if it did not stop the last run.
  std::optional<int64_t> stopped_epoch() const;
  int64_t best_epoch() const;
};

struct ReduceLROnPlateauOptions {
  std::string monitor = "val_loss";
  double factor = 0.1;
  int64_t patience = 10;
  int verbose = 0;
  Mode mode{};
  double min_delta = 1e-4;
  /// Epochs to wait after a reduction before counting again.
  int64_t cooldown = 0;
  double min_lr = 0;
};
/// Multiplies the learning rate by `factor` after `patience` epochs with no improvement, and logs
/// "learning_rate".
struct ReduceLROnPlateau : Callback {
  explicit ReduceLROnPlateau(const ReduceLROnPlateauOptions& options = {});
};

struct LearningRateSchedulerOptions {
  int verbose = 0;
};
/// Starts each epoch at the rate `schedule(epoch, current rate)`, and logs "learning_rate".
struct LearningRateScheduler : Callback {
  explicit LearningRateScheduler(std::function<double(int64_t, double)> schedule,
                                 const LearningRateSchedulerOptions& options = {});
};

struct CSVLoggerOptions {
  char separator = ',';
  /// Whether to add to an existing file, whose header must then be the same.
  bool append = false;
};
/// Writes a row for each epoch: "epoch", then the logs in alphabetical order, "NA" where absent.
struct CSVLogger : Callback {
  explicit CSVLogger(std::string filename, const CSVLoggerOptions& options = {});
};

struct TerminateOnNaNOptions {
  /// Whether to throw ValueError, which keeps BackupAndRestore's last good backup.
  bool raise_error = false;
};
/// Stops after the first batch whose loss is NaN or infinite.
struct TerminateOnNaN : Callback {
  explicit TerminateOnNaN(const TerminateOnNaNOptions& options = {});
};

struct LambdaCallbackOptions {
  std::function<void(int64_t epoch)> on_epoch_begin{};
  std::function<void(int64_t epoch, Logs& logs)> on_epoch_end{};
  std::function<void()> on_train_begin{};
  std::function<void(const Logs& logs)> on_train_end{};
  std::function<void(int64_t batch)> on_train_batch_begin{};
  std::function<void(int64_t batch, const Logs& logs)> on_train_batch_end{};
  /// The names that `on_epoch_end` adds to the logs.
  std::vector<std::string> added_logs{};
};
/// A callback made of any of these functions.
struct LambdaCallback : Callback {
  explicit LambdaCallback(const LambdaCallbackOptions& options);
};

struct ModelCheckpointOptions {
  std::string monitor = "val_loss";
  int verbose = 0;
  bool save_best_only = false;
  bool save_weights_only = false;
  Mode mode{};
  /// The number of batches between saves. By default it saves after each epoch.
  std::optional<int64_t> save_freq{};
  /// With `save_best_only`, the value that the first save must beat.
  std::optional<double> initial_value_threshold{};
};
/// Saves the model as it trains. `filepath` may hold fields for the epoch and batch, counted from
/// 1, and for any log: "runs/{epoch:02d}-{val_loss:.3f}.safetensors". Folders are made as needed.
struct ModelCheckpoint : Callback {
  explicit ModelCheckpoint(std::string filepath, const ModelCheckpointOptions& options = {});
};

struct BackupAndRestoreOptions {
  /// The number of batches between backups, beside the one after each epoch.
  std::optional<int64_t> save_freq{};
  /// Whether the backup is removed once `fit` has ended without an exception.
  bool delete_checkpoint = true;
};
/// Lets a `fit` that was killed at any moment carry on when the program is run again, and end with
/// the same bits as if it had not been. Its place among the callbacks does not matter.
struct BackupAndRestore : Callback {
  explicit BackupAndRestore(const std::string& backup_dir,
                            const BackupAndRestoreOptions& options = {});
};

struct TensorBoardOptions {
  std::string log_dir = "logs";
  /// The number of epochs between histograms of the weights; 0 for none.
  int64_t histogram_freq = 0;
  bool write_graph = true;
  /// The number of batches between "batch_…" scalars. By default there are none.
  std::optional<int64_t> update_freq{};
};
/// Logs each epoch's metrics, learning rate and throughput, and the model's summary and graph, to
/// the runs "train" and "validation" in `log_dir`.
struct TensorBoard : Callback {
  explicit TensorBoard(const TensorBoardOptions& options = {});
};

}  // namespace reel::callbacks
