// Running totals along an axis, or with none, along flattened x. bool and uint8 give int32.
#pragma once

#include <optional>
#include <reel/core/tensor.hpp>

namespace reel {

/// Each element plus all before it. Floats accumulate in float64.
Tensor cumsum(const Tensor& x, std::optional<int> axis = {});
/// Each element times all before it. The gradient is right at zeros too.
Tensor cumprod(const Tensor& x, std::optional<int> axis = {});

}  // namespace reel
