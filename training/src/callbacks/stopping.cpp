// The callbacks that end a run.
#include <cmath>
#include <reel/internal/option_ranges.hpp>
#include <reel/training/model.hpp>

#include "callbacks/monitor.hpp"

namespace reel::callbacks {

namespace {

class EarlyStoppingHooks : public CallbackHooks {
 public:
  struct Memory {
    std::optional<double> best{};
    int64_t best_epoch = 0;
    int64_t wait = 0;
    std::optional<int64_t> stopped_epoch{};
    REEL_OPTIONS(best, best_epoch, wait, stopped_epoch)
  };

  explicit EarlyStoppingHooks(const EarlyStoppingOptions& options)
      : options_(options),
        monitor_("EarlyStopping", options.monitor, options.mode, options.min_delta) {
    require_at_least({"EarlyStopping", "patience"}, options.patience, 0);
  }

  const Memory& memory() const { return memory_; }

  void on_train_begin() override {
    monitor_.begin(model(), run());
    memory_ = {};
    best_weights_.clear();
  }

  void on_epoch_end(int64_t epoch, Logs& logs) override {
    const std::optional<double> current = monitor_.read(model(), logs);
    if (!current || epoch < options_.start_from_epoch) return;
    ++memory_.wait;
    if (monitor_.beats(*current, memory_.best)) {
      memory_.best = current;
      memory_.best_epoch = epoch;
      if (options_.restore_best_weights) best_weights_ = model().get_weights();
      if (monitor_.beats(*current, options_.baseline)) memory_.wait = 0;
    } else if (memory_.wait >= options_.patience && epoch > 0) {
      memory_.stopped_epoch = epoch;
      model().stop_training();
    }
  }

  void on_train_end(const Logs& /*logs*/) override {
    const bool verbose = options_.verbose > 0;
    if (verbose && memory_.stopped_epoch)
      print(fmt::format("Epoch {}: early stopping", *memory_.stopped_epoch + 1));
    if (best_weights_.empty()) return;
    if (verbose)
      print(fmt::format("Restoring the weights of epoch {}, the best", memory_.best_epoch + 1));
    model().set_weights(std::exchange(best_weights_, {}));
  }

  CallbackState state() const override { return {to_config(memory_), best_weights_}; }
  void set_state(const CallbackState& state) override {
    memory_ = from_config<Memory>(state.values);
    best_weights_ = state.tensors;
  }

 private:
  EarlyStoppingOptions options_;
  detail::Monitor monitor_;
  Memory memory_;
  Tensors best_weights_;
};

class TerminateOnNaNHooks : public CallbackHooks {
 public:
  explicit TerminateOnNaNHooks(const TerminateOnNaNOptions& options) : options_(options) {}

  void on_train_batch_end(int64_t batch, const Logs& logs) override {
    const double loss = with_context("TerminateOnNaN", [&] { return logs.at("loss"); });
    if (std::isfinite(loss)) return;
    const std::string message = fmt::format(
        "TerminateOnNaN: the loss is {} at batch {} of epoch {}", loss, batch + 1, run().epoch + 1);
    if (options_.raise_error) throw ValueError(message);
    print(message);
    model().stop_training();
  }

 private:
  TerminateOnNaNOptions options_;
};

}  // namespace

EarlyStopping::EarlyStopping(const EarlyStoppingOptions& options)
    : Callback(EarlyStoppingHooks(options)) {}

std::optional<int64_t> EarlyStopping::stopped_epoch() const {
  return as<EarlyStoppingHooks>().memory().stopped_epoch;
}

int64_t EarlyStopping::best_epoch() const { return as<EarlyStoppingHooks>().memory().best_epoch; }

TerminateOnNaN::TerminateOnNaN(const TerminateOnNaNOptions& options)
    : Callback(TerminateOnNaNHooks(options)) {}

}  // namespace reel::callbacks
