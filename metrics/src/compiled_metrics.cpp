#include <algorithm>
#include <reel/metrics/compiled_metrics.hpp>

#include "compiled.hpp"

namespace reel {

namespace {

/// Adds `metric` to `all`, with a name and a state that no other there has.
void add_distinct(Metrics& all, const Metric& metric, const std::string& prefix, bool weighted) {
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::any_of(all, [&](const Metric& other) { return other.name() == name; });
  };
  std::string stem = prefix + metric.name();
  if (weighted && is_taken(stem)) stem = prefix + "weighted_" + metric.name();
  std::string name = stem;
  for (int number = 1; is_taken(name); ++number) name = fmt::format("{}_{}", stem, number);
  const bool is_used = std::ranges::any_of(
      all, [&](const Metric& other) { return other.shares_state_with(metric); });
  all.push_back((is_used ? metric.clone() : metric).renamed(name));
}

}  // namespace

struct CompiledMetrics::Body final : detail::Compiled {
  /// What one of the metrics is updated with.
  struct Feed {
    size_t output;
    bool weighted;
  };

  explicit Body(std::vector<Output> listed) : Compiled(listed), outputs(std::move(listed)) {
    for (const Output& output : outputs) {
      for (const Metrics* list : {&output.metrics, &output.weighted_metrics}) {
        given_metrics.append_range(*list);
      }
    }
  }

  Metrics build() override {
    Metrics all;
    feeds.clear();
    for (const bool weighted : {false, true}) {
      for (size_t i = 0; i < names().size(); ++i) {
        const Output& output = outputs[entry_for(i)];
        for (const Metric& metric : weighted ? output.weighted_metrics : output.metrics) {
          add_distinct(all, metric, names().size() > 1 ? names()[i] + "_" : "", weighted);
          feeds.push_back({i, weighted});
        }
      }
    }
    return all;
  }

  void update(detail::Batches batches) {
    // A single metric guards its own state.
    if (feeds.size() <= 1) return update_each(batches);
    before_update.take(metrics());
    try {
      update_each(batches);
    } catch (...) {
      before_update.restore(metrics());
      throw;
    }
  }

  void update_each(detail::Batches batches) const {
    for (size_t i = 0; i < feeds.size(); ++i) {
      const losses::Batch& batch = batches[feeds[i].output];
      if (feeds[i].weighted || !batch.sample_weight.defined()) {
        metrics()[i].update_state(batch);
      } else {
        metrics()[i].update_state({batch.y_true, batch.y_pred, {}, batch.mask, batch.logits});
      }
    }
  }

  std::vector<Output> outputs;
  std::vector<Feed> feeds;
  detail::Snapshot before_update;
};

CompiledMetrics::CompiledMetrics(std::vector<Output> outputs)
    : body_(with_context("CompiledMetrics",
                         [&] { return std::make_shared<Body>(std::move(outputs)); })) {}

void CompiledMetrics::update_state(const PerOutput& y_true, const PerOutput& y_pred,
                                   const OutputExtras& extras) const {
  with_context("CompiledMetrics", [&] {
    body_->with_batches(y_true, y_pred, extras,
                        [&](detail::Batches batches) { body_->update(batches); });
  });
}

void CompiledMetrics::update_state(std::span<const losses::Batch> batches) const {
  with_context("CompiledMetrics",
               [&] { body_->once_built(batches.size(), {}, [&] { body_->update(batches); }); });
}

const Metrics& CompiledMetrics::metrics() const { return body_->metrics(); }
void CompiledMetrics::reset_state() const { body_->reset_state(); }
void CompiledMetrics::mark() const { body_->mark(); }
void CompiledMetrics::roll_back() const { body_->roll_back(); }

}  // namespace reel
