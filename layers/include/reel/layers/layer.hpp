#pragma once

#include <reel/layers/layer_base.hpp>
#include <vector>

namespace reel {

struct Sublayer;

/// A weight or a piece of state, with its place in a layer: "dense_1/kernel".
struct NamedVariable {
  std::string path;
  Variable variable;
};

/// A handle to a layer or a whole model. Copies refer to the same one.
///
/// Weights are made on the first call. Any number of threads may then call it for inference at
/// once, unless it is a stateful recurrent layer. A call that throws changes nothing.
class Layer {
 public:
  /// An undefined layer, to be replaced by a real one. Any other use of it is an Error.
  Layer() = default;
  /// Takes over an object of your own class.
  template <LayerClass T>
  Layer(T object) : Layer(std::shared_ptr<LayerBase>(std::make_shared<T>(std::move(object)))) {}

  /// The result for `x` or `{a, b}`. On placeholders it computes nothing, and gives a placeholder
  /// for a functional model. Throws ValueError if there are several results.
  Tensor operator()(LayerInputs inputs) const;
  Tensor operator()(LayerInputs inputs, const CallOptions& options) const;
  /// The same, for any number of results.
  TensorPack outputs(LayerInputs inputs) const;
  TensorPack outputs(LayerInputs inputs, const CallOptions& options) const;

  /// Makes the weights without calling on data, unless that is done. Sizes may be `unknown`.
  void build(const Shape& input, DType dtype = DType::float32) const;
  void build(std::span<const Spec> inputs) const;
  bool built() const;
  /// The inputs that it was built for; none until then.
  const std::vector<Spec>& input_specs() const;

  bool defined() const { return object_ != nullptr; }
  const std::string& name() const;
  std::string class_name() const;
  DType dtype() const;
  /// The object behind the handle, or null if it is not a T.
  template <LayerClass T>
  T* as() const {
    return dynamic_cast<T*>(object_.get());
  }
  bool operator==(const Layer& other) const { return object_ == other.object_; }

  /// The layers directly within this one, each once, in the order of their weights.
  const std::vector<Sublayer>& sublayers() const;
  /// The one with this role; in a model, with this name. Throws ValueError if there is none.
  Layer get_layer(std::string_view role) const;

  /// Every weight once, in Keras's order: its own trainable ones, its others, then its sub-layers'.
  Variables weights() const;
  Variables trainable_weights() const;
  Variables non_trainable_weights() const;
  /// The same as `weights`, with unique paths that depend only on this layer's architecture.
  std::vector<NamedVariable> named_weights() const;
  /// The weights that belong to no sub-layer.
  Variables own_weights() const;
  int64_t count_params() const;
  Tensors get_weights() const;
  /// Throws, and changes nothing, unless there is one value of the right shape for each weight.
  void set_weights(const Tensors& values) const;
  /// The penalty of each trainable weight that has a regularizer. Call it under the tape.
  Tensors regularization_losses() const;

  bool trainable() const;
  /// Freezes or thaws this layer and all within it. A frozen BatchNormalization always infers.
  void set_trainable(bool trainable) const;
  /// A number that changes whenever any layer gains a weight, or is frozen or thawed. A list of
  /// weights may be kept for as long as it stays the same.
  static uint64_t revision();

  /// All that changes in training but is no weight: random generators and recurrent states. Save
  /// and assign these too, to resume bit for bit.
  std::vector<NamedVariable> named_state() const;
  /// Zeroes the states of stateful recurrent layers.
  void reset_state() const;
  /// Moves every random generator within to a stream that depends on its state and on `stream`, so
  /// that replicas of one model that pass different numbers draw differently.
  void reseed(uint64_t stream) const;

  /// The table of layers, output shapes and parameter counts.
  std::string summary() const;

  /// {"class_name", "config"}, with a "build_config" once it is built. It holds no weights.
  Config config() const;
  /// A new layer with that architecture, built if the original was. Throws ValueError, naming it,
  /// for an unknown class or option.
  static Layer from_config(const Config& config);
  /// Has `from_config` make the class `class_name` with `make`, which is given the class's own
  /// options. The name, dtype and other options of all layers are restored for it.
  static void register_class(std::string class_name,
                             std::function<Layer(const Config& options)> make);

 private:
  friend struct detail::LayerState;
  explicit Layer(std::shared_ptr<LayerBase> object);

  std::shared_ptr<LayerBase> object_;
};

/// A layer within another, which knows it by a role: "forward_layer", or in a model its name.
struct Sublayer {
  std::string role;
  Layer layer;
};

}  // namespace reel
