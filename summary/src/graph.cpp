#include <reel/autograd/tape.hpp>
#include <reel/layers/models.hpp>
#include <reel/summary/graph.hpp>

namespace reel::summary {

namespace {

using Edges = std::vector<Graph::Edge>;

/// Adds `node`, and returns an edge from each of its outputs.
Edges add(Graph& graph, Graph::Node node) {
  Edges edges;
  for (size_t i = 0; i < node.outputs.size(); ++i) edges.push_back({graph.nodes.size(), i});
  graph.nodes.push_back(std::move(node));
  return edges;
}

Graph::Node source_node(const TapeGraph::Value& value) {
  Graph::Node node{.name = "constant", .op = "Const", .outputs = {value.spec}};
  if (value.origin == TapeGraph::Origin::watched) {
    node.name = "input";
    node.op = "Placeholder";
  } else if (value.origin == TapeGraph::Origin::variable) {
    node.name = value.variable.name().empty() ? "variable" : value.variable.name();
    node.op = "Variable";
  }
  return node;
}

bool is_model(const Layer& layer) {
  return layer.defined() &&
         (layer.class_name() == "Functional" || layer.class_name() == "Sequential");
}

Graph::Node model_node(const reel::Graph::Node& from, const std::string& scope, Edges inputs) {
  using Kind = reel::Graph::Node::Kind;
  Graph::Node node{scope + from.name, from.op, std::move(inputs), {}, from.attributes};
  for (const Tensor& output : from.outputs) node.outputs.push_back(output.spec());
  if (from.kind == Kind::layer) {
    node.op = from.layer.class_name();
    node.attributes.set("parameters", from.layer.count_params());
  } else if (from.kind != Kind::op) {
    node.op = from.kind == Kind::input ? "Placeholder" : "Const";
  }
  return node;
}

/// Adds the layers of `model`, reading `inputs` unless it is the outermost. Returns its outputs.
Edges add_model(Graph& graph, const Layer& model, const std::string& scope, const Edges& inputs) {
  const reel::Graph structure = graph_of(model);
  std::vector<Edges> results(structure.nodes.size());
  for (size_t i = 0; i < inputs.size(); ++i) results[structure.inputs[i].node] = {inputs[i]};
  const auto follow = [&](std::initializer_list<std::vector<reel::Graph::Port>> lists) {
    Edges edges;
    for (const auto& ports : lists) {
      for (const reel::Graph::Port port : ports) {
        if (port.node >= 0) edges.push_back(results[port.node][port.output]);
      }
    }
    return edges;
  };

  for (size_t i = 0; i < results.size(); ++i) {
    const reel::Graph::Node& node = structure.nodes[i];
    if (is_model(node.layer)) {
      results[i] = add_model(graph, node.layer, scope + node.name + '/', follow({node.inputs}));
    } else if (results[i].empty()) {
      Edges read = follow({node.inputs, node.mask, node.initial_state, {node.attention_mask}});
      results[i] = add(graph, model_node(node, scope, std::move(read)));
    }
  }
  return follow({structure.outputs});
}

}  // namespace

Graph Graph::of(const GradientTape& tape) {
  const TapeGraph recorded = tape.graph();
  Graph graph;
  Edges edge_of(recorded.values.size());
  for (size_t i = 0; i < edge_of.size(); ++i) {
    if (recorded.values[i].op < 0) edge_of[i] = add(graph, source_node(recorded.values[i]))[0];
  }
  for (const TapeGraph::Op& op : recorded.ops) {
    Node node{.name = op.name, .op = op.name};
    for (const int value : op.inputs) node.inputs.push_back(edge_of[value]);
    for (const int value : op.outputs) node.outputs.push_back(recorded.values[value].spec);
    const Edges made = add(graph, std::move(node));
    for (size_t i = 0; i < made.size(); ++i) edge_of[op.outputs[i]] = made[i];
  }
  return graph;
}

Graph Graph::of(const Layer& model) {
  Graph graph;
  add_model(graph, model, "", {});
  return graph;
}

}  // namespace reel::summary
