// Each scale and offset has the shape of the axes that it runs along, and may be undefined.
#pragma once

#include <reel/core/tensor.hpp>

namespace reel {

/// (x - mean) / √(variance + epsilon) · gamma + beta, with the moments taken over `axis`.
Tensor layer_normalization(const Tensor& x, const Tensor& gamma = {}, const Tensor& beta = {},
                           const Dims& axis = -1, double epsilon = 1e-7);

/// x / √(mean(x²) + epsilon) · scale, with the mean taken over `axis`.
Tensor rms_normalization(const Tensor& x, const Tensor& scale = {}, const Dims& axis = -1,
                         double epsilon = 1e-7);

/// (x - mean) / √(variance + epsilon) · scale + offset, with one of each for every index of `axis`.
Tensor batch_normalization(const Tensor& x, const Tensor& mean, const Tensor& variance,
                           int axis = -1, const Tensor& offset = {}, const Tensor& scale = {},
                           double epsilon = 1e-3);

struct NormalizedBatch {
  Tensor output;
  /// The batch's own moments, for moving averages. No gradient flows back through these two.
  Tensor mean;
  Tensor variance;
};

/// `batch_normalization` with the mean and the biased variance of x itself, over all axes but
/// `axis`.
NormalizedBatch batch_normalization_training(const Tensor& x, int axis = -1,
                                             const Tensor& offset = {}, const Tensor& scale = {},
                                             double epsilon = 1e-3);

}  // namespace reel
