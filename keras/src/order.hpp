// Keras finds a layer's weights, and its optimizer's state, by the layer's place in its model.
#pragma once

#include <map>
#include <reel/layers/models.hpp>

namespace reel::keras {

/// The first node of each input, op and layer, in the order in which Keras lists them.
std::vector<size_t> order_of_operations(const Graph& graph);

/// For each node, whether its first output has a mask in Keras's graph.
std::vector<bool> masked_nodes(const Graph& graph);

/// Renames the nodes that might share a name with a mask op that Keras adds on loading.
void avoid_mask_op_names(Graph& graph);

/// Whether it is a Sequential or Functional.
bool is_model(const Layer& layer);
/// The class that Keras knows `layer` as. A Sequential that Keras's cannot express, such as one
/// that repeats a layer, is a Functional.
std::string class_in_keras(const Layer& layer);

/// The layers of each model in Keras's order.
class LayerOrder {
 public:
  /// Notes the order that a file gave, which then need not be worked out.
  void set(const Layer& model, std::vector<Layer> layers);
  const std::vector<Layer>& of(const Layer& model);

 private:
  std::map<const LayerBase*, std::vector<Layer>> known_;
};

}  // namespace reel::keras
