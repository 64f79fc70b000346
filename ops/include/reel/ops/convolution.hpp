// Convolutions over 1 to 3 spatial axes. Inputs are channels-last: [batch, space…, channels].
// An option with one value for each spatial axis also takes a single value for all.
#pragma once

#include <reel/core/options.hpp>
#include <reel/core/tensor.hpp>
#include <reel/ops/matmul.hpp>

namespace reel {

/// "valid" adds no padding. "same" adds zeros, the odd one at the end, for ⌈size / stride⌉ results.
using Padding = Choice<"padding", "valid", "same">;

struct ConvOptions {
  Dims strides = 1;
  Padding padding{};
  Dims dilation_rate = 1;
  REEL_OPTIONS(strides, padding, dilation_rate)
};

/// Cross-correlation with a kernel of [window…, channels / groups, filters]. The number of groups
/// follows from the shapes.
Tensor conv(const Tensor& inputs, const Tensor& kernel, const ConvOptions& options = {});

/// activation(conv(inputs, kernel) + bias) in one pass. The bias is [filters], or undefined.
Tensor conv_with_bias(const Tensor& inputs, const Tensor& kernel, const Tensor& bias,
                      FusedActivation activation = {}, const ConvOptions& options = {});

/// Convolves each channel alone, with a kernel of [window…, channels, multiplier].
Tensor depthwise_conv(const Tensor& inputs, const Tensor& kernel, const ConvOptions& options = {});

struct ConvTransposeOptions {
  Dims strides = 1;
  Padding padding{};
  /// Extra size at the end of each spatial axis, as in Keras. Empty infers it.
  Dims output_padding{};
  Dims dilation_rate = 1;
  REEL_OPTIONS(strides, padding, output_padding, dilation_rate)
};

/// The gradient of `conv` for its inputs, with a kernel of [window…, filters, channels].
Tensor conv_transpose(const Tensor& inputs, const Tensor& kernel,
                      const ConvTransposeOptions& options = {});

}  // namespace reel
