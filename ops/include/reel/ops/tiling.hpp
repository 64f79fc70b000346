// Repeating, shifting and padding.
#pragma once

#include <optional>
#include <reel/core/choice.hpp>
#include <reel/core/scalar.hpp>
#include <reel/core/tensor.hpp>
#include <vector>

namespace reel {

/// The whole of x, `repeats[i]` times along axis i. The two line up at their last axes.
Tensor tile(const Tensor& x, const Dims& repeats);

/// Each slice along `axis`, `repeats` times in a row; a list gives each slice its own count. With
/// no axis, x is flattened.
Tensor repeat(const Tensor& x, int64_t repeats, std::optional<int> axis = {});
Tensor repeat(const Tensor& x, const std::vector<int64_t>& repeats, std::optional<int> axis = {});

/// x moved `shift` places along each axis, with what falls off one end entering at the other. With
/// no axis, it moves in row-major order.
Tensor roll(const Tensor& x, const Dims& shift, const Axes& axis = {});

/// How many elements to add at the two ends of an axis.
struct PadWidth {
  int64_t before = 0;
  int64_t after = 0;
};
using PadMode = Choice<"mode", "constant", "reflect", "symmetric", "edge", "wrap">;

/// x with margins: a {before, after} for each axis, or one for all. They hold `constant_values`,
/// or mirror x without ("reflect") or with ("symmetric") its edge, or repeat its edge, or wrap.
Tensor pad(const Tensor& x, const std::vector<PadWidth>& pad_width, PadMode mode = {},
           Scalar constant_values = 0);

}  // namespace reel
