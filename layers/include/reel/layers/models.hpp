// Layers made of layers.
#pragma once

#include <reel/layers/layer.hpp>

namespace reel {

struct InputOptions {
  int64_t batch_size = unknown;
  DType dtype = DType::float32;
  std::string name{};
};

/// A placeholder for a model's input. `shape` leaves out the batch axis, and may hold `unknown`.
Tensor Input(const Shape& shape, const InputOptions& options = {});

struct ModelOptions {
  std::string name{};
  bool trainable = true;
};

/// Layers that run one after another. If it starts with an Input, it is built at once.
class Sequential : public Layer {
 public:
  /// A layer or, in first place, an Input. Callers never name it.
  struct Item {
    Item(Tensor placeholder) : input(std::move(placeholder)) {}
    Item(Layer handle) : layer(std::move(handle)) {}
    template <LayerClass T>
    Item(T object) : layer(std::move(object)) {}
    Tensor input;
    Layer layer;
  };

  Sequential() : Sequential(std::vector<Item>()) {}
  Sequential(std::initializer_list<Item> items, const ModelOptions& options = {})
      : Sequential(std::vector<Item>(items), options) {}
  explicit Sequential(const std::vector<Item>& items, const ModelOptions& options = {});

  /// Appends a layer, or begins with an Input.
  void add(const Item& item) const;
};

/// The layers and ops that lead from placeholders to others, as one layer.
///
/// When called, it converts each input to its placeholder's dtype and checks its shape, which may
/// differ by a last axis of size 1. A value that an integer input cannot hold is a ValueError.
class Functional : public Layer {
 public:
  /// Throws ValueError if an output needs a placeholder that is not among the inputs.
  Functional(const TensorPack& inputs, const TensorPack& outputs, const ModelOptions& options = {});
};

/// The structure of a model, for drawing it or writing it in another format.
struct Graph {
  /// One result of a node.
  struct Port {
    /// An index into `nodes`, or -1 for an absent argument.
    int node = -1;
    int output = 0;
  };

  struct Node {
    enum class Kind : uint8_t { input, constant, op, layer };
    Kind kind = Kind::input;
    /// Unique in the graph, except that the calls of one shared layer have its name.
    std::string name{};
    /// For a layer's call.
    Layer layer{};
    /// For an op: its name in `schemas()`.
    std::string op{};
    /// An op's attributes, or those CallOptions that are not tensors and not at their defaults.
    Config attributes = Config::object();
    std::vector<Port> inputs{};
    /// The CallOptions that are tensors.
    std::vector<Port> mask{};
    std::vector<Port> initial_state{};
    Port attention_mask{};
    /// The results: placeholders, on which another Functional can be built, or the constant.
    Tensors outputs{};
  };

  /// Each comes after those that it reads.
  std::vector<Node> nodes;
  std::vector<Port> inputs;
  std::vector<Port> outputs;

  const Tensor& operator[](Port port) const { return nodes[port.node].outputs[port.output]; }
  /// The placeholders of the model's inputs.
  Tensors input_tensors() const;
  /// The results of the first node called `name`. Throws ValueError if there is none.
  const Tensors& outputs_of(std::string_view name) const;
};

/// The graph of a Functional or Sequential model; any other layer is one call on its inputs. Throws
/// ValueError if it is not built.
Graph graph_of(const Layer& layer);

/// For a Functional model, the name of the layer or op behind each output. Otherwise none.
std::vector<std::string> output_names(const Layer& layer);

}  // namespace reel
