// Making layers and models from what `Layer::config` gives.
#include <algorithm>
#include <reel/internal/blank_weights.hpp>
#include <reel/ops/conversion.hpp>
#include <reel/ops/creation.hpp>
#include <reel/ops/schema.hpp>

#include "input.hpp"
#include "layer_state.hpp"
#include "layer_table.hpp"
#include "model_base.hpp"
#include "outermost.hpp"
#include "registry.hpp"
#include "runner.hpp"

namespace reel {

using detail::LayerState;
using detail::member;

namespace {

/// The layers that the outermost `from_config` call has made, by their "id".
using Made = detail::Outermost<std::map<int64_t, Layer>>;

void require_only(const Config& options, std::initializer_list<std::string_view> known) {
  for (const std::string& key : options.keys()) {
    if (!std::ranges::contains(known, key)) {
      fail<ValueError>("there is no option \"{}\"", key);
    }
  }
}

Layer sequential_from(const Config& options) {
  require_only(options, {"layers"});
  std::vector<Sequential::Item> items;
  for (const Config& item : options.at("layers").as_list()) {
    if (item.at("class_name") == Config("InputLayer")) {
      items.emplace_back(detail::input_from(item.at("config")));
    } else {
      items.emplace_back(Layer::from_config(item));
    }
  }
  return Sequential(items);
}

/// Makes the calls of a described graph again, on placeholders.
class GraphReader {
 public:
  explicit GraphReader(const Config& options) {
    require_only(options, {"layers", "nodes", "inputs", "outputs"});
    for (const Config& layer : options.at("layers").as_list()) {
      layers_[layer.at("config").at("name").as_string()] = Layer::from_config(layer);
    }
    for (const Config& node : options.at("nodes").as_list()) results_.push_back(run(node));
  }

  /// The tensors at a list of ports, or none for null.
  Tensors at(const Config& ports) const {
    Tensors tensors;
    if (ports.is_null()) return tensors;
    for (const Config& port : ports.as_list()) tensors.push_back(at_port(port));
    return tensors;
  }

 private:
  Tensor at_port(const Config& port) const {
    if (port.is_null()) return {};
    const auto place = Codec<std::vector<size_t>>::decode(port);
    if (place.size() != 2 || place[0] >= results_.size() || place[1] >= results_[place[0]].size()) {
      fail<ValueError>("{} is no result of an earlier node", port.dump());
    }
    return results_[place[0]][place[1]];
  }

  static Tensor constant(const Config& description) {
    const DType dtype = Codec<DType>::decode(description.at("dtype"));
    const Shape shape = Codec<Shape>::decode(description.at("shape"));
    const Config& data = description.at("data");
    return cast(is_float(dtype) ? tensor(Codec<std::vector<double>>::decode(data), shape)
                                : tensor(Codec<std::vector<int64_t>>::decode(data), shape),
                dtype);
  }

  Tensors run(const Config& node) const {
    if (const Config* input = node.find("input")) return {detail::input_from(*input)};
    if (const Config* value = node.find("constant")) return {constant(*value)};
    const Tensors inputs = at(node.at("inputs"));
    if (const Config* op = node.find("op")) {
      const Schema& called = schema(op->as_string());
      const Config& attributes = member(node, "attributes");
      // Files of release 0.1.0 lack a recurrent op's options, and a guess could be wrong unseen.
      if (attributes.keys().empty() && called.attributes().find("go_backwards") != nullptr) {
        fail<ValueError>(
            "{} was saved without its options: make the model in code, and call load_checkpoint",
            called.name);
      }
      detail::BlankWeights::claim_call(op->as_string(), inputs, attributes);
      return called.call(inputs, attributes);
    }
    const auto layer = layers_.find(node.at("layer").as_string());
    if (layer == layers_.end()) {
      fail<ValueError>("a node calls {}, which is not among the layers", node.at("layer").dump());
    }
    CallOptions options = detail::call_options_from(member(node, "attributes"));
    options.mask = at(member(node, "mask"));
    options.initial_state = at(member(node, "initial_state"));
    options.attention_mask = at_port(member(node, "attention_mask"));
    detail::BlankWeights::claim_call(inputs, options);
    return layer->second.outputs(inputs, options);
  }

  std::map<std::string, Layer> layers_;
  std::vector<Tensors> results_;
};

Layer functional_from(const Config& options) {
  const GraphReader graph(options);
  return Functional(graph.at(options.at("inputs")), graph.at(options.at("outputs")));
}

/// Calls `make` with the class's own options, and then applies those of all layers.
Layer make_with(const std::function<Layer(const Config&)>& make, Config options) {
  const Config defaults = to_config(LayerOptions());
  Config given = Config::object();
  for (const std::string& key : defaults.keys()) {
    if (options.find(key) != nullptr) given.set(key, options.take(key));
  }
  Layer layer = make(options);
  LayerState& state = LayerState::of(layer);
  const bool was_trainable = state.options.trainable;
  state.options = from_config(given, state.options);
  detail::check_name(state.options.name);
  if (given.find("name") != nullptr) state.naming = LayerState::Naming::by_user;
  if (state.options.trainable != was_trainable) layer.set_trainable(state.options.trainable);
  return layer;
}

Layer make_layer(const Config& config) {
  const std::string& class_name = config.at("class_name").as_string();
  const Config* given = config.find("config");
  Config options = given == nullptr || given->is_null() ? Config::object() : *given;

  auto make = detail::ClassRegistry<Layer>::instance().find(class_name);
  if (!make && class_name == "Sequential") make = sequential_from;
  if (!make && class_name == "Functional") make = functional_from;
  const Config name = member(options, "name");
  return with_context(name.is_string() ? name.as_string() : class_name, [&] {
    if (make) return make_with(make, std::move(options));
    Layer layer = detail::make_builtin(class_name, std::move(options));
    if (!layer.defined()) detail::refuse_unregistered("class of layer", class_name);
    return layer;
  });
}

/// Builds and freezes a whole model as its original was.
void finish(const Layer& layer, const Config& config) {
  if (const Config& inputs = member(member(config, "build_config"), "inputs"); !inputs.is_null()) {
    std::vector<Spec> specs;
    for (const Config& input : inputs.as_list()) specs.push_back(detail::input_from(input).spec());
    layer.build(specs);
  }
  if (const Config* listed = config.find("frozen")) {
    const auto paths = Codec<std::vector<std::string>>::decode(*listed);
    const std::set<std::string> frozen(paths.begin(), paths.end());
    detail::for_each_layer(layer, [&](LayerState& part, const std::string& path) {
      part.set_trainable(!frozen.contains(path));
    });
  }
  detail::label_variables(layer, layer.name());
}

}  // namespace

Layer Layer::from_config(const Config& config) {
  if (Made::current == nullptr) {
    Made made;
    Layer layer = make_layer(config);
    finish(layer, config);
    return layer;
  }
  const Config* id = config.find("id");
  if (id == nullptr) return make_layer(config);
  Layer& layer = (*Made::current)[id->as_int()];
  if (!layer.defined()) layer = make_layer(config);
  return layer;
}

void Layer::register_class(std::string class_name, std::function<Layer(const Config&)> make) {
  detail::ClassRegistry<Layer>::instance().add(std::move(class_name), std::move(make));
}

}  // namespace reel
