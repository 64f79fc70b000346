#pragma once

#include <reel/core/config.hpp>
#include <reel/core/tensor.hpp>
#include <string>
#include <vector>

namespace reel {
class GradientTape;
class Layer;
}  // namespace reel

namespace reel::summary {

/// What TensorBoard's Graphs tab draws.
struct Graph {
  /// One output of an earlier node.
  struct Edge {
    size_t node = 0;
    size_t output = 0;
  };
  struct Node {
    /// Nodes are grouped by what comes before each "/". A name that repeats gets a number.
    std::string name;
    /// The kind of op or layer.
    std::string op;
    std::vector<Edge> inputs{};
    std::vector<Spec> outputs{};
    /// An object, shown when the node is selected.
    Config attributes{};
  };

  /// The ops that `tape` has recorded. Ask before `gradient`, which empties it.
  static Graph of(const GradientTape& tape);
  /// The layers of `model`, which must be built. A model within it is a group that opens.
  static Graph of(const Layer& model);

  std::vector<Node> nodes;
};

}  // namespace reel::summary
