#pragma once

#include <chrono>
#include <cstdint>
#include <reel/internal/serial_scope.hpp>

namespace reel::detail {

/// Chooses between one thread and all of them for a model's short steps, by trying both now and
/// then.
///
/// Whether more threads pay depends on how fast the cores pass data, and on what else is running,
/// which no rule about sizes can know. Results are the same either way.
class ThreadChoice {
 public:
  using Duration = std::chrono::steady_clock::duration;

  template <class Step>
  void run(const Step& step) {
    const auto now = [timed = is_timed()] {
      return timed ? std::chrono::steady_clock::now().time_since_epoch() : Duration();
    };
    const SerialScope scope(is_serial());
    const Duration start = now();
    step();
    finish(now() - start);
  }

  /// Whether the coming step should run on one thread, and whether `finish` needs its duration.
  bool is_serial() const { return is_timed() ? step_ >= trial_steps : serial_wins_; }
  bool is_timed() const { return step_ < (tries_serial_ ? 2 : 1) * trial_steps; }

  void finish(Duration duration) {
    // A trial's first steps move the data to the cores that now use it.
    if (is_timed() && step_ % trial_steps >= settling_steps)
      (is_serial() ? serial_ : shared_) += duration;
    if (++step_ == trial_steps) {
      // While all threads stay well ahead of one thread's last time, that is seldom taken again.
      const bool is_clear = ++rounds_ % rounds_between_retrials != 0 && 4 * shared_ < 3 * serial_;
      tries_serial_ = !is_clear && shared_ <= (trial_steps - settling_steps) * longest_step_tried;
      serial_wins_ = false;
      if (tries_serial_) serial_ = {};
    } else if (step_ == 2 * trial_steps) {
      serial_wins_ = tries_serial_ && serial_ < shared_;
    } else if (step_ == steps_between_trials) {
      step_ = 0;
      shared_ = {};
    }
  }

 private:
  static constexpr int64_t trial_steps = 8;
  static constexpr int64_t settling_steps = 3;
  static constexpr int64_t steps_between_trials = 512;
  static constexpr int64_t rounds_between_retrials = 16;
  static constexpr Duration longest_step_tried = std::chrono::milliseconds(2);

  int64_t step_ = 0;
  int64_t rounds_ = 0;
  Duration shared_{};
  Duration serial_{};
  bool tries_serial_ = false;
  bool serial_wins_ = false;
};

}  // namespace reel::detail
