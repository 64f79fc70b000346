#include <reel/layers/constraints.hpp>

#include "builtin.hpp"

namespace reel::constraints {

namespace {

/// Moves each norm `rate` of the way into [low, high].
Constraint limit_norms(const char* class_name, Config options, const Axes& axis, double low,
                       double high, double rate) {
  require_not_negative({class_name, "min_value"}, low);
  if (!(high >= low)) {
    fail<ValueError>("{}: max_value is {}, but must be at least {}", class_name, high, low);
  }
  return {class_name, std::move(options), [=](const Tensor& weight) {
            constexpr double epsilon = 1e-7;
            const Tensor norms = sqrt(sum(square(weight), axis, true));
            const Tensor desired = clip(norms, low, high) * rate + norms * (1 - rate);
            return weight * (desired / (norms + epsilon));
          }};
}

}  // namespace

Constraint NonNeg() {
  return {"NonNeg", Config::object(), [](const Tensor& weight) { return maximum(weight, 0); }};
}

Constraint MaxNorm(const MaxNormOptions& options) {
  return limit_norms("MaxNorm", to_config(options), options.axis, 0, options.max_value, 1);
}

Constraint UnitNorm(const UnitNormOptions& options) {
  return limit_norms("UnitNorm", to_config(options), options.axis, 1, 1, 1);
}

Constraint MinMaxNorm(const MinMaxNormOptions& options) {
  return limit_norms("MinMaxNorm", to_config(options), options.axis, options.min_value,
                     options.max_value, options.rate);
}

}  // namespace reel::constraints
