#pragma once

#include <initializer_list>
#include <reel/core/options.hpp>
#include <vector>

namespace reel::losses {

/// An option that is one number or a list of them: `0.3`, or `{0.3, 0.6}`.
struct OneOrMany {
  OneOrMany() = default;
  OneOrMany(double one) : values{one} {}
  OneOrMany(std::initializer_list<double> many) : values(many) {}
  OneOrMany(std::vector<double> many) : values(std::move(many)) {}

  /// Null, a number or a list.
  Config config() const {
    if (values.empty()) return {};
    return values.size() == 1 ? Config(values[0]) : Codec<std::vector<double>>::encode(values);
  }
  static OneOrMany from_config(const Config& config) {
    return Codec<std::vector<double>>::decode(config);
  }

  std::vector<double> values;
};

}  // namespace reel::losses
