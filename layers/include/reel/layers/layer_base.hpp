// What a layer's class derives from.
#pragma once

#include <memory>
#include <reel/core/options.hpp>
#include <reel/layers/constraints.hpp>
#include <reel/layers/context.hpp>
#include <reel/layers/initializers.hpp>
#include <reel/layers/regularizers.hpp>
#include <string>

/// Ends a layer's aggregate of options: declares those that all layers have, and lists them after
/// the layer's own as REEL_OPTIONS does. A layer with no `name` is named after its class, with a
/// number if its model has several. `dtype` is that of its weights, and of its arithmetic.
#define REEL_LAYER_OPTIONS(...)                 \
  ::reel::Regularizer activity_regularizer{};   \
  std::string name{};                           \
  bool trainable = true;                        \
  ::reel::DType dtype = ::reel::DType::float32; \
  REEL_OPTIONS(__VA_ARGS__ __VA_OPT__(, ) activity_regularizer, name, trainable, dtype)

namespace reel {

class Layer;

namespace detail {
struct LayerState;
}

/// The options that all layers have.
struct LayerOptions {
  REEL_LAYER_OPTIONS()
};

/// How a class of layer treats its inputs.
struct LayerTraits {
  enum class Cast : uint8_t { none, floats, all };

  /// Whether the first input's mask also fits the first output, and is passed on to it.
  bool supports_masking = false;
  /// Which inputs are converted to the layer's dtype.
  Cast cast = Cast::floats;
  /// The ranks that the first input may have.
  int min_rank = 0;
  int max_rank = reel::max_rank;
};

struct WeightOptions {
  Initializer initializer = initializers::GlorotUniform();
  Regularizer regularizer{};
  Constraint constraint{};
  bool trainable = true;
  /// By default the layer's.
  std::optional<DType> dtype{};
};

/// The base of every class of layer. An object of one converts to the handle `Layer`:
///
///     struct Scale : LayerBase {
///       Variable gain;
///       void build(const Shape& input) override { gain = add_weight("gain", {input[-1]}); }
///       Tensor call(const Tensor& x, CallContext&) const override { return x * gain; }
///     };
///     Layer scale = Scale();
class LayerBase {
 public:
  LayerBase(const LayerOptions& options = {}, const LayerTraits& traits = {});
  LayerBase(LayerBase&&) noexcept;
  virtual ~LayerBase();

  /// Makes the weights, before the first call. A size is `unknown` if the model leaves it open.
  virtual void build(const Shape& input);
  /// The result for one input. It may run on several threads at once, so state changes only through
  /// the context. It is also run on placeholders, to find the result's shape.
  virtual Tensor call(const Tensor& x, CallContext& context) const;

  /// In place of the two above, for a layer with several inputs or outputs.
  virtual void build_many(std::span<const Shape> inputs);
  virtual TensorPack call_many(std::span<const Tensor> inputs, CallContext& context) const;

  /// What `Layer::from_config` knows the class by. By default its name in C++, without namespaces.
  virtual std::string class_name() const;
  /// The class's own options, for `Layer::config`. By default none.
  virtual Config options() const;

 protected:
  /// A new weight. Throws ValueError if the name is taken, as do the next three.
  Variable add_weight(std::string name, const Shape& shape, const WeightOptions& options = {});
  /// Makes `layer` part of this one, so that its weights are trained and saved. Returns it.
  Layer add_layer(std::string role, Layer layer);
  /// State that is not a weight, but that resuming a run needs. `Layer::reset_state` zeroes it.
  Variable add_state(std::string name, const Shape& shape);
  /// A random generator's state, for `CallContext::draw`. With no seed it is split from the calling
  /// thread's generator.
  Variable add_generator(std::optional<int64_t> seed = {}, std::string name = "generator");

  /// In `build`: the first input's size along `axis`, which must be known, and which every later
  /// call must match.
  int64_t fixed_size(const Shape& input, int64_t axis);

  DType dtype() const;
  bool trainable() const;

 private:
  friend struct detail::LayerState;
  std::unique_ptr<detail::LayerState> state_;
};

/// A class that derives from LayerBase.
template <class T>
concept LayerClass = std::is_base_of_v<LayerBase, T>;

}  // namespace reel
