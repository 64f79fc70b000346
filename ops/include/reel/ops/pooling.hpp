// Pooling over 1 to 3 spatial axes of a channels-last input.
#pragma once

#include <reel/ops/convolution.hpp>

namespace reel {

struct PoolOptions {
  /// By default the pool size.
  Dims strides{};
  Padding padding{};
  REEL_OPTIONS(strides, padding)
};

/// The largest element of each window, or NaN if any is. The first of equals takes the gradient.
Tensor max_pool(const Tensor& inputs, const Dims& pool_size, const PoolOptions& options = {});
/// The mean of each window. Padding does not count.
Tensor average_pool(const Tensor& inputs, const Dims& pool_size, const PoolOptions& options = {});

}  // namespace reel
