// Finding the graph behind placeholders.
#pragma once

#include <reel/core/call.hpp>

#include "model_base.hpp"

namespace reel::detail {

struct TracedGraph {
  /// The nodes have no names yet, but for the inputs that users named.
  Graph graph;
  /// For each node its call, or null for an input or a constant.
  std::vector<std::shared_ptr<const Call>> calls;
  /// For each node, what its call takes.
  std::vector<std::vector<Graph::Port>> arguments;
  /// Each layer once, in Keras's order: the farthest from the outputs first.
  std::vector<Layer> layers;
};

/// Walks back from `outputs` as far as `inputs`.
TracedGraph trace_graph(std::span<const Tensor> inputs, std::span<const Tensor> outputs);

/// Names each layer's node by `role_of`, and takes the missing names from `names`.
void name_nodes(Graph& graph, Names& names,
                const std::function<std::string(const Layer&)>& role_of);

/// {"nodes", "inputs", "outputs"}, where a layer appears by name.
Config describe_graph(const Graph& graph);

}  // namespace reel::detail
