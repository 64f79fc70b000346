// One call in a functional model, as Keras records it: {"args": […], "kwargs": {…}}.
#pragma once

#include <functional>
#include <reel/layers/models.hpp>

namespace reel::keras {

/// The placeholder that a "__keras_tensor__" stands for.
using FindTensor = std::function<Tensor(const Config& keras_tensor)>;
/// The "__keras_tensor__" or constant at a port, or null for an absent argument.
using DescribePort = std::function<Config(Graph::Port)>;

/// Makes a recorded call again.
Tensors replay_layer(const Layer& layer, const Config& call, const FindTensor& find);
Tensors replay_op(const Config& operation, const Config& call, const FindTensor& find);

/// Whether an item of a model's "layers" is one of keras.ops.
bool is_op(const Config& operation);
/// Whether a class of layer combines a list of any number of inputs.
bool merges(std::string_view class_name);

Config record_layer(const Graph::Node& node, bool is_input_masked, const DescribePort& describe);
struct RecordedOp {
  Config operation;
  Config call;
};
/// Throws ValueError if Keras has no such op.
RecordedOp record_op(const Graph::Node& node, const DescribePort& describe);

// What the two kinds of call share.

/// The arguments of `call` by name, where `parameters` names those given by position. If `rest` is
/// set, the last parameter takes a list of all that remain.
Config bind_arguments(const Config& call, std::span<const std::string_view> parameters, bool rest);
/// The tensors in any nest of lists and dicts, in Keras's order, with an undefined one for null.
Tensors tensors_in(const Config& nest, const FindTensor& find);
/// A constant from nested lists of numbers, in `dtype` or else in the one that they suggest.
Tensor constant_from(const Config& values, std::optional<DType> dtype = {});
/// The "__numpy__" for a constant.
Config describe_constant(const Tensor& constant);
Config describe_ports(const std::vector<Graph::Port>& ports, const DescribePort& describe);

}  // namespace reel::keras
