// Keras lists operations by their distance from the outputs, the farthest first, and then by when a
// walk back from the outputs meets them. Its graph also has the ops that compute masks, which
// reel's has not; they lengthen some paths, so they are added here.
#include "order.hpp"

#include <algorithm>
#include <set>

#include "calls.hpp"
#include "json.hpp"

namespace reel::keras {

namespace {

constexpr int none = -1;

/// The classes whose calls Keras records with their inputs' masks as arguments.
constexpr std::string_view mask_readers =
    "BatchNormalization Bidirectional Functional GRU GlobalAveragePooling1D LSTM Sequential "
    "SimpleRNN Softmax TimeDistributed";
/// Those whose first output has the mask of their first input.
constexpr std::string_view mask_passers =
    "Activation ActivityRegularization AlphaDropout BatchNormalization "
    "Dense Dropout ELU GaussianDropout GaussianNoise GroupNormalization Identity "
    "LayerNormalization LeakyReLU MultiHeadAttention Normalization PReLU ReLU Rescaling Softmax "
    "SpatialDropout1D SpatialDropout2D SpatialDropout3D TimeDistributed UnitNormalization";

/// What Keras names its mask ops, before it numbers them.
constexpr std::string_view mask_ops =
    "any concatenate convert_to_tensor expand_dims logical_or not_equal ones_like zeros_like";

/// Keras's graph. Its first vertices are reel's nodes.
class Vertices {
 public:
  explicit Vertices(const Graph& graph)
      : graph_(graph), parents_(graph.nodes.size()), masks_(graph.nodes.size(), none) {
    for (size_t i = 0; i < graph.nodes.size(); ++i) connect(static_cast<int>(i));
  }

  const std::vector<std::vector<int>>& parents() const { return parents_; }
  bool has_mask(size_t node) const { return masks_[node] != none; }

 private:
  int add_op(std::vector<int> parents) {
    parents_.push_back(std::move(parents));
    return static_cast<int>(parents_.size()) - 1;
  }

  void connect(int index) {
    const Graph::Node& node = graph_.nodes[index];
    const auto add_parents = [&](const std::vector<Graph::Port>& ports) {
      for (const Graph::Port port : ports) parents_[index].push_back(port.node);
    };
    add_parents(node.inputs);
    const std::vector<int> inputs = parents_[index];
    add_parents(node.mask);
    add_parents(node.initial_state);
    add_parents({node.attention_mask});
    if (!node.layer.defined()) return;

    std::vector<int> masks;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool is_given = i < node.mask.size() && node.mask[i].node != none;
      const bool is_masked = inputs[i] != none && node.inputs[i].output == 0;
      masks.push_back(is_given ? node.mask[i].node : is_masked ? masks_[inputs[i]] : none);
    }
    if (is_among(node.layer.class_name(), mask_readers) && node.initial_state.empty()) {
      parents_[index].insert(parents_[index].end(), masks.begin(), masks.end());
    }
    masks_[index] = mask_of(node, inputs, masks);
  }

  /// The vertex that computes the mask of a layer's first output.
  int mask_of(const Graph::Node& node, const std::vector<int>& inputs,
              const std::vector<int>& masks) {
    const std::string kind = node.layer.class_name();
    const auto unmasked = static_cast<size_t>(std::ranges::count(masks, none));
    if (kind == "Masking") return add_op({add_op(inputs)});
    if (kind == "Embedding") {
      return node.layer.config().at("config").at("mask_zero").as_bool() ? add_op(inputs) : none;
    }
    if (unmasked == masks.size()) return none;
    if (kind == "Concatenate") {
      std::vector<int> widened;
      for (size_t i = 0; i < masks.size(); ++i) {
        const int like_input = add_op({inputs[i]});
        widened.push_back(masks[i] == none ? like_input : add_op({add_op({masks[i]}), like_input}));
      }
      return add_op({add_op(widened)});
    }
    if (is_among(kind, "Attention AdditiveAttention")) {
      return masks[0] == none ? none : add_op({masks[0]});
    }
    if (merges(kind)) {
      int either = masks[0];
      for (size_t i = 1; i < masks.size(); ++i) either = add_op({either, masks[i]});
      return unmasked == 0 ? either : none;
    }
    const bool is_sequence =
        is_among(kind, "SimpleRNN LSTM GRU Bidirectional") && node.outputs[0].rank() == 3;
    return is_sequence || is_among(kind, mask_passers) ? masks[0] : none;
  }

  const Graph& graph_;
  /// Any may be `none`.
  std::vector<std::vector<int>> parents_;
  std::vector<int> masks_;
};

struct Walk {
  /// When each vertex was first met, or `none`.
  std::vector<int> met;
  /// Each after its parents.
  std::vector<int> finished;
};

Walk walk_back(const std::vector<std::vector<int>>& parents, const std::vector<Graph::Port>& ends) {
  Walk walk{std::vector<int>(parents.size(), none), {}};
  std::vector<std::pair<int, size_t>> stack;
  int clock = 0;
  const auto meet = [&](int vertex) {
    if (vertex == none || walk.met[vertex] != none) return;
    walk.met[vertex] = clock++;
    stack.emplace_back(vertex, 0);
  };
  for (const Graph::Port end : ends) {
    for (meet(end.node); !stack.empty();) {
      const int vertex = stack.back().first;
      if (const size_t next = stack.back().second++; next < parents[vertex].size()) {
        meet(parents[vertex][next]);
      } else {
        walk.finished.push_back(vertex);
        stack.pop_back();
      }
    }
  }
  return walk;
}

}  // namespace

std::vector<size_t> order_of_operations(const Graph& graph) {
  const Vertices vertices(graph);
  const std::vector<std::vector<int>>& parents = vertices.parents();
  const Walk walk = walk_back(parents, graph.outputs);

  // All the calls of a layer are one operation, which its first node stands for.
  std::vector<size_t> operation_of(parents.size());
  std::vector<size_t> operations;
  std::map<const LayerBase*, size_t> first_calls;
  for (size_t i = 0; i < parents.size(); ++i) {
    operation_of[i] = i;
    if (i >= graph.nodes.size() || graph.nodes[i].kind == Graph::Node::Kind::constant) continue;
    if (const Layer& layer = graph.nodes[i].layer; layer.defined()) {
      operation_of[i] = first_calls.try_emplace(layer.as<LayerBase>(), i).first->second;
    }
    if (operation_of[i] == i) operations.push_back(i);
  }

  std::vector<int> vertex_depths(parents.size());
  std::vector<int> depths(parents.size());
  std::vector<int> met = walk.met;
  for (auto vertex = walk.finished.rbegin(); vertex != walk.finished.rend(); ++vertex) {
    const size_t operation = operation_of[*vertex];
    depths[operation] = std::max(depths[operation], vertex_depths[*vertex]);
    met[operation] = std::min(met[operation], walk.met[*vertex]);
    for (const int parent : parents[*vertex]) {
      if (parent == none) continue;
      vertex_depths[parent] = std::max(vertex_depths[parent], depths[operation] + 1);
    }
  }
  std::ranges::stable_sort(operations, [&](size_t a, size_t b) {
    return std::pair(-depths[a], met[a]) < std::pair(-depths[b], met[b]);
  });
  return operations;
}

std::vector<bool> masked_nodes(const Graph& graph) {
  const Vertices vertices(graph);
  std::vector<bool> masked(graph.nodes.size());
  for (size_t i = 0; i < masked.size(); ++i) masked[i] = vertices.has_mask(i);
  return masked;
}

void avoid_mask_op_names(Graph& graph) {
  const Walk walk = walk_back(Vertices(graph).parents(), graph.outputs);
  const auto is_added = [&](int vertex) { return vertex >= std::ssize(graph.nodes); };
  if (std::ranges::none_of(walk.finished, is_added)) return;
  std::set<std::string> taken;
  for (const Graph::Node& node : graph.nodes) taken.insert(node.name);
  for (Graph::Node& node : graph.nodes) {
    const std::string stem = node.name.substr(0, node.name.find_last_not_of("_0123456789") + 1);
    if (!is_among(stem, mask_ops)) continue;
    while (taken.contains(node.name)) node.name += "_reel";
  }
}

bool is_model(const Layer& layer) { return is_among(layer.class_name(), "Sequential Functional"); }

std::string class_in_keras(const Layer& layer) {
  if (layer.class_name() != "Sequential" || !layer.built()) return layer.class_name();
  const Graph graph = graph_of(layer);
  const bool is_chain =
      graph.inputs.size() == 1 && graph.nodes.size() == layer.sublayers().size() + 1;
  return is_chain ? "Sequential" : "Functional";
}

void LayerOrder::set(const Layer& model, std::vector<Layer> layers) {
  known_[model.as<LayerBase>()] = std::move(layers);
}

const std::vector<Layer>& LayerOrder::of(const Layer& model) {
  const auto [entry, is_new] = known_.try_emplace(model.as<LayerBase>());
  if (is_new) {
    const Graph graph = graph_of(model);
    for (const size_t node : order_of_operations(graph)) {
      if (graph.nodes[node].layer.defined()) entry->second.push_back(graph.nodes[node].layer);
    }
  }
  return entry->second;
}

}  // namespace reel::keras
