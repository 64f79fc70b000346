#include <cmath>
#include <ostream>
#include <reel/core/options.hpp>
#include <reel/training/logs.hpp>

#include "names.hpp"

namespace reel {

using detail::position_of;
using detail::require_name;

double Logs::at(std::string_view name) const {
  return values()[require_name(names(), name, "metric")];
}

std::optional<double> Logs::find(std::string_view name) const {
  const size_t position = position_of(names(), name);
  return position < size() ? std::optional(values()[position]) : std::nullopt;
}

void Logs::set(std::string_view name, double value) {
  const size_t position = position_of(names(), name);
  if (position == size()) {
    auto longer = std::make_shared<std::vector<std::string>>(names().begin(), names().end());
    longer->emplace_back(name);
    Logs grown(std::move(longer));
    std::ranges::copy(values(), grown.values().begin());
    *this = std::move(grown);
  }
  values()[position] = value;
}

std::string to_string(const Logs& logs) {
  std::vector<std::string> entries;
  for (size_t i = 0; i < logs.size(); ++i) {
    const double value = logs.values()[i];
    const bool plain = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7);
    entries.push_back(plain ? fmt::format("{}: {:.4f}", logs.names()[i], value)
                            : fmt::format("{}: {:.4e}", logs.names()[i], value));
  }
  return fmt::to_string(fmt::join(entries, " - "));
}

std::ostream& operator<<(std::ostream& out, const Logs& logs) { return out << to_string(logs); }

bool History::contains(std::string_view name) const {
  return position_of(names_, name) < names_.size();
}

const std::vector<double>& History::at(std::string_view name) const& {
  return values_[require_name(names_, name, "metric")];
}

void History::append(int64_t epoch, const Logs& logs) {
  epochs_.push_back(epoch);
  for (size_t i = 0; i < logs.size(); ++i) {
    const size_t position = position_of(names_, logs.names()[i]);
    if (position == names_.size()) {
      names_.push_back(logs.names()[i]);
      values_.emplace_back();
    }
    values_[position].push_back(logs.values()[i]);
  }
}

Config History::config() const {
  Config values = Config::object();
  for (size_t i = 0; i < names_.size(); ++i) {
    values.append(names_[i], Codec<std::vector<double>>::encode(values_[i]));
  }
  return Config::object(
      {{"epoch", Codec<std::vector<int64_t>>::encode(epochs_)}, {"history", values}});
}

History History::from_config(const Config& config) {
  History history;
  history.epochs_ = Codec<std::vector<int64_t>>::decode(config.at("epoch"));
  history.names_ = config.at("history").keys();
  for (const Config& values : config.at("history").values()) {
    history.values_.push_back(Codec<std::vector<double>>::decode(values));
  }
  return history;
}

}  // namespace reel
