// Ops that change only how elements are addressed. They copy nothing, unless one says so.
#pragma once

#include <reel/core/tensor.hpp>

namespace reel {

/// The same elements in row-major order with another shape, in which one size may be -1 for "the
/// rest". Copies only if no strides can express it.
Tensor reshape(const Tensor& x, const Shape& newshape);
/// Axis i of the result is axis `axes[i]` of x. By default the axes are reversed.
Tensor transpose(const Tensor& x, const Dims& axes = {});
/// Exchanges two axes.
Tensor swapaxes(const Tensor& x, int axis1, int axis2);
/// Moves axes to new places, and keeps the others in order.
Tensor moveaxis(const Tensor& x, const Dims& source, const Dims& destination);
/// Adds axes of size 1, at these places in the result.
Tensor expand_dims(const Tensor& x, const Dims& axis);
/// Removes these axes, which must have size 1; by default all that do.
Tensor squeeze(const Tensor& x, const Axes& axis = {});
/// x repeated along new leading axes and along its axes of size 1.
Tensor broadcast_to(const Tensor& x, const Shape& shape);

}  // namespace reel
