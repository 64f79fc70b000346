#pragma once

#include <initializer_list>
#include <memory>
#include <reel/metrics/metric.hpp>
#include <reel/metrics/per_output.hpp>

namespace reel {

/// The metrics of a whole model, matched to its outputs as CompiledLoss matches losses. A cheap
/// handle whose copies share them, for one thread at a time.
///
/// Its first update fixes the number and names of the outputs. One that throws changes nothing.
class CompiledMetrics {
 public:
  struct Output {
    std::string name{};
    /// These see the masks, but not the sample weights.
    Metrics metrics{};
    Metrics weighted_metrics{};
  };

  /// One entry for each output; or one with no name, which serves any number of outputs. The
  /// metrics given are the ones updated; one that is used again is cloned.
  explicit CompiledMetrics(std::vector<Output> outputs);
  explicit CompiledMetrics(std::initializer_list<Output> outputs)
      : CompiledMetrics(std::vector(outputs)) {}
  CompiledMetrics() : CompiledMetrics({Output()}) {}

  void update_state(const PerOutput& y_true, const PerOutput& y_pred,
                    const OutputExtras& extras = {}) const;
  /// The same from one batch for each output, in order.
  void update_state(std::span<const losses::Batch> batches) const;

  /// Nothing before the first update. Then all the unweighted metrics and all the weighted ones,
  /// named as in Keras: "<output>_<name>" if there are several outputs, and where a name is taken,
  /// with "weighted_" before or a number after it.
  const Metrics& metrics() const;
  void reset_state() const;

  /// `roll_back` undoes all updates since `mark`, so that a step that fails later leaves no trace.
  void mark() const;
  void roll_back() const;

 private:
  struct Body;
  std::shared_ptr<Body> body_;
};

}  // namespace reel
