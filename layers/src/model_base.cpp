#include "model_base.hpp"

#include <algorithm>
#include <reel/internal/fail.hpp>
#include <reel/ops/conversion.hpp>
#include <reel/ops/views.hpp>

#include "layer_state.hpp"

namespace reel {

Tensor Input(const Shape& shape, const InputOptions& options) {
  const Shape batched = shape.inserted(0, options.batch_size);
  if (std::any_of(batched.begin(), batched.end(), [](int64_t size) { return size < unknown; })) {
    fail<ShapeError>("Input: the shape {} has a negative size", batched);
  }
  return Tensor::placeholder({batched, options.dtype},
                             std::make_shared<detail::InputCall>(options.name));
}

namespace detail {

namespace {

struct InputDescription {
  std::string name{};
  Shape batch_shape{};
  DType dtype = DType::float32;
  REEL_OPTIONS(name, batch_shape, dtype)
};

/// The batch size is left out, so that a last batch may be smaller.
bool fits(const Shape& shape, const Shape& expected) {
  if (shape.rank() != expected.rank()) return false;
  for (int axis = 1; axis < shape.rank(); ++axis) {
    if (expected[axis] != unknown && shape[axis] != expected[axis]) return false;
  }
  return true;
}

}  // namespace

Tensors InputCall::run(std::span<const Tensor> /*inputs*/) const {
  fail<ValueError>("an Input has no values of its own");
}

std::string given_name(const Tensor& input) {
  const auto origin = std::dynamic_pointer_cast<const InputCall>(input.origin());
  return origin ? std::string(origin->name()) : "";
}

Config describe_input(const Spec& spec, const std::string& name) {
  Config config = to_config(InputDescription{name, spec.shape, spec.dtype});
  config.set("batch_shape", describe_shape(spec.shape));
  return config;
}

Tensor input_from(const Config& description) {
  const auto input = from_config<InputDescription>(description);
  return Tensor::placeholder({input.batch_shape, input.dtype},
                             std::make_shared<InputCall>(input.name));
}

Tensor conformed(const Tensor& x, const Tensor& expected, std::string_view name,
                 CallContext& context) {
  Tensor result = x;
  if (x.rank() == expected.rank() + 1 && x.shape()[-1] == 1) {
    result = squeeze(x, -1);
  } else if (x.rank() + 1 == expected.rank() && expected.shape()[-1] == 1) {
    result = expand_dims(x, -1);
  }
  if (!fits(result.shape(), expected.shape())) {
    fail<ShapeError>("{} has shape {}, but the model takes {}", name, x.shape(),
                     shape_text(expected.shape()));
  }
  if (result.dtype() != expected.dtype()) result = cast(result, expected.dtype());
  if (result.id() != x.id()) context.set_mask(result, context.mask(x));
  return result;
}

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
  std::sort(by_claim.begin(), by_claim.end(), [](const Layer& a, const Layer& b) {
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

}  // namespace detail

}  // namespace reel
