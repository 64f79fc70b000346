#include <cxxabi.h>

#include <algorithm>
#include <reel/core/no_recording.hpp>
#include <reel/internal/blank_weights.hpp>
#include <reel/internal/fail.hpp>
#include <reel/ops/creation.hpp>
#include <typeinfo>

#include "layer_state.hpp"

namespace reel {

using detail::LayerState;

namespace {

std::atomic<uint64_t> layers_made = 0;

void require_free(const LayerState& layer, const std::string& name) {
  const bool taken =
      std::ranges::any_of(layer.members, [&](const auto& member) { return member.name == name; }) ||
      std::ranges::any_of(layer.sublayers,
                          [&](const Sublayer& sublayer) { return sublayer.role == name; });
  if (taken) fail<ValueError>("the name \"{}\" is used twice", name);
  detail::check_name(name);
}

Variable add_member(LayerState& layer, LayerState::Member member) {
  require_free(layer, member.name);
  member.variable.set_name(member.name);
  member.variable.set_trainable(member.use == LayerState::Use::trainable &&
                                layer.options.trainable);
  detail::note_revision();
  return layer.members.emplace_back(std::move(member)).variable;
}

}  // namespace

LayerState::LayerState(LayerOptions common, const LayerTraits& input_traits)
    : options(std::move(common)),
      traits(input_traits),
      naming(options.name.empty() ? Naming::by_class : Naming::by_user),
      serial(layers_made++) {}

void LayerState::refuse_undefined() { fail("the layer is undefined: it was never given a value"); }

void detail::check_name(const std::string& name) {
  if (name.empty() || name.contains('/')) {
    fail<ValueError>(R"(the name "{}" is empty or holds a "/")", name);
  }
}

LayerBase::LayerBase(const LayerOptions& options, const LayerTraits& traits)
    : state_(std::make_unique<LayerState>(options, traits)) {
  if (!options.name.empty()) detail::check_name(options.name);
  if (!is_float(options.dtype)) {
    fail<DTypeError>("a layer's dtype must be a float, but is {}", options.dtype);
  }
}

LayerBase::LayerBase(LayerBase&&) noexcept = default;
LayerBase::~LayerBase() = default;

void LayerBase::build(const Shape& /*input*/) {}

void LayerBase::build_many(std::span<const Shape> inputs) { build(inputs[0]); }

Tensor LayerBase::call(const Tensor& /*x*/, CallContext& /*context*/) const {
  fail("the class {} overrides neither call nor call_many", class_name());
}

TensorPack LayerBase::call_many(std::span<const Tensor> inputs, CallContext& context) const {
  if (inputs.size() != 1) fail<ValueError>("takes one input, but got {}", inputs.size());
  return call(inputs[0], context);
}

std::string LayerBase::class_name() const {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(typeid(*this).name(), nullptr, nullptr, nullptr), std::free);
  const std::string name = demangled ? demangled.get() : typeid(*this).name();
  // The last scope that is not within a template's arguments.
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    depth += static_cast<int>(name[i] == '<') - static_cast<int>(name[i] == '>');
    if (depth == 0 && name[i] == ':') start = i + 1;
  }
  return name.substr(start);
}

Config LayerBase::options() const { return Config::object(); }

Variable LayerBase::add_weight(std::string name, const Shape& shape, const WeightOptions& options) {
  const NoRecording no_recording;
  VariableOptions variable_options;
  if (options.constraint.defined()) variable_options.constraint = options.constraint;
  const DType type = options.dtype.value_or(dtype());
  const Tensor initial = with_context(name, [&] {
    return detail::BlankWeights::claim(shape) ? zeros(shape, type)
                                              : options.initializer(shape, type);
  });
  return add_member(*state_,
                    {std::move(name), Variable(initial, std::move(variable_options)),
                     options.trainable ? LayerState::Use::trainable : LayerState::Use::statistic,
                     options.regularizer});
}

Variable LayerBase::add_state(std::string name, const Shape& shape) {
  detail::BlankWeights::claim(shape);
  return add_member(*state_,
                    {std::move(name), Variable(zeros(shape, dtype())), LayerState::Use::state});
}

Variable LayerBase::add_generator(std::optional<int64_t> seed, std::string name) {
  const random::Generator generator =
      seed ? random::Generator{static_cast<uint64_t>(*seed)} : random::default_generator().split();
  return add_member(*state_, {std::move(name), Variable(detail::to_tensor(generator)),
                              LayerState::Use::generator});
}

Layer LayerBase::add_layer(std::string role, Layer layer) {
  require_free(*state_, role);
  LayerState& added = LayerState::of(layer);
  if (added.naming == LayerState::Naming::by_class) {
    added.options.name = role;
    added.naming = LayerState::Naming::by_model;
  }
  if (!trainable()) layer.set_trainable(false);
  state_->sublayers.push_back({std::move(role), layer});
  detail::note_revision();
  return layer;
}

int64_t LayerBase::fixed_size(const Shape& input, int64_t axis) {
  const int from_start = normalize_axis(axis, input.rank());
  if (input[from_start] == unknown) {
    fail<ShapeError>("the size of axis {} must be known, but the input has shape {}", axis,
                     detail::shape_text(input));
  }
  state_->fixed_sizes.push_back({static_cast<int>(axis), input[from_start]});
  return input[from_start];
}

DType LayerBase::dtype() const { return state_->options.dtype; }
bool LayerBase::trainable() const { return state_->options.trainable; }

}  // namespace reel
