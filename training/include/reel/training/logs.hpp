#pragma once

#include <array>
#include <iosfwd>
#include <memory>
#include <optional>
#include <reel/core/config.hpp>
#include <span>
#include <string>
#include <vector>

namespace reel {

/// Named numbers in a fixed order: the loss, then the metrics. A metric with several values, such
/// as one for each class, is logged as their mean.
class Logs {
 public:
  using Names = std::shared_ptr<const std::vector<std::string>>;

  Logs() = default;
  /// A zero for each name. The names are shared, so that a step's logs allocate nothing.
  explicit Logs(Names names) : names_(std::move(names)) {
    if (size() > few_.size()) many_.resize(size());
  }

  size_t size() const { return names().size(); }
  std::span<const std::string> names() const {
    return names_ ? *names_ : std::span<const std::string>();
  }
  std::span<const double> values() const {
    return {many_.empty() ? few_.data() : many_.data(), size()};
  }
  std::span<double> values() { return {many_.empty() ? few_.data() : many_.data(), size()}; }

  /// Throws ValueError, listing the names, if this is not one of them.
  double at(std::string_view name) const;
  std::optional<double> find(std::string_view name) const;
  bool contains(std::string_view name) const { return find(name).has_value(); }
  /// Replaces a value, or adds it at the end.
  void set(std::string_view name, double value);

 private:
  Names names_;
  std::array<double, 6> few_{};
  std::vector<double> many_;
};

/// "loss: 0.3121 - accuracy: 0.8840".
std::string to_string(const Logs& logs);
std::ostream& operator<<(std::ostream& out, const Logs& logs);

/// The logs of each epoch of one `fit`.
class History {
 public:
  /// The epochs that ran, counted from 0.
  const std::vector<int64_t>& epoch() const { return epochs_; }
  const std::vector<std::string>& names() const { return names_; }
  bool contains(std::string_view name) const;
  /// One value for each epoch that logged `name`. Throws ValueError, listing the names, if none
  /// did.
  const std::vector<double>& at(std::string_view name) const&;
  std::vector<double> at(std::string_view name) && { return at(name); }

  void append(int64_t epoch, const Logs& logs);

  Config config() const;
  static History from_config(const Config& config);
  bool operator==(const History&) const = default;

 private:
  std::vector<int64_t> epochs_;
  std::vector<std::string> names_;
  std::vector<std::vector<double>> values_;
};

}  // namespace reel
