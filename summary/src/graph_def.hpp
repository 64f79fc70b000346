#pragma once

#include <reel/summary/graph.hpp>

namespace reel::summary {

/// TensorFlow's GraphDef message. Throws ValueError if an edge leads to no earlier node's output.
std::string encode_graph(const Graph& graph);

}  // namespace reel::summary
