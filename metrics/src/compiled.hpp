// What CompiledLoss and CompiledMetrics share: finding each output's tensors, building on the first
// call, and going back to an earlier state.
#pragma once

#include <reel/internal/fail.hpp>
#include <reel/metrics/metric.hpp>
#include <reel/metrics/per_output.hpp>

namespace reel::detail {

using Names = std::vector<std::string>;
using Batches = std::span<const losses::Batch>;

/// Throws ValueError if a name other than "" is repeated.
void require_distinct(const Names& names);
/// The names of `count` outputs: those `listed`, or else those `given` with y_pred, or else
/// numbers.
Names output_names(const Names& listed, size_t count, const Names& given);
void require_output_count(size_t count, size_t expected);
/// Fills one batch for each of `names`.
void gather(const Names& names, const PerOutput& y_true, const PerOutput& y_pred,
            const OutputExtras& extras, std::span<losses::Batch> batches);

/// The states of some metrics. Once it has been used, taking another allocates nothing.
class Snapshot {
 public:
  void take(const Metrics& metrics);
  /// For the same metrics.
  void restore(const Metrics& metrics) const;

 private:
  std::vector<double> values_;
  std::vector<size_t> sizes_;
};

/// The outputs, as listed and then as built, and the metrics that they report.
class Compiled {
 public:
  template <class Output>
  explicit Compiled(const std::vector<Output>& outputs) {
    for (const Output& output : outputs) listed_.push_back(output.name);
    require_distinct(listed_);
  }
  virtual ~Compiled() = default;

  const Metrics& metrics() const { return metrics_; }
  void reset_state() const;
  void mark();
  void roll_back();

  /// Returns `run()` for these outputs, after building if need be. If it throws, that is undone.
  template <class Run>
  decltype(auto) once_built(size_t count, const Names& given, const Run& run) {
    if (built_) {
      require_output_count(count, names_.size());
      return run();
    }
    try {
      names_ = output_names(listed_, count, given);
      metrics_ = build();
      built_ = true;
      return run();
    } catch (...) {
      unbuild();
      throw;
    }
  }

  /// Returns `run(batches)`, likewise.
  template <class Run>
  decltype(auto) with_batches(const PerOutput& y_true, const PerOutput& y_pred,
                              const OutputExtras& extras, const Run& run) {
    return once_built(y_pred.size(), y_pred.names(), [&] {
      losses::Batch only;
      std::vector<losses::Batch> several(names_.size() == 1 ? 0 : names_.size());
      const auto batches = names_.size() == 1 ? std::span(&only, 1) : std::span(several);
      gather(names_, y_true, y_pred, extras, batches);
      return run(batches);
    });
  }

 protected:
  const Names& names() const { return names_; }
  /// Which of the listed entries serves an output.
  size_t entry_for(size_t output) const { return listed_.size() == 1 ? 0 : output; }

  /// Metrics that exist, and may hold a state, before building.
  Metrics given_metrics;

 private:
  /// The metrics to report, now that the names are known.
  virtual Metrics build() = 0;
  void unbuild();
  const Metrics& stateful() const { return built_ ? metrics_ : given_metrics; }

  Names listed_;
  Names names_;
  Metrics metrics_;
  bool built_ = false;
  Snapshot marked_;
  /// Empty until the first mark.
  std::optional<bool> built_when_marked_;
};

}  // namespace reel::detail
