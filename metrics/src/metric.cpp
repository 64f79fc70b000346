#include <algorithm>
#include <reel/core/no_recording.hpp>
#include <reel/internal/class_table.hpp>
#include <reel/internal/targets.hpp>
#include <reel/metrics/metric.hpp>
#include <reel/ops/conversion.hpp>

#include "define.hpp"

namespace reel {

struct Metric::Ledger {
  std::vector<double> totals;
  /// A batch is measured here first, so that one that is refused leaves no trace.
  std::vector<double> incoming;
};

namespace {

void fold(const Metric::Definition& definition, std::vector<double>& totals,
          const std::vector<double>& incoming) {
  if (totals.empty()) {
    totals = incoming;
  } else if (definition.merge) {
    definition.merge(totals, incoming);
  } else {
    for (size_t i = 0; i < totals.size(); ++i) totals[i] += incoming[i];
  }
}

/// What two metrics must share for their states to mean the same.
Config essentials(const Metric::Definition& definition) {
  Config options = definition.config;
  options.take("name");
  options.take("dtype");
  return Config::list({definition.class_name, options});
}

}  // namespace

Metric::Metric(Definition definition) : state_(std::make_shared<Ledger>()) {
  if (definition.options.name.empty()) definition.options.name = definition.class_name;
  if (!definition.measure || !definition.result || definition.state_size == 0) {
    fail<ValueError>("{}: a metric needs measure, result and a state_size", definition.class_name);
  }
  if (!definition.per_column) state_->totals.resize(definition.state_size);
  definition_ = std::make_shared<const Definition>(std::move(definition));
}

void Metric::update_state(const Tensor& y_true, const Tensor& y_pred,
                          const Tensor& sample_weight) const {
  if (!definition_->takes_values) return update_state({y_true, y_pred, sample_weight});
  if (sample_weight.defined()) {
    fail<ValueError>("{}: takes values and their weights, but got three tensors", name());
  }
  update_state({.y_pred = y_true, .sample_weight = y_pred});
}

void Metric::update_state(const losses::Batch& batch) const {
  const Definition& definition = *definition_;
  Ledger& state = *state_;
  with_context(name(), [&] {
    losses::require_defined(definition.takes_values ? batch.y_pred : batch.y_true, batch.y_pred);
    size_t size = definition.state_size;
    if (definition.per_column) {
      const int64_t columns = metrics::column_count(batch.y_pred);
      if (!state.totals.empty() && state.totals.size() != size * columns) {
        fail<ShapeError>("y_pred is {}, but earlier batches had {} columns", batch.y_pred.shape(),
                         state.totals.size() / size);
      }
      size *= columns;
    }
    state.incoming.assign(size, 0);
    const NoRecording no_recording;
    definition.measure(batch, state.incoming);
  });
  fold(definition, state.totals, state.incoming);
}

Tensor Metric::result() const {
  const NoRecording no_recording;
  const Tensor value = definition_->result(state_->totals);
  const std::optional<DType> dtype = definition_->options.dtype;
  return cast(value, dtype && is_float(*dtype) ? *dtype : DType::float64);
}

void Metric::reset_state() const { std::ranges::fill(state_->totals, 0); }

void Metric::merge_state(const Metric& other) const { merge_state(std::vector{other}); }

void Metric::merge_state(const std::vector<Metric>& others) const {
  const Metric merged = clone();
  merged.set_state(state());
  for (const Metric& other : others) {
    if (essentials(*other.definition_) != essentials(*definition_)) {
      fail<ValueError>("{}: cannot merge {} into {}: the class and options must be the same",
                       name(), other.config().dump(), config().dump());
    }
    merged.merge_state(other.state());
  }
  set_state(merged.state());
}

std::span<const double> Metric::state() const { return state_->totals; }

void Metric::set_state(std::span<const double> state) const {
  require_size(state.size());
  if (state.data() != state_->totals.data()) state_->totals.assign(state.begin(), state.end());
}

void Metric::merge_state(std::span<const double> state) const {
  require_size(state.size());
  std::vector<double>& totals = state_->totals;
  if (state.empty()) return;
  if (!totals.empty() && totals.size() != state.size()) {
    fail<ValueError>("{}: cannot merge a state of {} columns into one of {}", name(),
                     state.size() / definition_->state_size,
                     totals.size() / definition_->state_size);
  }
  state_->incoming.assign(state.begin(), state.end());
  fold(*definition_, totals, state_->incoming);
}

void Metric::require_size(size_t size) const {
  const size_t unit = definition_->state_size;
  if (definition_->per_column ? size % unit != 0 : size != unit) {
    fail<ValueError>("{}: got a state of {} numbers, but it has {}{}", name(), size, unit,
                     definition_->per_column ? " for each column" : "");
  }
}

Metric Metric::clone() const {
  Metric copy = *this;
  copy.state_ = std::make_shared<Ledger>();
  if (!definition_->per_column) copy.state_->totals.resize(definition_->state_size);
  return copy;
}

Metric Metric::renamed(std::string name) const {
  Definition definition = *definition_;
  definition.options.name = std::move(name);
  Metric copy(std::move(definition));
  copy.state_ = state_;
  return copy;
}

Config Metric::config() const {
  // Keras has no class for the accuracy that shapes decide, and saves it as its word.
  if (metrics::is_any_accuracy(definition_->class_name)) return definition_->class_name;
  return losses::config_of(*definition_);
}

}  // namespace reel
