#pragma once

#include "callback_list.hpp"
#include "feed.hpp"
#include "model_state.hpp"

namespace reel::detail {

/// Runs the test step on one pass of `feed`, between the test hooks, and returns the logs. It draws
/// on `bar`, if that is not null.
Logs run_evaluation(Trainer& trainer, Feed& feed, const CallbackList& callbacks, ProgressBar* bar);

/// One call of `fit`.
class Fit {
 public:
  /// How far the run has come. With the model, the callbacks and the thread's generator, this is
  /// all that it takes to resume.
  struct Progress {
    int64_t epoch = 0;
    /// What the current epoch has done so far.
    int64_t steps = 0;
    int64_t samples = 0;
    bool stopping = false;
    History history{};
    std::vector<std::string> last_names{};
    std::vector<double> last_values{};
    REEL_OPTIONS(epoch, steps, samples, stopping, history, last_names, last_values)
  };

  Fit(const Model& model, const Dataset& batches, std::optional<Dataset> validation,
      const FitOptions& options);
  ~Fit() { state_.fitting = false; }
  Fit(const Fit&) = delete;
  Fit& operator=(const Fit&) = delete;

  History run();

  /// Whether the current epoch has another step.
  bool epoch_goes_on();
  Trainer& trainer() const { return trainer_; }
  const CallbackList& callbacks() const { return callbacks_; }
  Feed& feed() { return feed_; }
  Progress& progress() { return progress_; }

 private:
  void prepare();
  void run_epoch();
  void run_steps();
  bool should_stop() const;
  const Batch* next_batch();
  void validate(Logs& logs);

  const FitOptions& options_;
  ModelState& state_;
  Trainer& trainer_;
  CallbackList callbacks_;
  Feed feed_;
  std::optional<Dataset> validation_;
  Progress progress_;
};

}  // namespace reel::detail
