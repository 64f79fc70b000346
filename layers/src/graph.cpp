#include "graph.hpp"

#include <algorithm>
#include <reel/internal/fail.hpp>

#include "input.hpp"
#include "layer_state.hpp"
#include "runner.hpp"

namespace reel {

namespace detail {

namespace {

using Kind = Graph::Node::Kind;

class GraphWalk {
 public:
  GraphWalk(std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
    if (inputs.empty() || outputs.empty()) fail<ValueError>("needs an input and an output");
    for (const Tensor& input : inputs) add_input(input);
    for (const Tensor& output : outputs) {
      if (!output.is_placeholder()) fail<ValueError>("an output does not depend on any Input");
      visit(output);
      traced_.graph.outputs.push_back(port_of(output));
    }
    order_layers();
  }

  TracedGraph take() { return std::move(traced_); }

 private:
  /// Placeholders for the same result of the same call are the same value.
  using Key = std::pair<const Call*, uint64_t>;
  static Key key_of(const Tensor& tensor) {
    const Call* origin = tensor.is_placeholder() ? tensor.origin().get() : nullptr;
    return {origin, origin != nullptr ? static_cast<uint64_t>(tensor.output_index()) : tensor.id()};
  }

  /// What Keras calls an operation: all the calls of a layer are one.
  static const void* operation_of(const Call& call) {
    const auto* layer_call = dynamic_cast<const LayerCall*>(&call);
    if (layer_call != nullptr) return &LayerState::of(layer_call->layer());
    return &call;
  }

  void add_node(Graph::Node node, std::shared_ptr<const Call> call = nullptr,
                std::vector<Graph::Port> arguments = {}) {
    const int index = static_cast<int>(traced_.calls.size());
    int output = 0;
    for (const Tensor& result : node.outputs)
      ports_.emplace(key_of(result), Graph::Port{index, output++});
    traced_.graph.nodes.push_back(std::move(node));
    traced_.calls.push_back(std::move(call));
    traced_.arguments.push_back(std::move(arguments));
  }

  void add_input(const Tensor& input) {
    if (!input.is_placeholder()) fail<ValueError>("an input has values, but must come from Input");
    if (ports_.contains(key_of(input))) fail<ValueError>("an input is listed twice");
    add_node({.kind = Kind::input, .name = given_name(input), .outputs = {input}});
    traced_.graph.inputs.push_back(port_of(input));
  }

  Graph::Port port_of(const Tensor& tensor) {
    if (!tensor.defined()) return {};
    if (!ports_.contains(key_of(tensor))) add_node({.kind = Kind::constant, .outputs = {tensor}});
    return ports_.at(key_of(tensor));
  }

  void add_call(const std::shared_ptr<const Call>& call) {
    std::vector<Graph::Port> arguments;
    for (const Tensor& argument : call->inputs()) arguments.push_back(port_of(argument));
    Graph::Node node{.attributes = call->attributes()};
    if (const auto* layer_call = dynamic_cast<const LayerCall*>(call.get())) {
      const auto masks = arguments.begin() + layer_call->input_count();
      const auto state = masks + layer_call->mask_count();
      node.kind = Kind::layer;
      node.layer = layer_call->layer();
      node.inputs.assign(arguments.begin(), masks);
      node.mask.assign(masks, state);
      node.initial_state.assign(state, arguments.end() - 1);
      node.attention_mask = arguments.back();
      node.outputs = outputs_of(call, layer_call->output_specs);
    } else {
      std::vector<Spec> specs;
      for (const Tensor& result : call->run(call->inputs())) specs.push_back(result.spec());
      node.kind = Kind::op;
      node.op = call->name();
      node.inputs = arguments;
      node.outputs = outputs_of(call, specs);
    }
    add_node(std::move(node), call, std::move(arguments));
  }

  /// Depth first, with a stack of its own since graphs can be very deep.
  void visit(const Tensor& output) {
    std::vector<std::pair<std::shared_ptr<const Call>, size_t>> stack;
    const auto descend = [&](const Tensor& tensor) {
      if (!tensor.defined() || !tensor.is_placeholder() || ports_.contains(key_of(tensor))) return;
      const std::shared_ptr<const Call> call = tensor.origin();
      if (!call || call->inputs().empty()) {
        fail<ValueError>("the outputs need an Input{} of shape {} that is not among the inputs",
                         given_name(tensor).empty() ? "" : " \"" + given_name(tensor) + '"',
                         shape_text(tensor.shape()));
      }
      first_visits_.emplace(operation_of(*call), first_visits_.size());
      stack.emplace_back(call, 0);
    };
    for (descend(output); !stack.empty();) {
      const std::shared_ptr<const Call> call = stack.back().first;
      if (const size_t next = stack.back().second++; next < call->inputs().size()) {
        descend(call->inputs()[next]);
      } else {
        add_call(call);
        stack.pop_back();
      }
    }
  }

  void order_layers() {
    std::vector<int> node_depths(traced_.calls.size());
    std::map<const void*, int> depths;
    for (size_t i = traced_.calls.size(); i-- > 0;) {
      if (!traced_.calls[i]) continue;
      const auto [entry, is_new] = depths.emplace(operation_of(*traced_.calls[i]), 0);
      entry->second = std::max(entry->second, node_depths[i]);
      for (const Graph::Port source : traced_.arguments[i]) {
        if (source.node < 0) continue;
        node_depths[source.node] = std::max(node_depths[source.node], entry->second + 1);
      }
      const Layer& layer = traced_.graph.nodes[i].layer;
      if (is_new && layer.defined()) traced_.layers.push_back(layer);
    }
    const auto place = [&](const Layer& layer) {
      const void* operation = &LayerState::of(layer);
      return std::pair(-depths.at(operation), first_visits_.at(operation));
    };
    std::ranges::sort(traced_.layers,
                      [&](const Layer& a, const Layer& b) { return place(a) < place(b); });
  }

  TracedGraph traced_;
  std::map<Key, Graph::Port> ports_;
  std::map<const void*, size_t> first_visits_;
};

}  // namespace

TracedGraph trace_graph(std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  return GraphWalk(inputs, outputs).take();
}

void name_nodes(Graph& graph, Names& names,
                const std::function<std::string(const Layer&)>& role_of) {
  for (Graph::Node& node : graph.nodes) {
    if (node.kind == Kind::layer) {
      node.name = role_of(node.layer);
    } else if (node.name.empty()) {
      std::string stem = node.op;
      if (node.kind != Kind::op) stem = node.kind == Kind::input ? "input_layer" : "constant";
      node.name = names.claim(stem, stem);
    }
  }
}

}  // namespace detail

Tensors Graph::input_tensors() const {
  Tensors tensors;
  for (const Port port : inputs) tensors.push_back((*this)[port]);
  return tensors;
}

const Tensors& Graph::outputs_of(std::string_view name) const {
  for (const Node& node : nodes) {
    if (node.name == name) return node.outputs;
  }
  fail<ValueError>("the graph has no node \"{}\"", name);
}

}  // namespace reel
