#pragma once

#include <concepts>
#include <memory>
#include <reel/core/tensor.hpp>
#include <reel/training/logs.hpp>

namespace reel {

class Model;

namespace detail {
class CallbackList;
}

/// The `fit` or `evaluate` that a callback is part of, and how far it has come.
struct RunInfo {
  int64_t epochs = 1;
  /// Batches in each epoch, if that is known.
  std::optional<int64_t> steps{};
  int verbose = 1;
  /// Whether there is validation data.
  bool validates = false;
  /// All that the logs will hold at the end of an epoch. Unknown if a step of your own has yet to
  /// run.
  std::optional<std::vector<std::string>> log_names{};
  /// False on all ranks of a Strategy but the first. Only the chief prints and writes.
  bool is_chief = true;
  /// The current epoch, from 0, and the samples that it has trained on so far.
  int64_t epoch = 0;
  int64_t samples = 0;
};

/// What a callback must remember to carry on after a restart.
struct CallbackState {
  Config values{};
  Tensors tensors{};
};

/// Derive from this and override any hooks to make a callback of your own. Epochs and batches count
/// from 0. What a hook throws ends the run and reaches its caller.
class CallbackHooks {
 public:
  virtual ~CallbackHooks() = default;

  virtual void on_train_begin() {}
  virtual void on_train_end(const Logs& /*logs*/) {}
  virtual void on_epoch_begin(int64_t /*epoch*/) {}
  /// Later callbacks, the printed line and the History see what this adds to `logs`.
  virtual void on_epoch_end(int64_t /*epoch*/, Logs& /*logs*/) {}
  virtual void on_train_batch_begin(int64_t /*batch*/) {}
  /// `logs` are the means over the epoch so far.
  virtual void on_train_batch_end(int64_t /*batch*/, const Logs& /*logs*/) {}
  /// These run in `evaluate`, and in the validation of `fit`.
  virtual void on_test_begin() {}
  virtual void on_test_end(const Logs& /*logs*/) {}
  virtual void on_test_batch_begin(int64_t /*batch*/) {}
  virtual void on_test_batch_end(int64_t /*batch*/, const Logs& /*logs*/) {}

  /// The names that `on_epoch_end` adds to the logs, so that later callbacks may monitor them.
  virtual std::vector<std::string> added_logs() const { return {}; }
  /// BackupAndRestore saves the state, and gives it back after `on_train_begin` when it resumes.
  virtual CallbackState state() const { return {}; }
  virtual void set_state(const CallbackState& /*state*/) {}

 protected:
  // Each of these throws outside a run.
  const Model& model() const;
  const RunInfo& run() const;
  /// Prints a line clear of the progress bar, on the chief only.
  void print(std::string_view line) const;
  detail::CallbackList& owner() const;

 private:
  friend detail::CallbackList;
  detail::CallbackList* owner_ = nullptr;
};

/// One of `callbacks::…`, or an object of a class derived from CallbackHooks. Copies are handles to
/// the same callback, which serves one run at a time.
class Callback {
 public:
  template <std::derived_from<CallbackHooks> Hooks>
  Callback(Hooks hooks)
      : hooks_(std::make_shared<Hooks>(std::move(hooks))),
        follows_batches_(has_batch_hook<Hooks>) {}

  /// The object that this holds, to read after a run. Throws std::bad_cast if it is no `Hooks`.
  template <class Hooks>
  Hooks& as() const {
    return dynamic_cast<Hooks&>(*hooks_);
  }

 protected:
  Callback(std::shared_ptr<CallbackHooks> hooks, bool follows_batches)
      : hooks_(std::move(hooks)), follows_batches_(follows_batches) {}

 private:
  friend detail::CallbackList;

  template <class Hooks>
  static constexpr bool has_batch_hook = !requires {
    { &Hooks::on_train_batch_end } -> std::same_as<decltype(&CallbackHooks::on_train_batch_end)>;
    { &Hooks::on_test_batch_end } -> std::same_as<decltype(&CallbackHooks::on_test_batch_end)>;
  };

  std::shared_ptr<CallbackHooks> hooks_;
  // Logs are computed after each batch only if some callback will read them.
  bool follows_batches_;
};

}  // namespace reel
