// What the tests of layers share.
#pragma once

#include <reel/layers.hpp>

#include "support/testing.hpp"

namespace reel::testing {

/// A user's own layer, with a weight and a sub-layer.
struct Residual : LayerBase {
  explicit Residual(int64_t width) : units(width) {}

  int64_t units;
  Layer inner = add_layer("inner", layers::Dense(units));
  Variable gain;

  void build(const Shape& input) override {
    gain = add_weight("gain", {input[-1]}, {.initializer = initializers::Ones()});
  }
  Tensor call(const Tensor& x, CallContext& /*context*/) const override {
    return x + gain * inner(x);
  }
  Config options() const override { return Config::object({{"units", units}}); }
};

/// The paths, with spaces between.
inline std::string paths_of(const std::vector<NamedVariable>& variables) {
  std::string paths;
  for (const NamedVariable& named : variables) paths += (paths.empty() ? "" : " ") + named.path;
  return paths;
}

/// The roles of the sub-layers, with spaces between.
inline std::string roles_of(const Layer& layer) {
  std::string roles;
  for (const Sublayer& part : layer.sublayers()) roles += (roles.empty() ? "" : " ") + part.role;
  return roles;
}

/// The layer after a trip through JSON text, with the same weights.
inline Layer reloaded(const Layer& layer) {
  Layer copy = Layer::from_config(Config::parse(layer.config().dump()));
  copy.set_weights(layer.get_weights());
  return copy;
}

/// Two sequences of four ids, of which the first has two steps of padding.
inline Tensor padded_ids() { return tensor<int32_t>({3, 1, 0, 0, 2, 5, 4, 1}, {2, 4}); }

}  // namespace reel::testing
