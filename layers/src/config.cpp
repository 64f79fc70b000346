// Describing a layer. Making one from its description is in from_config.cpp, which links them all.
#include <map>

#include "layer_state.hpp"
#include "model_base.hpp"
#include "outermost.hpp"

namespace reel {

using detail::LayerState;

namespace {

/// Numbers the layers that the outermost `config` call meets, so that one that is described in
/// several places is made once.
using Identities = detail::Outermost<std::map<uint64_t, int64_t>>;

Config describe(const Layer& layer) {
  Config options = LayerState::object_of(layer).options();
  const Config common = to_config(LayerState::of(layer).options);
  for (size_t i = 0; i < common.keys().size(); ++i) {
    // A class may keep the activity regularizer to itself, for its sub-layers.
    if (common.values()[i].is_null() && options.find(common.keys()[i]) != nullptr) continue;
    options.set(common.keys()[i], common.values()[i]);
  }
  return Config::object({{"class_name", layer.class_name()}, {"config", options}});
}

}  // namespace

Config detail::describe_shape(const Shape& shape) {
  Config sizes = Config::list();
  for (const int64_t size : shape) sizes.push_back(size == unknown ? Config() : Config(size));
  return sizes;
}

Config Layer::config() const {
  if (auto* ids = Identities::current) {
    Config config = describe(*this);
    config.set("id", ids->try_emplace(LayerState::of(*this).serial, ids->size()).first->second);
    return config;
  }
  Identities identities;
  Config config = describe(*this);
  // By path, since not every class describes its sub-layers.
  Config frozen = Config::list();
  detail::for_each_layer(*this, [&](const LayerState& layer, const std::string& path) {
    if (!layer.options.trainable) frozen.push_back(path);
  });
  if (!frozen.as_list().empty()) config.set("frozen", std::move(frozen));
  if (built()) {
    Config inputs = Config::list();
    for (const Spec& spec : input_specs()) inputs.push_back(detail::describe_input(spec, ""));
    config.set("build_config", Config::object({{"inputs", inputs}}));
  }
  return config;
}

}  // namespace reel
