// Ordering elements along an axis. Positions are int32, or int64 along an axis too long for that.
#pragma once

#include <array>
#include <optional>
#include <reel/core/tensor.hpp>

namespace reel {

/// The position of the first largest element, or of the first NaN. With no axis, in flattened x.
Tensor argmax(const Tensor& x, std::optional<int> axis = {}, bool keepdims = false);
/// The position of the first smallest element, or of the first NaN. With no axis, in flattened x.
Tensor argmin(const Tensor& x, std::optional<int> axis = {}, bool keepdims = false);

/// The elements in rising order, with NaN last. `std::nullopt` for the axis flattens x.
Tensor sort(const Tensor& x, std::optional<int> axis = -1);
/// The positions that `sort` takes its elements from. Equal elements keep their order.
Tensor argsort(const Tensor& x, std::optional<int> axis = -1);

/// The `k` largest elements along the last axis, and their positions. NaN counts as the largest,
/// and the earlier of equal elements comes first. They fall in value even if `sorted` is false.
std::array<Tensor, 2> top_k(const Tensor& x, int64_t k, bool sorted = true);

}  // namespace reel
