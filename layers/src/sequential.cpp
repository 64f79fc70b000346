#include "sequential.hpp"

#include <reel/internal/blank_weights.hpp>
#include <reel/internal/fail.hpp>

#include "input.hpp"
#include "layer_state.hpp"
#include "runner.hpp"

namespace reel {

namespace detail {

namespace {

bool contains(const Layer& tree, const Layer& wanted) {
  bool found = false;
  for_each_layer(tree, [&](const LayerState& layer, const std::string& /*path*/) {
    found |= &layer == &LayerState::of(wanted);
  });
  return found;
}

}  // namespace

void SequentialModel::start_with(const Tensor& input) {
  if (!input.is_placeholder() || !steps_.empty() || input_.defined()) {
    fail<ValueError>("takes only layers, after at most one Input");
  }
  if (!given_name(input).empty()) names.reserve(given_name(input));
  input_ = input;
  mark_built({&input_, 1});
}

void SequentialModel::append(const Layer& self, std::span<const Sequential::Item> items) {
  if (!items.empty() && items[0].input.defined()) {
    start_with(items[0].input);
    items = items.subspan(1);
  }
  std::vector<Layer> layers;
  for (const Sequential::Item& item : items) {
    if (item.input.defined()) fail<ValueError>("an Input can only come first");
    if (contains(item.layer, self)) fail<ValueError>("a model cannot contain itself");
    layers.push_back(item.layer);
  }

  if (self.built() && end_.empty()) {
    end_ = placeholders_of(self.input_specs());
    for (const Layer& layer : steps_) end_ = layer.outputs(end_);
  }
  // Names come first, for errors to use; so a layer that does not fit is taken out again.
  const size_t before = self.sublayers().size();
  try {
    adopt(layers);
    if (self.built()) {
      TensorPack end = end_;
      for (const Layer& layer : layers) end = layer.outputs(end);
      end_ = std::move(end);
    }
  } catch (...) {
    keep_first(before);
    throw;
  }
  for (const Layer& layer : layers) {
    label_variables(layer, self.name() + '/' + role_of(layer));
    steps_.push_back(layer);
  }
}

TensorPack SequentialModel::call_many(std::span<const Tensor> inputs, CallContext& context) const {
  if (steps_.empty()) fail<ValueError>("has no layers");
  if (context.is_tracing()) BlankWeights::claim_results(std::ssize(steps_));
  TensorPack values;
  if (input_.defined()) {
    if (inputs.size() != 1) fail<ValueError>("takes one input, but got {}", inputs.size());
    values = conformed(inputs[0], input_, "the input", context);
    inputs = LayerInputs(values);
  }
  for (auto layer = steps_.begin(); layer != steps_.end(); ++layer) {
    Offer offer(*layer);
    for (auto next = layer + 1; next != steps_.end() && offer.extend(*next);) ++next;
    values = layer->outputs(inputs);
    inputs = LayerInputs(values);
    layer += offer.taken();
  }
  return values;
}

Config SequentialModel::options() const {
  Config layers = Config::list();
  if (input_.defined()) {
    layers.push_back(
        Config::object({{"class_name", "InputLayer"},
                        {"config", describe_input(input_.spec(), given_name(input_))}}));
  }
  for (const Layer& layer : steps_) layers.push_back(describe(layer));
  return Config::object({{"layers", layers}});
}

}  // namespace detail

Sequential::Sequential(const std::vector<Item>& items, const ModelOptions& options)
    : Layer(detail::SequentialModel(options)) {
  with_context(name(), [&] { as<detail::SequentialModel>()->append(*this, items); });
}

void Sequential::add(const Item& item) const {
  with_context(name(), [&] { as<detail::SequentialModel>()->append(*this, {&item, 1}); });
}

}  // namespace reel
