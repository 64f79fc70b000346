#pragma once

#include <chrono>
#include <cstdio>
#include <optional>
#include <reel/training/logs.hpp>

namespace reel::detail {

/// `verbose` on the chief, and 0 on other ranks. Throws ValueError unless it is 0, 1 or 2.
int verbosity(int verbose, bool is_chief);
/// Writes a line to standard output at once.
void print_line(std::string_view line);

/// The progress of one epoch or evaluation, on standard output. On a terminal it is a bar that is
/// redrawn in place; anywhere else, and if `verbose` is 2, one plain line at the end.
class ProgressBar {
 public:
  ProgressBar(int verbose, std::string title, std::optional<int64_t> steps, int64_t first_step = 0);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// Whether it is time to `draw`. Cheap enough to ask at every step.
  bool is_due() const { return live_ && Clock::now() >= next_draw_; }
  void draw(int64_t steps_done, const Logs& logs);
  /// Removes the bar, so that others can print.
  void erase();
  /// Stops the clock, so that validation does not count as time for each step.
  void end_steps(int64_t steps_done);
  void print_result(const Logs& logs);

 private:
  using Clock = std::chrono::steady_clock;

  double seconds() const;
  std::string count(int64_t steps_done) const;

  bool silent_;
  bool live_;
  bool drawn_ = false;
  std::string title_;
  std::optional<int64_t> steps_;
  int64_t first_step_;
  int64_t steps_done_ = 0;
  double seconds_per_step_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

}  // namespace reel::detail
