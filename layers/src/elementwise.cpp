#include <algorithm>
#include <reel/layers/elementwise.hpp>

#include "builtin.hpp"
#include "fusion.hpp"

namespace reel::layers {

namespace {

Layer plain_relu(Description description) {
  return known_as(detail::Sequel::relu,
                  function_layer(std::move(description), elementwise,
                                 [](const Tensor& x, CallContext&) { return relu(x); }));
}

Layer activation_layer(const reel::Activation& activation, const LayerOptions& options) {
  Description description("Activation", options, {{"activation", activation.config()}});
  if (activation.is(activations::relu)) return plain_relu(std::move(description));
  return function_layer(
      std::move(description), elementwise,
      [=](const Tensor& x, CallContext& context) { return activate(activation, x, context); });
}

Layer relu_layer(const ReLUOptions& options) {
  require_not_negative({"ReLU", "max_value"}, options.max_value);
  require_not_negative({"ReLU", "negative_slope"}, options.negative_slope);
  require_not_negative({"ReLU", "threshold"}, options.threshold);
  if (options.threshold == 0 && options.negative_slope == 0 && !options.max_value)
    return plain_relu({"ReLU", options});
  return function_layer({"ReLU", options}, elementwise,
                        [cap = options.max_value, slope = options.negative_slope,
                         threshold = options.threshold](const Tensor& x, CallContext&) {
                          if (threshold == 0 && !cap) return leaky_relu(x, slope);
                          if (threshold == 0 && slope == 0 && cap == 6) return relu6(x);
                          Tensor y = where(x <= threshold, 0, x);
                          if (cap) y = minimum(std::move(y), *cap);
                          return slope == 0 ? y : std::move(y) - relu(threshold - x) * slope;
                        });
}

Layer leaky_relu_layer(const LeakyReLUOptions& options) {
  require_not_negative({"LeakyReLU", "negative_slope"}, options.negative_slope);
  return function_layer({"LeakyReLU", options}, elementwise,
                        [slope = options.negative_slope](const Tensor& x, CallContext&) {
                          return leaky_relu(x, slope);
                        });
}

class PReLULayer final : public Builtin {
 public:
  explicit PReLULayer(const PReLUOptions& options)
      : Builtin({"PReLU", options}, along_last_axis), options_(options) {}

  void build(const Shape& input) override {
    const unsigned shared = Axes(options_.shared_axes).mask(input.rank());
    Shape shape;
    for (int axis = 1; axis < input.rank(); ++axis) {
      shape.push_back((shared >> axis & 1) != 0 ? 1 : fixed_size(input, axis - input.rank()));
    }
    alpha_ = add_weight(
        "alpha", shape,
        {options_.alpha_initializer, options_.alpha_regularizer, options_.alpha_constraint});
  }

  Tensor call(const Tensor& x, CallContext& /*context*/) const override {
    return relu(x) - relu(-x) * alpha_;
  }

 private:
  PReLUOptions options_;
  Variable alpha_;
};

/// Which elements take part in a softmax over the axes in `chosen`; undefined if all do.
Tensor softmax_mask(const Tensor& x, unsigned chosen, const CallContext& context) {
  Tensor mask = context.mask(x);
  if (!mask.defined()) return mask;
  if (!context.arguments().mask.empty()) return broadcast_to(mask, x.shape());
  // A mask of steps says nothing about the classes within a step.
  return (chosen & ((1U << mask.rank()) - 1)) != 0 ? aligned_mask(mask, x) : Tensor();
}

Tensor softmax_over(const Tensor& x, const Dims& axes, CallContext& context) {
  const unsigned chosen = Axes(axes).mask(x.rank());
  const Tensor mask = softmax_mask(x, chosen, context);
  if (!mask.defined() && chosen == 1U << (x.rank() - 1)) {
    return activate(activations::softmax, x, context);
  }
  return masked_softmax(x, mask, axes);
}

TensorPack unchanged(std::span<const Tensor> inputs, CallContext& /*context*/) {
  return TensorPack(inputs);
}

Layer activity_regularization(const regularizers::L1L2Options& penalty, LayerOptions options) {
  options.activity_regularizer = regularizers::L1L2(penalty);
  return function_layer(
      {"ActivityRegularization", options, {{"l1", penalty.l1}, {"l2", penalty.l2}}}, elementwise,
      unchanged);
}

template <class Function>
Layer lambda(const LambdaOptions& options, Function function) {
  return function_layer({options.class_name, options},
                        {.supports_masking = options.supports_masking}, std::move(function));
}

}  // namespace

Activation::Activation(const reel::Activation& activation, const LayerOptions& options)
    : Layer(activation_layer(activation, options)) {}

ReLU::ReLU(const ReLUOptions& options) : Layer(relu_layer(options)) {}
LeakyReLU::LeakyReLU(const LeakyReLUOptions& options) : Layer(leaky_relu_layer(options)) {}
PReLU::PReLU(const PReLUOptions& options) : Layer(PReLULayer(options)) {}

ELU::ELU(const ELUOptions& options)
    : Layer(function_layer(
          {"ELU", options}, elementwise,
          [alpha = options.alpha](const Tensor& x, CallContext&) { return elu(x, alpha); })) {}

Softmax::Softmax(const SoftmaxOptions& options)
    : Layer(function_layer({"Softmax", options}, along_last_axis,
                           [axes = options.axis](const Tensor& x, CallContext& context) {
                             return softmax_over(x, axes, context);
                           })) {}

Identity::Identity(const LayerOptions& options)
    : Layer(function_layer({"Identity", options}, elementwise, unchanged)) {}

ActivityRegularization::ActivityRegularization(const regularizers::L1L2Options& penalty,
                                               const LayerOptions& options)
    : Layer(activity_regularization(penalty, options)) {}

Lambda::Lambda(std::function<Tensor(const Tensor&)> function, const LambdaOptions& options)
    : Layer(lambda(options, [apply = std::move(function)](const Tensor& x, CallContext&) {
        return apply(x);
      })) {}

Lambda::Lambda(std::function<TensorPack(const Tensors&)> function, const LambdaOptions& options)
    : Layer(lambda(options,
                   [apply = std::move(function)](std::span<const Tensor> inputs, CallContext&) {
                     return apply({inputs.begin(), inputs.end()});
                   })) {}

}  // namespace reel::layers
