#include "weights.hpp"

#include <algorithm>
#include <reel/internal/reader.hpp>

#include "json.hpp"
#include "objects.hpp"

namespace reel::keras {

namespace {

constexpr std::string_view optimizer_group = "optimizer/vars/";

std::string path_in(std::string_view group, size_t index) {
  return fmt::format("{}{}", group, index);
}

std::vector<Layer> layers_within(const Layer& layer) {
  std::vector<Layer> layers;
  for (const Sublayer& part : layer.sublayers()) layers.push_back(part.layer);
  return layers;
}

/// What each piece of an optimizer's state belongs to: its name, and its variable's id or 0.
std::vector<std::pair<std::string, uint64_t>> owners_of_state(const Optimizer& optimizer) {
  std::vector<std::pair<std::string, uint64_t>> owners;
  for (const std::string& name : optimizer.state_names()) {
    const size_t slash = name.rfind('/');
    const bool is_shared = slash == std::string::npos;
    owners.emplace_back(
        name.substr(0, slash),
        is_shared ? 0 : optimizer.trainable_variables()[std::stoul(name.substr(slash + 1))].id());
  }
  return owners;
}

/// The state of `to`, with that of `from` wherever it has the same piece.
Tensors state_taken_from(const Optimizer& from, const Optimizer& to) {
  std::map<std::pair<std::string, uint64_t>, Tensor> known;
  const Tensors old = from.state();
  for (auto& owner : owners_of_state(from)) known.emplace(std::move(owner), old[known.size()]);
  Tensors state = to.state();
  const auto owners = owners_of_state(to);
  for (size_t i = 0; i < state.size(); ++i) {
    if (const auto found = known.find(owners[i]); found != known.end()) state[i] = found->second;
  }
  return state;
}

}  // namespace

WeightPlaces::WeightPlaces(const Layer& model, LayerOrder order, Outermost outermost)
    : model_(model), order_(std::move(order)) {
  if (is_model(model)) {
    add_layer(model, "");
  } else if (outermost == Outermost::only_layer) {
    add_list({model}, "layers/");
  } else {
    add_subclassed(model);
  }
}

void WeightPlaces::add_own(const Layer& layer, const std::string& group) {
  const Variables own = layer.own_weights();
  for (size_t i = 0; i < own.size(); ++i) weights_[path_in(group + "vars/", i)] = own[i];
}

void WeightPlaces::add_layer(const Layer& layer, const std::string& group) {
  if (!placed_.insert(layer.as<LayerBase>()).second) return;
  if (is_model(layer)) return add_list(order_.of(layer), group + "layers/");
  add_own(layer, is_among(layer.class_name(), "SimpleRNN LSTM GRU") ? group + "cell/" : group);
  for (const Sublayer& part : layer.sublayers()) {
    const bool is_private = part.role == "gate_dense" && layer.class_name() == "MultiHeadAttention";
    add_layer(part.layer, group + (is_private ? "_" : "") + part.role + '/');
  }
}

void WeightPlaces::add_list(const std::vector<Layer>& layers, const std::string& group) {
  std::map<std::string, int> counts;
  for (const Layer& layer : layers) {
    const std::string stem = detail::snake_case(without_package(class_in_keras(layer)));
    const int earlier = counts[stem]++;
    add_layer(layer, earlier == 0 ? fmt::format("{}{}/", group, stem)
                                  : fmt::format("{}{}_{}/", group, stem, earlier));
  }
}

/// Keras walks a Model's attributes in order of name, and one of them, "layers", lists them all.
void WeightPlaces::add_subclassed(const Layer& model) {
  add_own(model, "");
  for (const Sublayer& part : model.sublayers()) {
    if (part.role < "layers" && !part.role.starts_with('_')) add_layer(part.layer, part.role + '/');
  }
  add_list(layers_within(model), "layers/");
}

void WeightPlaces::save_weights(io::TensorMap& datasets) const {
  for (const auto& [path, weight] : weights_) datasets[path] = weight.constant();
}

void WeightPlaces::load_weights(const io::TensorMap& datasets) const {
  for (const auto& [path, weight] : weights_) {
    const auto found = datasets.find(path);
    if (found == datasets.end()) {
      fail<FileError>("there is no {} for the weight \"{}\"", path, weight.name());
    }
    if (found->second.shape() != weight.shape()) {
      fail<FileError>("{} has shape {}, but the weight \"{}\" has {}", path, found->second.shape(),
                      weight.name(), weight.shape());
    }
  }
  for (const auto& named : datasets) {
    const std::string_view group = std::string_view(named.first).substr(0, named.first.find('/'));
    const bool is_training_state = group == "optimizer" || group.contains("metric");
    if (!is_training_state && !weights_.contains(named.first)) {
      fail<FileError>("the model has no weight for {}", io::excerpt(named.first));
    }
  }
  for (const auto& [path, weight] : weights_) weight.assign(datasets.at(path));
}

void WeightPlaces::add_trainable(const Layer& layer, std::set<const LayerBase*>& seen,
                                 Variables& all) const {
  if (!seen.insert(layer.as<LayerBase>()).second) return;
  for (const Variable& weight : layer.own_weights()) {
    if (weight.trainable()) all.push_back(weight);
  }
  for (const Layer& part : is_model(layer) ? order_.of(layer) : layers_within(layer)) {
    add_trainable(part, seen, all);
  }
}

Optimizer WeightPlaces::in_keras_order(const Optimizer& like) const {
  std::set<const LayerBase*> seen;
  Variables trainable;
  add_trainable(model_, seen, trainable);
  Optimizer reordered = Optimizer::from_config(like.config());
  if (!trainable.empty()) reordered.build(trainable);
  return reordered;
}

void WeightPlaces::save_optimizer(const Optimizer& optimizer, io::TensorMap& datasets) const {
  const Tensors state = state_taken_from(optimizer, in_keras_order(optimizer));
  for (size_t i = 0; i < state.size(); ++i) datasets[path_in(optimizer_group, i)] = state[i];
}

void WeightPlaces::load_optimizer(const Optimizer& optimizer, const io::TensorMap& datasets) const {
  Tensors saved;
  while (datasets.contains(path_in(optimizer_group, saved.size()))) {
    saved.push_back(datasets.at(path_in(optimizer_group, saved.size())));
  }
  if (saved.empty()) return;
  if (saved.size() == optimizer.state_names().size()) return optimizer.set_state(saved);
  const Optimizer reordered = in_keras_order(optimizer);
  reordered.set_state(saved);
  optimizer.build(model_.trainable_weights());
  optimizer.set_state(state_taken_from(reordered, optimizer));
}

}  // namespace reel::keras
