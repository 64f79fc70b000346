// The handle's view of a layer: its names, sub-layers, weights and state.
#include <fmt/ranges.h>

#include <algorithm>
#include <reel/internal/fail.hpp>
#include <reel/ops/creation.hpp>
#include <unordered_set>

#include "layer_state.hpp"

namespace reel {

using detail::LayerState;
using Use = LayerState::Use;

namespace {

std::atomic<uint64_t> revisions = 0;

void visit_tree(const Layer& layer, const std::string& path,
                std::unordered_set<const LayerState*>& seen,
                const std::function<void(LayerState&, const std::string&)>& visit) {
  LayerState& state = LayerState::of(layer);
  if (!seen.insert(&state).second) return;
  visit(state, path);
  for (const Sublayer& sublayer : state.sublayers) {
    visit_tree(sublayer.layer, path + sublayer.role + '/', seen, visit);
  }
}

/// The variables of these uses in a tree of layers.
std::vector<NamedVariable> variables_of(const Layer& root, std::initializer_list<Use> uses) {
  std::vector<NamedVariable> found;
  detail::for_each_layer(root, [&](const LayerState& layer, const std::string& path) {
    for (const Use use : uses) {
      for (const LayerState::Member& member : layer.members) {
        if (member.use == use) found.push_back({path + member.name, member.variable});
      }
    }
  });
  return found;
}

Variables weights_that_train(const Layer& layer, bool trainable) {
  Variables weights = layer.weights();
  std::erase_if(weights, [&](const Variable& weight) { return weight.trainable() != trainable; });
  return weights;
}

/// Runs on every training step, so it allocates nothing unless it finds one.
void find_regularized(const LayerState& layer, std::vector<const LayerState::Member*>& found) {
  for (const LayerState::Member& member : layer.members) {
    if (member.regularizer.defined() && member.variable.trainable() &&
        !std::ranges::contains(found, &member)) {
      found.push_back(&member);
    }
  }
  for (const Sublayer& sublayer : layer.sublayers) {
    find_regularized(LayerState::of(sublayer.layer), found);
  }
}

}  // namespace

void detail::note_revision() { ++revisions; }

void detail::for_each_layer(const Layer& root,
                            const std::function<void(LayerState&, const std::string&)>& visit) {
  std::unordered_set<const LayerState*> seen;
  visit_tree(root, "", seen, visit);
}

void LayerState::set_trainable(bool trainable) {
  options.trainable = trainable;
  for (const Member& member : members) {
    if (member.use == Use::trainable) member.variable.set_trainable(trainable);
  }
  note_revision();
}

void detail::label_variables(const Layer& layer, const std::string& prefix) {
  for (const NamedVariable& named :
       variables_of(layer, {Use::trainable, Use::statistic, Use::state, Use::generator})) {
    named.variable.set_name(prefix + '/' + named.path);
  }
}

Layer::Layer(std::shared_ptr<LayerBase> object) : object_(std::move(object)) {
  std::string& name = LayerState::of(*this).options.name;
  if (name.empty()) name = detail::snake_case(class_name());
}

bool Layer::built() const { return LayerState::of(*this).built; }
const std::vector<Spec>& Layer::input_specs() const { return LayerState::of(*this).input_specs; }
const std::string& Layer::name() const { return LayerState::of(*this).options.name; }
std::string Layer::class_name() const { return LayerState::object_of(*this).class_name(); }
DType Layer::dtype() const { return LayerState::of(*this).options.dtype; }
const std::vector<Sublayer>& Layer::sublayers() const { return LayerState::of(*this).sublayers; }

Layer Layer::get_layer(std::string_view role) const {
  std::vector<std::string_view> roles;
  for (const Sublayer& sublayer : sublayers()) {
    if (sublayer.role == role) return sublayer.layer;
    roles.push_back(sublayer.role);
  }
  fail<ValueError>("{}: there is no layer \"{}\"; the layers are [{}]", name(), role,
                   fmt::join(roles, ", "));
}

std::vector<NamedVariable> Layer::named_weights() const {
  return variables_of(*this, {Use::trainable, Use::statistic});
}

Variables Layer::weights() const {
  Variables weights;
  for (NamedVariable& named : named_weights()) weights.push_back(std::move(named.variable));
  return weights;
}

Variables Layer::trainable_weights() const { return weights_that_train(*this, true); }
Variables Layer::non_trainable_weights() const { return weights_that_train(*this, false); }

Variables Layer::own_weights() const {
  Variables weights;
  for (const Use use : {Use::trainable, Use::statistic}) {
    for (const LayerState::Member& member : LayerState::of(*this).members) {
      if (member.use == use) weights.push_back(member.variable);
    }
  }
  return weights;
}

int64_t Layer::count_params() const {
  int64_t count = 0;
  for (const Variable& weight : weights()) count += weight.size();
  return count;
}

Tensors Layer::get_weights() const {
  Tensors values;
  for (const Variable& weight : weights()) values.push_back(weight.constant());
  return values;
}

void Layer::set_weights(const Tensors& values) const {
  const std::vector<NamedVariable> named = named_weights();
  if (values.size() != named.size()) {
    fail<ValueError>("{}: set_weights got {} values for {} weights{}", name(), values.size(),
                     named.size(), built() ? "" : "; the layer is not built yet");
  }
  for (size_t i = 0; i < named.size(); ++i) {
    if (!values[i].defined() || values[i].is_placeholder()) {
      fail<ValueError>("{}: set_weights got no values for {}", name(), named[i].path);
    }
    if (values[i].shape() != named[i].variable.shape()) {
      fail<ShapeError>("{}: set_weights got shape {} for {}, which has shape {}", name(),
                       values[i].shape(), named[i].path, named[i].variable.shape());
    }
  }
  for (size_t i = 0; i < named.size(); ++i) named[i].variable.assign(values[i]);
}

Tensors Layer::regularization_losses() const {
  std::vector<const LayerState::Member*> regularized;
  find_regularized(LayerState::of(*this), regularized);
  Tensors losses;
  losses.reserve(regularized.size());
  for (const LayerState::Member* member : regularized) {
    losses.push_back(member->regularizer(member->variable));
  }
  return losses;
}

bool Layer::trainable() const { return LayerState::of(*this).options.trainable; }

void Layer::set_trainable(bool trainable) const {
  detail::for_each_layer(*this, [&](LayerState& layer, const std::string& /*path*/) {
    layer.set_trainable(trainable);
  });
}

uint64_t Layer::revision() { return revisions; }

std::vector<NamedVariable> Layer::named_state() const {
  return variables_of(*this, {Use::state, Use::generator});
}

void Layer::reset_state() const {
  for (const NamedVariable& named : variables_of(*this, {Use::state})) {
    named.variable.assign(zeros_like(named.variable.constant()));
  }
}

void Layer::reseed(uint64_t stream) const {
  for (const NamedVariable& named : variables_of(*this, {Use::generator})) {
    random::Generator streams = {detail::to_generator(named.variable.constant()).bits(), stream};
    named.variable.assign(detail::to_tensor(streams.split()));
  }
}

}  // namespace reel
