// Reading at positions along an axis, and its transpose: summing into them.
#pragma once

#include <reel/ops/schema.hpp>

#include "along_axis.hpp"

namespace reel {

inline constexpr Parameter indices_parameter{"indices", dtypes::integers};

/// `indices` as contiguous int64 in [0, length), negative ones counted from the end. Throws
/// ValueError if one is out of range.
Tensor positions_within(const Tensor& indices, int64_t length);

/// Zeros of `shape` with `terms` added where `take(…, indices, axis)` would read them.
Tensor sum_into(const Shape& shape, const Tensor& terms, const Tensor& indices, int axis);

}  // namespace reel
