// Convolutions over inputs of [batch, space…, channels]. An option with one value for each spatial
// axis also takes a single value for all.
#pragma once

#include <reel/layers/dense.hpp>
#include <reel/ops/convolution.hpp>

namespace reel::layers {

struct ConvolutionOptions {
  Dims strides = 1;
  /// "causal", for Conv1D, pads only the start, so that no output depends on a later step.
  Choice<"padding", "valid", "same", "causal"> padding{};
  Dims dilation_rate = 1;
  /// Splits the channels and the filters into this many independent groups.
  int64_t groups = 1;
  REEL_KERNEL_OPTIONS(strides, padding, dilation_rate, groups)
};

/// Weights: kernel [window…, channels / groups, filters], bias [filters].
template <int rank>
struct Conv : Layer {
  Conv(int64_t filters, const Dims& kernel_size, const ConvolutionOptions& options = {});
};
using Conv1D = Conv<1>;
using Conv2D = Conv<2>;
using Conv3D = Conv<3>;

struct TransposedConvolutionOptions {
  Dims strides = 1;
  Padding padding{};
  /// Extra size at the end of each spatial axis. By default it is inferred.
  std::optional<Dims> output_padding{};
  Dims dilation_rate = 1;
  REEL_KERNEL_OPTIONS(strides, padding, output_padding, dilation_rate)
};

/// The transpose of a convolution, which enlarges by its strides. Weights: kernel
/// [window…, filters, channels], bias [filters].
template <int rank>
struct ConvTranspose : Layer {
  ConvTranspose(int64_t filters, const Dims& kernel_size,
                const TransposedConvolutionOptions& options = {});
};
using Conv1DTranspose = ConvTranspose<1>;
using Conv2DTranspose = ConvTranspose<2>;
using Conv3DTranspose = ConvTranspose<3>;

struct DepthwiseConvolutionOptions {
  Dims strides = 1;
  Padding padding{};
  int64_t depth_multiplier = 1;
  Dims dilation_rate = 1;
  reel::Activation activation{};
  bool use_bias = true;
  Initializer depthwise_initializer = initializers::GlorotUniform();
  Initializer bias_initializer = initializers::Zeros();
  Regularizer depthwise_regularizer{};
  Regularizer bias_regularizer{};
  Constraint depthwise_constraint{};
  Constraint bias_constraint{};
  REEL_LAYER_OPTIONS(strides, padding, depth_multiplier, dilation_rate, activation, use_bias,
                     depthwise_initializer, bias_initializer, depthwise_regularizer,
                     bias_regularizer, depthwise_constraint, bias_constraint)
};

/// Convolves each channel alone. Weights: kernel [window…, channels, depth_multiplier], bias
/// [channels · depth_multiplier].
template <int rank>
struct DepthwiseConv : Layer {
  explicit DepthwiseConv(const Dims& kernel_size, const DepthwiseConvolutionOptions& options = {});
};
using DepthwiseConv1D = DepthwiseConv<1>;
using DepthwiseConv2D = DepthwiseConv<2>;

struct SeparableConvolutionOptions {
  Dims strides = 1;
  Padding padding{};
  Dims dilation_rate = 1;
  int64_t depth_multiplier = 1;
  reel::Activation activation{};
  bool use_bias = true;
  Initializer depthwise_initializer = initializers::GlorotUniform();
  Initializer pointwise_initializer = initializers::GlorotUniform();
  Initializer bias_initializer = initializers::Zeros();
  Regularizer depthwise_regularizer{};
  Regularizer pointwise_regularizer{};
  Regularizer bias_regularizer{};
  Constraint depthwise_constraint{};
  Constraint pointwise_constraint{};
  Constraint bias_constraint{};
  REEL_LAYER_OPTIONS(strides, padding, dilation_rate, depth_multiplier, activation, use_bias,
                     depthwise_initializer, pointwise_initializer, bias_initializer,
                     depthwise_regularizer, pointwise_regularizer, bias_regularizer,
                     depthwise_constraint, pointwise_constraint, bias_constraint)
};

/// A depthwise convolution, then one of size 1. Weights: depthwise_kernel, pointwise_kernel
/// [1…, channels · depth_multiplier, filters], bias [filters].
template <int rank>
struct SeparableConv : Layer {
  SeparableConv(int64_t filters, const Dims& kernel_size,
                const SeparableConvolutionOptions& options = {});
};
using SeparableConv1D = SeparableConv<1>;
using SeparableConv2D = SeparableConv<2>;

}  // namespace reel::layers
