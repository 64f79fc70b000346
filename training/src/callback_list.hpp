#pragma once

#include <reel/training/model.hpp>

#include "progress_bar.hpp"

namespace reel::detail {

class Fit;

/// Sees a `fit` at the moments when it could be resumed, after all the callbacks have run.
class Resumer {
 public:
  virtual void after_begin(Fit& fit) = 0;
  virtual void after_step(Fit& fit) = 0;
  virtual void after_epoch(Fit& fit) = 0;
  virtual void after_end() = 0;

 protected:
  ~Resumer() = default;
};

/// The callbacks of one `fit` or `evaluate`, attached to it for as long as this exists.
class CallbackList {
 public:
  /// Throws ValueError if one is in use already.
  CallbackList(const std::vector<Callback>& callbacks, const Model& trained, RunInfo info);
  ~CallbackList();
  CallbackList(const CallbackList&) = delete;
  CallbackList& operator=(const CallbackList&) = delete;

  std::span<const std::shared_ptr<CallbackHooks>> hooks() const { return hooks_; }
  bool follows_batches() const { return follows_batches_; }

  /// `call(&CallbackHooks::on_epoch_begin, epoch)` runs that hook of each.
  template <class Hook, class... Arguments>
  void call(Hook hook, Arguments&&... arguments) const {
    for (const auto& each : hooks_) (*each.*hook)(arguments...);
  }
  /// Runs `on_train_begin`. Each sees in `run.log_names` what those before it add.
  void begin_training();

  const Model& model;
  RunInfo run;
  /// The bar of the current epoch or evaluation.
  std::optional<ProgressBar> bar;
  Resumer* resumer = nullptr;

 private:
  std::vector<std::shared_ptr<CallbackHooks>> hooks_;
  bool follows_batches_ = false;
};

}  // namespace reel::detail
