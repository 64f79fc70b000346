#include "progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <reel/internal/option_ranges.hpp>

namespace reel::detail {

namespace {

constexpr auto redraw_interval = std::chrono::milliseconds(50);
constexpr int64_t bar_width = 12;
constexpr std::string_view clear_line = "\r\x1b[K";

/// A closed or full standard output is no reason to lose a training run, so errors are ignored.
void write_now(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

bool can_redraw() {
  const char* kind = std::getenv("TERM");
  return isatty(STDOUT_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string duration(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.0f}us", seconds * 1e6);
  if (seconds < 1) return fmt::format("{:.0f}ms", seconds * 1e3);
  if (seconds < 60) return fmt::format("{:.1f}s", seconds);
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

/// Keras's names are long; the running line drops what a reader can do without.
std::string abbreviated(std::string text) {
  for (const std::string_view prefix : {"sparse_categorical_", "categorical_", "binary_"}) {
    for (size_t at = text.find(prefix); at != std::string::npos; at = text.find(prefix, at)) {
      text.erase(at, prefix.size());
    }
  }
  return text;
}

}  // namespace

int verbosity(int verbose, bool is_chief) {
  require_between("verbose", verbose, 0, 2);
  return is_chief ? verbose : 0;
}

void print_line(std::string_view line) { write_now(fmt::format("{}\n", line)); }

ProgressBar::ProgressBar(int verbose, std::string title, std::optional<int64_t> steps,
                         int64_t first_step)
    : silent_(verbose == 0),
      live_(verbose == 1 && can_redraw()),
      title_(std::move(title)),
      steps_(steps),
      first_step_(first_step) {}

ProgressBar::~ProgressBar() { erase(); }

double ProgressBar::seconds() const {
  return std::chrono::duration<double>(Clock::now() - start_).count();
}

std::string ProgressBar::count(int64_t steps_done) const {
  if (!steps_) return fmt::format("{} steps", steps_done);
  return fmt::format("{:{}}/{}", steps_done, fmt::formatted_size("{}", *steps_), *steps_);
}

void ProgressBar::draw(int64_t steps_done, const Logs& logs) {
  std::string line = fmt::format("{} {} ", title_, count(steps_done));
  if (steps_) {
    const int64_t filled =
        std::min(bar_width, bar_width * steps_done / std::max<int64_t>(*steps_, 1));
    const double left =
        seconds() * std::max<int64_t>(*steps_ - steps_done, 0) / (steps_done - first_step_);
    line += fmt::format("[{:<{}}] {} left", std::string(filled, '='), bar_width, duration(left));
  } else {
    line += duration(seconds());
  }
  if (logs.size() > 0) line += " - " + abbreviated(to_string(logs));
  // A line that wrapped could not be redrawn.
  line.resize(std::min(line.size(), terminal_width() - 1));
  write_now(fmt::format("{}{}", clear_line, line));
  drawn_ = true;
  next_draw_ = Clock::now() + redraw_interval;
}

void ProgressBar::erase() {
  if (drawn_) write_now(clear_line);
  drawn_ = false;
}

void ProgressBar::end_steps(int64_t steps_done) {
  steps_done_ = steps_done;
  seconds_per_step_ = seconds() / std::max<int64_t>(steps_done - first_step_, 1);
}

void ProgressBar::print_result(const Logs& logs) {
  if (silent_) return;
  erase();
  print_line(fmt::format("{} - {} - {} - {}/step{}{}", title_, count(steps_done_),
                         duration(seconds()), duration(seconds_per_step_),
                         logs.size() > 0 ? " - " : "", to_string(logs)));
}

}  // namespace reel::detail
