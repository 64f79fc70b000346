// What the library's own layers share.
#pragma once

#include <reel/internal/option_ranges.hpp>
#include <reel/layers/activations.hpp>
#include <reel/layers/layer.hpp>
#include <reel/ops.hpp>

/// Defines the 1D, 2D and 3D forms of a layer.
#define REEL_INSTANTIATE_RANKS(Name) \
  template struct Name<1>;           \
  template struct Name<2>;           \
  template struct Name<3>

namespace reel::layers {

/// A layer's class name and all that it was constructed with.
struct Description {
  using Arguments = std::initializer_list<std::pair<std::string_view, Config>>;

  /// `arguments` are the constructor's parameters before `options`.
  template <class Options>
  Description(std::string name, const Options& options, Arguments arguments = {})
      : class_name(std::move(name)),
        config(joined(arguments, to_config(options))),
        common{options.activity_regularizer, options.name, options.trainable, options.dtype} {}

  std::string class_name;
  Config config;
  LayerOptions common;

 private:
  static Config joined(Arguments arguments, const Config& options);
};

template <class T>
Config encoded(const T& value) {
  return Codec<T>::encode(value);
}

/// "Conv2D", for "Conv" and 2.
std::string with_rank(std::string_view stem, int rank, std::string_view suffix = "");

/// A positive value for each of `rank` spatial axes, from that many or from one for all.
Dims per_axis(std::string_view class_name, std::string_view option, const Dims& values, int rank);

/// The traits of a layer whose result has the shape of its input.
inline constexpr LayerTraits elementwise = {.supports_masking = true};

/// The traits of a layer that works along the last axis of any rank, with weights of its dtype.
inline constexpr LayerTraits along_last_axis = {
    .supports_masking = true, .cast = LayerTraits::Cast::all, .min_rank = 1};

/// The traits of a layer over [batch, `rank` spatial axes, channels].
constexpr LayerTraits spatial(int rank, LayerTraits::Cast cast = LayerTraits::Cast::floats) {
  return {.cast = cast, .min_rank = rank + 2, .max_rank = rank + 2};
}

class Builtin : public LayerBase {
 public:
  Builtin(Description description, const LayerTraits& traits)
      : LayerBase(description.common, traits),
        class_name_(std::move(description.class_name)),
        options_(std::move(description.config)) {}

  std::string class_name() const final { return class_name_; }
  Config options() const override { return options_; }

 protected:
  /// The weight "bias" as `options` describes it.
  template <class Options>
  Variable add_bias(const Shape& shape, const Options& options) {
    return add_weight(
        "bias", shape,
        {options.bias_initializer, options.bias_regularizer, options.bias_constraint});
  }
  /// The weight "kernel" as `options` describes it.
  template <class Options>
  Variable add_kernel(const Shape& shape, const Options& options) {
    return add_weight(
        "kernel", shape,
        {options.kernel_initializer, options.kernel_regularizer, options.kernel_constraint});
  }

  /// The sizes of these axes of the input, in rising order of axis; see `fixed_size`.
  Shape fixed_sizes(const Shape& input, const Dims& axes);

 private:
  std::string class_name_;
  Config options_;
};

/// A layer with one input, one output and no weights.
Layer function_layer(Description description, const LayerTraits& traits,
                     std::function<Tensor(const Tensor& x, CallContext& context)> function);

/// A layer with any number of inputs and outputs, and no weights.
Layer function_layer(
    Description description, const LayerTraits& traits,
    std::function<TensorPack(std::span<const Tensor> inputs, CallContext& context)> function);

/// The value of a weight that the layer may lack.
inline Tensor value_of(const Variable& weight) {
  return weight.defined() ? weight.value() : Tensor();
}

/// activation(x), with x noted as the logits behind a softmax or sigmoid.
Tensor activate(const reel::Activation& activation, Tensor x, CallContext& context);

/// activation(product), where `product(fused)` applies the activations that it can by itself.
template <class Product>
Tensor activate_fused(const reel::Activation& activation, CallContext& context,
                      const Product& product) {
  constexpr FusedActivation relu = "relu";
  constexpr FusedActivation tanh = "tanh";
  constexpr FusedActivation sigmoid = "sigmoid";
  if (activation.is(activations::relu)) return product(relu);
  if (activation.is(activations::tanh)) return product(tanh);
  if (activation.is(activations::sigmoid) && !context.keeps_logits()) return product(sigmoid);
  return activate(activation, product(FusedActivation()), context);
}

/// The softmax of the elements that `mask`, which may be undefined, allows; 0 for the others.
Tensor masked_softmax(const Tensor& x, const Tensor& mask, const Dims& axes);

/// first, first + 1, … up to but not including `last`.
Dims axis_range(int first, int last);
/// The axes of a tensor of this rank that are among `axes`, or that are not; in rising order.
Dims axes_among(const Dims& axes, int rank);
Dims axes_besides(const Dims& axes, int rank);

/// `mask` with axes of size 1 appended, up to the rank of x. Throws ShapeError unless it fits x.
Tensor aligned_mask(const Tensor& mask, const Tensor& x);

}  // namespace reel::layers
