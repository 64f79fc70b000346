#pragma once

#include <reel/core/tensor.hpp>

namespace reel {

/// x in another dtype; x itself if it has that one. A float becomes an integer by dropping its
/// fraction and stopping at the integer's limits, with 0 for NaN. Anything but 0 is true.
Tensor cast(const Tensor& x, DType dtype);

/// x with its elements in row-major order with no gaps; x itself if they are so already.
Tensor contiguous(const Tensor& x);

/// The value of x, through which no gradient flows.
Tensor stop_gradient(const Tensor& x);

}  // namespace reel
