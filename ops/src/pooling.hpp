// What max pooling shares with the op that pools a convolution's result.
#pragma once

#include <reel/ops/pooling.hpp>

#include "windows.hpp"

namespace reel {

/// The windows of `pool_size` over `image`. Throws if they do not fit, or are too large.
WindowLayout pools_over(const Shape& image, const Dims& pool_size, const PoolOptions& options);

/// The gradient of max pooling: each element of `upstream` goes to the tap that `chosen` numbers.
Tensor sent_to_chosen(const WindowLayout& layout, const Tensor& upstream, const Tensor& chosen);

}  // namespace reel
