// A convolution is linear in its image and in its kernel, so it and its two gradients are three
// faces of one trilinear form, and each one's gradients are the other two.
#include <reel/internal/element.hpp>
#include <reel/internal/fused_activation.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/ops/reductions.hpp>
#include <reel/ops/views.hpp>

#include "convolution.hpp"

namespace reel {

namespace {

using kernels::Towards;

DType common_dtype(const Tensor& a, const Tensor& b) { return promote(a.dtype(), b.dtype()); }

/// The convolution, or towards the image its transpose.
struct Convolve {
  static constexpr std::string_view name = "conv";
  static constexpr Parameter inputs[] = {
      {"inputs", dtypes::numbers}, {"kernel", dtypes::floats}, {"bias", dtypes::floats, true}};
  static constexpr bool widens = true;
  Geometry geometry;
  Towards towards;
  FusedActivation activation{};

  Saves saves() const { return saves_with(activation); }
  Spec infer(const Tensor& source, const Tensor& kernel, const Tensor& bias) const {
    const DType dtype = common_dtype(source, kernel);
    return {geometry.layout.target(towards), bias.defined() ? promote(dtype, bias.dtype()) : dtype};
  }
  void forward(const Tensor& source, const Tensor& kernel, const Tensor& bias, Tensor& out) const {
    with_float_type(out.dtype(), [&]<class T>() {
      launch(kernels::Convolve<T>{geometry.sizes(), towards, output_data<T>(out),
                                  packed(source).template data<T>(),
                                  packed(kernel).template data<T>(),
                                  bias.defined() ? packed(bias).template data<T>() : nullptr,
                                  kernel_activation(activation)});
    });
  }
  void backward(Backward& pass) const {
    give_through_convolution(pass, geometry, towards, back_to_product(pass, activation));
  }
};

struct KernelGradient {
  static constexpr std::string_view name = "conv_kernel_gradient";
  static constexpr Parameter inputs[] = {{"image", dtypes::numbers}, {"upstream", dtypes::numbers}};
  static constexpr Saves saves = Saves::other_inputs;
  static constexpr bool widens = true;
  Geometry geometry;

  Spec infer(const Tensor& image, const Tensor& upstream) const {
    return {geometry.kernel, common_dtype(image, upstream)};
  }
  void forward(const Tensor& image, const Tensor& upstream, Tensor& out) const {
    if (image.size() == 0) return fill(out, 0);
    with_float_type(out.dtype(), [&]<class T>() {
      launch(kernels::KernelGradient<T>{geometry.sizes(), output_data<T>(out),
                                        packed(image).template data<T>(),
                                        packed(upstream).template data<T>()});
    });
  }
  void backward(Backward& pass) const {
    const Tensor kernel = pass.take_upstream();
    if (pass.needs(0)) {
      pass.give(0, apply_op(Convolve{geometry, Towards::image}, pass.input(1), kernel, Tensor()));
    }
    if (pass.needs(1)) {
      pass.give(1, apply_op(Convolve{geometry, Towards::windows}, pass.input(0), kernel, Tensor()));
    }
  }
};

/// The kernel's window. Throws ShapeError unless it has the inputs' spatial axes and some weights.
Dims window_of(const Shape& inputs, const Shape& kernel) {
  const int rank = spatial_rank(inputs);
  if (kernel.rank() != inputs.rank() || kernel.product() == 0) {
    fail<ShapeError>("the kernel is {}, but for inputs {} it must have {} axes, none of them empty",
                     kernel, inputs, inputs.rank());
  }
  return kernel.slice(0, rank);
}

void require_channels(const Shape& inputs, const Shape& kernel, int axis) {
  if (inputs[-1] != kernel[axis]) {
    fail<ShapeError>("the inputs {} have {} channels, but the kernel {} takes {}", inputs,
                     inputs[-1], kernel, kernel[axis]);
  }
}

Tensor convolve(const Tensor& x, const Tensor& kernel, const Tensor& bias,
                FusedActivation activation, const ConvOptions& options) {
  Geometry geometry = geometry_of(x, kernel, bias, options);
  const auto [windows, channels, filters, groups] = geometry.sizes();
  // A few filters for each channel would leave most lanes idle, so each gets a copy of its channel.
  const int64_t multiplier = filters / groups;
  const bool repeats = groups > 1 && groups == channels && multiplier > 1 && multiplier < 16;
  Tensor image = x;
  if (repeats) {
    geometry.layout.image[-1] = filters;
    image = reshape(broadcast_to(expand_dims(x, -1), x.shape().followed_by(multiplier)),
                    geometry.layout.image);
  }
  return apply_op(Convolve{geometry, Towards::windows, activation}, image, kernel, bias);
}

struct TakesKernel {
  static constexpr Parameter inputs[] = {{"inputs", dtypes::numbers}, {"kernel", dtypes::floats}};
};

struct Conv : ConvOptions, TakesKernel {
  static constexpr std::string_view name = "conv";

  Tensor compose(const Tensor& x, const Tensor& kernel) const {
    return convolve(x, kernel, {}, {}, *this);
  }
};

struct ConvWithBias : ConvOptions {
  static constexpr std::string_view name = "conv_with_bias";
  static constexpr auto& inputs = Convolve::inputs;
  FusedActivation activation{};
  REEL_OPTIONS(activation, strides, padding, dilation_rate)

  Tensor compose(const Tensor& x, const Tensor& kernel, const Tensor& bias) const {
    return convolve(x, kernel, bias, activation, *this);
  }
};

struct DepthwiseConv : ConvOptions, TakesKernel {
  static constexpr std::string_view name = "depthwise_conv";

  Tensor compose(const Tensor& x, const Tensor& kernel) const {
    const Shape& shape = kernel.shape();
    const Shape grouped = window_of(x.shape(), shape).followed_by({1, shape[-2] * shape[-1]});
    require_channels(x.shape(), shape, -2);
    return convolve(x, reshape(kernel, grouped), {}, {}, *this);
  }
};

struct ConvTranspose : ConvTransposeOptions, TakesKernel {
  static constexpr std::string_view name = "conv_transpose";

  Tensor compose(const Tensor& x, const Tensor& kernel) const {
    const Shape& shape = kernel.shape();
    const Dims window = window_of(x.shape(), shape);
    require_channels(x.shape(), shape, -1);
    const Geometry geometry{windows_under(x.shape(), window, shape[-2], *this), shape};
    return apply_op(Convolve{geometry, Towards::image}, x, kernel, Tensor());
  }
};

}  // namespace

Geometry geometry_of(const Tensor& x, const Tensor& kernel, const Tensor& bias,
                     const ConvOptions& options) {
  const Dims window = window_of(x.shape(), kernel.shape());
  const int64_t channels = x.shape()[-1];
  const int64_t filters = kernel.shape()[-1];
  const int64_t groups = channels / kernel.shape()[-2];
  if (groups == 0 || channels % kernel.shape()[-2] != 0 || filters % groups != 0) {
    fail<ShapeError>(
        "the inputs {} have {} channels, but the kernel {} takes {}, or that many for each of "
        "several groups that share its {} filters equally",
        x.shape(), channels, kernel.shape(), kernel.shape()[-2], filters);
  }
  if (bias.defined() && bias.shape() != Shape{filters}) {
    fail<ShapeError>("the bias is {}, but the kernel {} needs [{}]", bias.shape(), kernel.shape(),
                     filters);
  }
  return {windows_over(x.shape(), window, filters, options), kernel.shape()};
}

void give_through_convolution(Backward& pass, const Geometry& geometry, Towards towards,
                              const Tensor& upstream) {
  if (pass.needs(1)) {
    const KernelGradient op{geometry};
    pass.give(1, towards == Towards::windows ? apply_op(op, pass.input(0), upstream)
                                             : apply_op(op, upstream, pass.input(0)));
  }
  if (pass.needs(0)) {
    pass.give(0,
              apply_op(Convolve{geometry, opposite(towards)}, upstream, pass.input(1), Tensor()));
  }
}

Tensor conv(const Tensor& inputs, const Tensor& kernel, const ConvOptions& options) {
  return apply_op(Conv{options, {}}, inputs, kernel);
}

Tensor conv_with_bias(const Tensor& inputs, const Tensor& kernel, const Tensor& bias,
                      FusedActivation activation, const ConvOptions& options) {
  return apply_op(ConvWithBias{options, activation}, inputs, kernel, bias);
}

Tensor depthwise_conv(const Tensor& inputs, const Tensor& kernel, const ConvOptions& options) {
  return apply_op(DepthwiseConv{options, {}}, inputs, kernel);
}

Tensor conv_transpose(const Tensor& inputs, const Tensor& kernel,
                      const ConvTransposeOptions& options) {
  return apply_op(ConvTranspose{options, {}}, inputs, kernel);
}

std::span<const Schema> convolution_schemas() {
  return schemas_of<Conv, ConvWithBias, DepthwiseConv, ConvTranspose>();
}

}  // namespace reel
