#include "model_base.hpp"

#include <algorithm>
#include <reel/internal/fail.hpp>

#include "layer_state.hpp"

namespace reel::detail {

void Names::reserve(const std::string& name) {
  if (!taken_.insert(name).second) {
    fail<ValueError>("two layers or inputs of one model are named \"{}\"", name);
  }
}

std::string Names::claim(const std::string& preferred, const std::string& stem) {
  std::string name = preferred;
  while (!taken_.insert(name).second) name = fmt::format("{}_{}", stem, ++counts_[stem]);
  return name;
}

void Names::release(const std::string& name) {
  taken_.erase(name);
  counts_.clear();
}

ModelBase::ModelBase(const ModelOptions& options)
    : LayerBase({.name = options.name, .trainable = options.trainable},
                {.cast = LayerTraits::Cast::none}) {}

void ModelBase::adopt(std::span<const Layer> layers) {
  const auto key = [](const Layer& layer) { return &LayerState::object_of(layer); };
  std::vector<Layer> fresh;
  std::set<const LayerBase*> seen;
  for (const Layer& layer : layers) {
    if (!roles_.contains(key(layer)) && seen.insert(key(layer)).second) fresh.push_back(layer);
  }

  // Names that users gave come first, then those from other models, and then the rest.
  std::vector<Layer> by_claim = fresh;
  std::ranges::sort(by_claim, [](const Layer& a, const Layer& b) {
    const LayerState& first = LayerState::of(a);
    const LayerState& second = LayerState::of(b);
    return std::pair(second.naming, first.serial) < std::pair(first.naming, second.serial);
  });
  for (const Layer& layer : by_claim) {
    std::string role = layer.name();
    if (LayerState::of(layer).naming == LayerState::Naming::by_user) {
      names.reserve(role);
    } else {
      role = names.claim(role, snake_case(layer.class_name()));
    }
    roles_[key(layer)] = role;
  }
  for (const Layer& layer : fresh) add_layer(role_of(layer), layer);
}

void ModelBase::keep_first(size_t count) {
  for (auto& sublayers = LayerState::of(*this).sublayers; sublayers.size() > count;
       sublayers.pop_back()) {
    names.release(sublayers.back().role);
    roles_.erase(&LayerState::object_of(sublayers.back().layer));
  }
  note_revision();
}

const std::string& ModelBase::role_of(const Layer& layer) const {
  return roles_.at(&LayerState::object_of(layer));
}

Config ModelBase::describe(const Layer& layer) const {
  Config config = layer.config();
  Config options = config.at("config");
  options.set("name", role_of(layer));
  config.set("config", std::move(options));
  return config;
}

void ModelBase::mark_built(std::span<const Tensor> inputs) {
  LayerState& state = LayerState::of(*this);
  for (const Tensor& input : inputs) state.input_specs.push_back(input.spec());
  state.built = state.has_weights = true;
}

}  // namespace reel::detail
