// Reading and writing at positions that an integer tensor holds. A negative position counts from
// the end unless an op says otherwise, and one that is out of range is an error.
#pragma once

#include <optional>
#include <reel/core/choice.hpp>
#include <reel/core/tensor.hpp>

namespace reel {

/// The slices of x at `indices` along `axis`, which gives way to their axes. With no axis, the
/// elements of flattened x.
Tensor take(const Tensor& x, const Tensor& indices, std::optional<int> axis = {});
/// For each of `indices`, the element at that position along `axis`. They have the rank of x and
/// broadcast against it along the other axes. With no axis, x is flattened.
Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::optional<int> axis = {});

/// 1 at position x along a new axis of `num_classes`, and 0 elsewhere. A negative x gives all 0.
Tensor one_hot(const Tensor& x, int64_t num_classes, int axis = -1, DType dtype = DType::float32);

/// Row i is the sum of the rows of `data` whose id is i; rows with a negative id are left out. By
/// default there are as many segments as the largest id needs, which placeholders cannot tell.
Tensor segment_sum(const Tensor& data, const Tensor& segment_ids,
                   std::optional<int64_t> num_segments = {});

/// Zeros of `shape`, with `values` added at `indices`, whose last axis holds leading coordinates.
Tensor scatter(const Tensor& indices, const Tensor& values, const Shape& shape);

using ScatterReduction = Choice<"reduction", "update", "add", "max", "min", "mul">;

/// A copy of `inputs` with `updates` at `indices`, whose last axis holds leading coordinates. They
/// replace what is there, the last of several winning, or combine with it by `reduction`.
Tensor scatter_update(const Tensor& inputs, const Tensor& indices, const Tensor& updates,
                      ScatterReduction reduction = {});

}  // namespace reel
