// Ops that do the work of several neighbouring layers in fewer passes over memory. Models use
// them, and have no need to note them in a graph.
#pragma once

#include <reel/ops/normalization.hpp>
#include <reel/ops/pooling.hpp>

namespace reel {

/// max_pool(conv_with_bias(…)), which keeps nothing of the convolution's size for the gradient.
Tensor conv_max_pool(const Tensor& inputs, const Tensor& kernel, const Tensor& bias,
                     FusedActivation activation, const ConvOptions& options, const Dims& pool_size,
                     const PoolOptions& pool_options);

/// What follows a batch normalization.
struct NormalizationEnding {
  /// Undefined, or of the input's shape and dtype.
  Tensor addend{};
  /// Comes after the addition.
  bool relu = false;
};

Tensor batch_normalization(const Tensor& x, const Tensor& mean, const Tensor& variance, int axis,
                           const Tensor& offset, const Tensor& scale, double epsilon,
                           const NormalizationEnding& ending);

NormalizedBatch batch_normalization_training(const Tensor& x, int axis, const Tensor& offset,
                                             const Tensor& scale, double epsilon,
                                             const NormalizationEnding& ending);

}  // namespace reel
