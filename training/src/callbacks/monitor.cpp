#include "callbacks/monitor.hpp"

#include <cmath>
#include <reel/training/model.hpp>

#include "names.hpp"

namespace reel::detail {

namespace {

bool is_validation(std::string_view name) { return name.starts_with(validation_prefix); }

}  // namespace

Monitor::Monitor(std::string_view owner, std::string name, callbacks::Mode mode, double min_delta)
    : owner_(owner), name_(std::move(name)), mode_(mode), min_delta_(std::abs(min_delta)) {
  if (!std::isfinite(min_delta)) fail<ValueError>("{}: min_delta is {}", owner, min_delta);
}

void Monitor::begin(const Model& model, const RunInfo& run) {
  validates_ = run.validates;
  if (!run.log_names) return;
  with_context(owner_, [&] {
    if (!validates_ && is_validation(name_) &&
        position_of(*run.log_names, name_) == run.log_names->size()) {
      fail<ValueError>("cannot monitor \"{}\": fit has no validation_data or validation_split",
                       name_);
    }
    require_name(*run.log_names, name_, "metric to monitor called");
  });
  choose_direction(model);
}

std::optional<double> Monitor::read(const Model& model, const Logs& logs) {
  if (validates_ && is_validation(name_) && std::ranges::none_of(logs.names(), is_validation))
    return std::nullopt;
  const double value = with_context(owner_, [&] { return logs.at(name_); });
  choose_direction(model);
  return value;
}

void Monitor::choose_direction(const Model& model) {
  if (mode_.word() != "auto") return;
  std::string_view plain = name_;
  if (is_validation(plain)) plain.remove_prefix(validation_prefix.size());
  if (plain == "loss" || plain.ends_with("_loss")) mode_ = "min";
  for (const Metric& metric : model.metrics()) {
    if (metric.name() != plain || metric.direction() == metrics::Direction::unspecified) continue;
    mode_ = metric.direction() == metrics::Direction::up ? "max" : "min";
  }
  if (mode_.word() == "auto") {
    fail<ValueError>(
        R"({}: cannot tell whether "{}" should rise or fall; set mode to "min" or "max")", owner_,
        name_);
  }
}

bool Monitor::beats(double value, std::optional<double> reference) const {
  if (!reference) return !std::isnan(value);
  return mode_.word() == "max" ? value - min_delta_ > *reference : value + min_delta_ < *reference;
}

}  // namespace reel::detail
