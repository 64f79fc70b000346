#include "tracked_metrics.hpp"

#include <reel/ops/creation.hpp>
#include <reel/ops/reductions.hpp>

#include "names.hpp"

namespace reel::detail {

namespace {

/// Calls `use(metric, its state)` for each part of what `save_state` wrote.
template <class Use>
void unpack(const Metrics& metrics, std::span<const double> packed, const Use& use) {
  for (const Metric& metric : metrics) {
    if (packed.empty() || !(packed[0] >= 0 && packed[0] < static_cast<double>(packed.size()))) {
      fail<ValueError>("there is no state for the metric \"{}\"", metric.name());
    }
    const auto count = static_cast<size_t>(packed[0]);
    use(metric, packed.subspan(1, count));
    packed = packed.subspan(1 + count);
  }
  if (!packed.empty())
    fail<ValueError>("there is state for more than the {} metrics", metrics.size());
}

}  // namespace

TrackedMetrics::TrackedMetrics(Metrics metrics) : metrics_(std::move(metrics)) {
  auto names = std::make_shared<std::vector<std::string>>();
  for (const Metric& metric : metrics_) names->push_back(metric.name());
  if (const auto name = repeated_name(*names))
    fail<ValueError>("two metrics are named \"{}\"", *name);
  names_ = std::move(names);
}

void TrackedMetrics::reset() const {
  for (const Metric& metric : metrics_) metric.reset_state();
}

Logs TrackedMetrics::logs() const {
  Logs logs(names_);
  double* value = logs.values().data();
  for (const Metric& metric : metrics_) {
    const Tensor result = metric.result();
    *value++ = (result.size() == 1 ? result : mean(result)).item<double>();
  }
  return logs;
}

Logs TrackedMetrics::merged_logs(Strategy& strategy) const {
  std::vector<double> packed;
  save_state(packed);
  TrackedMetrics merged = *this;
  for (Metric& metric : merged.metrics_) metric = metric.clone();
  for (const Tensor& part : strategy.all_gather(tensor(packed)))
    merged.merge_state(part.to_vector<double>());
  return merged.logs();
}

void TrackedMetrics::save_state(std::vector<double>& packed) const {
  packed.clear();
  for (const Metric& metric : metrics_) {
    const std::span<const double> state = metric.state();
    packed.push_back(static_cast<double>(state.size()));
    packed.append_range(state);
  }
}

void TrackedMetrics::restore_state(std::span<const double> packed) const {
  unpack(metrics_, packed, [](const Metric& metric, std::span<const double> state) {
    metric.clone().set_state(state);
  });
  unpack(metrics_, packed,
         [](const Metric& metric, std::span<const double> state) { metric.set_state(state); });
}

void TrackedMetrics::merge_state(std::span<const double> packed) const {
  unpack(metrics_, packed,
         [](const Metric& metric, std::span<const double> state) { metric.merge_state(state); });
}

}  // namespace reel::detail
