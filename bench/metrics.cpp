#include <reel/metrics.hpp>

#include "reel_targets.hpp"

namespace bench {

namespace {

Step time_metric(const Arguments& words) {
  const Targets targets(words);
  return [metric = reel::Metric::from_config(config_of(targets)),
          batch = reel::losses::Batch{tensor_of(targets.y_true), tensor_of(targets.y_pred)}] {
    metric.update_state(batch);
  };
}

}  // namespace

Kinds metric_kinds() { return {{"metric", time_metric}}; }

}  // namespace bench
