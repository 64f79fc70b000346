// The callbacks that change the learning rate.
#include <cmath>
#include <reel/internal/option_ranges.hpp>
#include <reel/training/model.hpp>

#include "callbacks/monitor.hpp"

namespace reel::callbacks {

namespace {

class LearningRateHooks : public CallbackHooks {
 public:
  std::vector<std::string> added_logs() const override { return {"learning_rate"}; }

 protected:
  double rate() const { return model().optimizer().learning_rate(); }
  void log_rate(Logs& logs) const { logs.set("learning_rate", rate()); }

  void require_settable_rate(std::string_view name) const {
    if (model().optimizer().has_schedule()) {
      fail<ValueError>(
          "{}: the optimizer follows a schedule; give it a number as its learning_rate", name);
    }
  }

  void set_rate(double rate, int64_t epoch, int verbose) const {
    model().optimizer().set_learning_rate(rate);
    if (verbose > 0) print(fmt::format("Epoch {}: the learning rate is now {:g}", epoch + 1, rate));
  }
};

class PlateauHooks : public LearningRateHooks {
 public:
  explicit PlateauHooks(const ReduceLROnPlateauOptions& options)
      : options_(options),
        monitor_("ReduceLROnPlateau", options.monitor, options.mode, options.min_delta) {
    require_below_one({"ReduceLROnPlateau", "factor"}, options.factor);
    require_at_least({"ReduceLROnPlateau", "patience"}, options.patience, 0);
    require_at_least({"ReduceLROnPlateau", "cooldown"}, options.cooldown, 0);
    require_not_negative({"ReduceLROnPlateau", "min_lr"}, options.min_lr);
  }

  void on_train_begin() override {
    require_settable_rate("ReduceLROnPlateau");
    monitor_.begin(model(), run());
    memory_ = {};
  }

  void on_epoch_end(int64_t epoch, Logs& logs) override {
    log_rate(logs);
    const std::optional<double> current = monitor_.read(model(), logs);
    if (!current) return;
    if (memory_.cooldown > 0) {
      --memory_.cooldown;
      memory_.wait = 0;
    }
    if (monitor_.beats(*current, memory_.best)) {
      memory_.best = current;
      memory_.wait = 0;
    } else if (memory_.cooldown == 0 && ++memory_.wait >= options_.patience &&
               rate() > options_.min_lr) {
      set_rate(std::max(rate() * options_.factor, options_.min_lr), epoch, options_.verbose);
      memory_.cooldown = options_.cooldown;
      memory_.wait = 0;
    }
  }

  CallbackState state() const override { return {to_config(memory_)}; }
  void set_state(const CallbackState& state) override {
    memory_ = from_config<Memory>(state.values);
  }

 private:
  struct Memory {
    std::optional<double> best{};
    int64_t wait = 0;
    int64_t cooldown = 0;
    REEL_OPTIONS(best, wait, cooldown)
  };

  ReduceLROnPlateauOptions options_;
  detail::Monitor monitor_;
  Memory memory_;
};

class SchedulerHooks : public LearningRateHooks {
 public:
  SchedulerHooks(std::function<double(int64_t, double)> schedule, int verbose)
      : schedule_(std::move(schedule)), verbose_(verbose) {
    if (!schedule_) fail<ValueError>("LearningRateScheduler: the schedule is empty");
  }

  void on_train_begin() override { require_settable_rate("LearningRateScheduler"); }

  void on_epoch_begin(int64_t epoch) override {
    const double next = schedule_(epoch, rate());
    if (!std::isfinite(next) || next < 0) {
      fail<ValueError>(
          "LearningRateScheduler: the rate for epoch {} is {}, but must be finite and not negative",
          epoch, next);
    }
    set_rate(next, epoch, verbose_);
  }

  void on_epoch_end(int64_t /*epoch*/, Logs& logs) override { log_rate(logs); }

 private:
  std::function<double(int64_t, double)> schedule_;
  int verbose_;
};

}  // namespace

ReduceLROnPlateau::ReduceLROnPlateau(const ReduceLROnPlateauOptions& options)
    : Callback(PlateauHooks(options)) {}

LearningRateScheduler::LearningRateScheduler(std::function<double(int64_t, double)> schedule,
                                             const LearningRateSchedulerOptions& options)
    : Callback(SchedulerHooks(std::move(schedule), options.verbose)) {}

}  // namespace reel::callbacks
