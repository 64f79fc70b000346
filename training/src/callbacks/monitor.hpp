#pragma once

#include <reel/training/callbacks.hpp>

namespace reel::detail {

/// One logged value that a callback watches.
class Monitor {
 public:
  /// Errors start with `owner`, the callback's class.
  Monitor(std::string_view owner, std::string name, callbacks::Mode mode, double min_delta = 0);

  /// Throws ValueError if it is plain already that the run will not log the value.
  void begin(const Model& model, const RunInfo& run);
  /// The value; or nothing if this is an epoch without validation.
  std::optional<double> read(const Model& model, const Logs& logs);
  /// Whether `value` beats `reference` by more than `min_delta`. Any number beats none; NaN never
  /// does.
  bool beats(double value, std::optional<double> reference) const;

 private:
  void choose_direction(const Model& model);

  std::string_view owner_;
  std::string name_;
  callbacks::Mode mode_;
  double min_delta_;
  bool validates_ = false;
};

}  // namespace reel::detail
