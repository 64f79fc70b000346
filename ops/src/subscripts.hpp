// The notation of einsum.
#pragma once

#include <reel/core/tensor.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace reel {

/// A name for each axis: a letter's character code, or for the axes that "..." stands for, the
/// number of them that follow.
using Labels = Dims;
inline constexpr int label_count = 128;

struct Subscripts {
  std::vector<Labels> operands;
  Labels result;
};

/// Throws ValueError if `text` is malformed, and ShapeError if it does not fit `operands`.
Subscripts parse_subscripts(std::string_view text, std::span<const Tensor> operands);

}  // namespace reel
