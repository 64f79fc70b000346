// Describing layers and graphs. from_config.cpp, which links every layer, makes them again.
#include <map>

#include "graph.hpp"
#include "input.hpp"
#include "layer_state.hpp"
#include "outermost.hpp"

namespace reel {

using detail::LayerState;
using Kind = Graph::Node::Kind;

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

Config describe_port(Graph::Port port) {
  return port.node < 0 ? Config() : Config::list({port.node, port.output});
}

Config describe_ports(const std::vector<Graph::Port>& ports) {
  Config list = Config::list();
  for (const Graph::Port port : ports) list.push_back(describe_port(port));
  return list;
}

Config describe_constant(const Tensor& value) {
  return Config::object(
      {{"dtype", to_string(value.dtype())},
       {"shape", Codec<Shape>::encode(value.shape())},
       {"data", is_float(value.dtype())
                    ? Codec<std::vector<double>>::encode(value.to_vector<double>())
                    : Codec<std::vector<int64_t>>::encode(value.to_vector<int64_t>())}});
}

Config describe_node(const Graph::Node& node) {
  if (node.kind == Kind::input) {
    return Config::object({{"input", detail::describe_input(node.outputs[0].spec(), node.name)}});
  }
  if (node.kind == Kind::constant) {
    return Config::object({{"constant", describe_constant(node.outputs[0])}});
  }
  Config config = Config::object();
  config.set(node.kind == Kind::op ? "op" : "layer", node.kind == Kind::op ? node.op : node.name);
  config.set("inputs", describe_ports(node.inputs));
  if (!node.attributes.keys().empty()) config.set("attributes", node.attributes);
  if (!node.mask.empty()) config.set("mask", describe_ports(node.mask));
  if (!node.initial_state.empty()) config.set("initial_state", describe_ports(node.initial_state));
  if (node.attention_mask.node >= 0) {
    config.set("attention_mask", describe_port(node.attention_mask));
  }
  return config;
}

}  // namespace

Config detail::describe_graph(const Graph& graph) {
  Config nodes = Config::list();
  for (const Graph::Node& node : graph.nodes) nodes.push_back(describe_node(node));
  return Config::object({{"nodes", nodes},
                         {"inputs", describe_ports(graph.inputs)},
                         {"outputs", describe_ports(graph.outputs)}});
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
