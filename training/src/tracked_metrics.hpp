#pragma once

#include <reel/metrics/metric.hpp>
#include <reel/training/logs.hpp>
#include <reel/training/strategy.hpp>

namespace reel::detail {

/// All the metrics that a model logs, handled as one.
class TrackedMetrics {
 public:
  /// Throws ValueError if two have one name.
  explicit TrackedMetrics(Metrics metrics = {});

  const Metrics& all() const { return metrics_; }
  const std::vector<std::string>& names() const { return *names_; }
  void reset() const;

  Logs logs() const;
  /// The logs of all that every rank has seen. This rank's own state does not change.
  Logs merged_logs(Strategy& strategy) const;

  /// Writes each metric's number of values, and then those values.
  void save_state(std::vector<double>& packed) const;
  /// Throws ValueError, and changes nothing, unless that came from metrics like these.
  void restore_state(std::span<const double> packed) const;
  /// Adds to the metrics what those others had seen.
  void merge_state(std::span<const double> packed) const;

 private:
  Metrics metrics_;
  Logs::Names names_;
};

}  // namespace reel::detail
