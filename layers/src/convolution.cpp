#include <reel/internal/fused_ops.hpp>
#include <reel/layers/convolution.hpp>

#include "builtin.hpp"
#include "fusion.hpp"

namespace reel::layers {

namespace {

/// What all convolutions share: a window, and options with a value for each spatial axis.
template <class Options>
class Convolution : public Builtin {
 protected:
  /// A depthwise convolution has no `filters`.
  Convolution(const std::string& class_name, int rank, std::optional<int64_t> filter_count,
              const Dims& kernel_size, const Options& given)
      : Builtin(describe(class_name, rank, filter_count, kernel_size, given),
                spatial(rank, LayerTraits::Cast::all)),
        filters(filter_count.value_or(0)),
        window(per_axis(class_name, "kernel_size", kernel_size, rank)),
        settings(for_each_axis(class_name, rank, given)),
        op_options{settings.strides, settings.padding.template is<"same">() ? "same" : "valid",
                   settings.dilation_rate} {}

  void add_bias_of(int64_t size) {
    if (settings.use_bias) bias = add_bias({size}, settings);
  }
  Variable add_depthwise_kernel(std::string name, const Shape& input) {
    require_positive({class_name(), "depth_multiplier"}, settings.depth_multiplier);
    return add_weight(std::move(name),
                      window.followed_by({fixed_size(input, -1), settings.depth_multiplier}),
                      {settings.depthwise_initializer, settings.depthwise_regularizer,
                       settings.depthwise_constraint});
  }

  /// Has `convolve` look for what it can do for the next layers.
  void take_offers() {
    using detail::Sequel;
    if (settings.activation.is(activations::linear))
      note_taker(*this, Sequel::relu | Sequel::max_pooling);
    if (settings.activation.is(activations::relu)) note_taker(*this, Sequel::max_pooling);
  }
  /// activation(conv(x, kernel) + bias), in one pass where it can be.
  Tensor convolve(const Tensor& x, const ConvOptions& how, CallContext& context) const {
    detail::Offer* const offer = detail::Offer::to(*this, context);
    const detail::PoolWindows* const pooling = offer != nullptr ? offer->pooling() : nullptr;
    return activate_fused(settings.activation, context, [&](FusedActivation fused) {
      if (offer != nullptr && (pooling == nullptr || pooling->size.rank() == window.rank())) {
        offer->take();
        if (offer->has_relu()) fused = "relu";
        if (pooling != nullptr)
          return conv_max_pool(x, kernel, value_of(bias), fused, how, pooling->size,
                               pooling->options);
      }
      return conv_with_bias(x, kernel, value_of(bias), fused, how);
    });
  }
  /// activation(product + bias).
  Tensor finish(Tensor product, CallContext& context) const {
    if (bias.defined()) product += bias;
    return activate(settings.activation, std::move(product), context);
  }

  int64_t filters;
  Dims window;
  Options settings;
  ConvOptions op_options;
  Variable kernel;
  Variable bias;

 private:
  static Options for_each_axis(const std::string& class_name, int rank, Options options) {
    options.strides = per_axis(class_name, "strides", options.strides, rank);
    options.dilation_rate = per_axis(class_name, "dilation_rate", options.dilation_rate, rank);
    if constexpr (std::is_same_v<Options, TransposedConvolutionOptions>) {
      if (options.output_padding && options.output_padding->rank() == 1) {
        options.output_padding = Dims::filled(rank, (*options.output_padding)[0]);
      }
    }
    return options;
  }

  static Description describe(const std::string& class_name, int rank,
                              std::optional<int64_t> filters, const Dims& kernel_size,
                              const Options& options) {
    Description description(
        class_name, for_each_axis(class_name, rank, options),
        {{"kernel_size", encoded(per_axis(class_name, "kernel_size", kernel_size, rank))}});
    if (filters) {
      require_positive({class_name, "filters"}, *filters);
      description.config.set("filters", *filters);
    }
    return description;
  }
};

class ConvLayer final : public Convolution<ConvolutionOptions> {
 public:
  ConvLayer(int rank, int64_t count, const Dims& kernel_size, const ConvolutionOptions& options)
      : Convolution(with_rank("Conv", rank), rank, count, kernel_size, options) {
    require_positive({class_name(), "groups"}, options.groups);
    if (filters % options.groups != 0) {
      fail<ValueError>("{}: {} groups do not divide {} filters", class_name(), options.groups,
                       filters);
    }
    if (options.padding.is<"causal">() && rank != 1) {
      fail<ValueError>("{}: padding \"causal\" is only for Conv1D", class_name());
    }
    if (options.groups == 1) take_offers();
  }

  void build(const Shape& input) override {
    const int64_t channels = fixed_size(input, -1);
    if (channels % settings.groups != 0) {
      fail<ShapeError>("{} groups do not divide the input's {} channels", settings.groups,
                       channels);
    }
    kernel = add_kernel(window.followed_by({channels / settings.groups, filters}), settings);
    add_bias_of(filters);
  }

  Tensor call(const Tensor& x, CallContext& context) const override {
    if (!settings.padding.is<"causal">()) return convolve(x, op_options, context);
    const int64_t reach = settings.dilation_rate[0] * (window[0] - 1);
    return convolve(pad(x, {{}, {reach, 0}, {}}), op_options, context);
  }
};

class ConvTransposeLayer final : public Convolution<TransposedConvolutionOptions> {
 public:
  ConvTransposeLayer(int rank, int64_t count, const Dims& kernel_size,
                     const TransposedConvolutionOptions& options)
      : Convolution(with_rank("Conv", rank, "Transpose"), rank, count, kernel_size, options) {}

  void build(const Shape& input) override {
    kernel = add_kernel(window.followed_by({filters, fixed_size(input, -1)}), settings);
    add_bias_of(filters);
  }

  Tensor call(const Tensor& x, CallContext& context) const override {
    return finish(
        conv_transpose(x, kernel,
                       {settings.strides, settings.padding,
                        settings.output_padding.value_or(Dims()), settings.dilation_rate}),
        context);
  }
};

class DepthwiseConvLayer final : public Convolution<DepthwiseConvolutionOptions> {
 public:
  DepthwiseConvLayer(int rank, const Dims& kernel_size, const DepthwiseConvolutionOptions& options)
      : Convolution(with_rank("DepthwiseConv", rank), rank, {}, kernel_size, options) {}

  void build(const Shape& input) override {
    kernel = add_depthwise_kernel("kernel", input);
    add_bias_of(input[-1] * settings.depth_multiplier);
  }

  Tensor call(const Tensor& x, CallContext& context) const override {
    return finish(depthwise_conv(x, kernel, op_options), context);
  }
};

class SeparableConvLayer final : public Convolution<SeparableConvolutionOptions> {
 public:
  SeparableConvLayer(int rank, int64_t count, const Dims& kernel_size,
                     const SeparableConvolutionOptions& options)
      : Convolution(with_rank("SeparableConv", rank), rank, count, kernel_size, options) {}

  void build(const Shape& input) override {
    depthwise_kernel_ = add_depthwise_kernel("depthwise_kernel", input);
    kernel = add_weight("pointwise_kernel",
                        Dims::filled(window.rank(), 1)
                            .followed_by({input[-1] * settings.depth_multiplier, filters}),
                        {settings.pointwise_initializer, settings.pointwise_regularizer,
                         settings.pointwise_constraint});
    add_bias_of(filters);
  }

  Tensor call(const Tensor& x, CallContext& context) const override {
    return convolve(depthwise_conv(x, depthwise_kernel_, op_options), {}, context);
  }

 private:
  Variable depthwise_kernel_;
};

}  // namespace

template <int rank>
Conv<rank>::Conv(int64_t filters, const Dims& kernel_size, const ConvolutionOptions& options)
    : Layer(ConvLayer(rank, filters, kernel_size, options)) {}

template <int rank>
ConvTranspose<rank>::ConvTranspose(int64_t filters, const Dims& kernel_size,
                                   const TransposedConvolutionOptions& options)
    : Layer(ConvTransposeLayer(rank, filters, kernel_size, options)) {}

template <int rank>
DepthwiseConv<rank>::DepthwiseConv(const Dims& kernel_size,
                                   const DepthwiseConvolutionOptions& options)
    : Layer(DepthwiseConvLayer(rank, kernel_size, options)) {}

template <int rank>
SeparableConv<rank>::SeparableConv(int64_t filters, const Dims& kernel_size,
                                   const SeparableConvolutionOptions& options)
    : Layer(SeparableConvLayer(rank, filters, kernel_size, options)) {}

REEL_INSTANTIATE_RANKS(Conv);
REEL_INSTANTIATE_RANKS(ConvTranspose);
template struct DepthwiseConv<1>;
template struct DepthwiseConv<2>;
template struct SeparableConv<1>;
template struct SeparableConv<2>;

}  // namespace reel::layers
