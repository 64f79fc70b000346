// Parts of matrices.
#pragma once

#include <reel/core/tensor.hpp>

namespace reel {

/// x with 0 above the diagonal that lies `k` places above the main one, over the last two axes.
Tensor tril(const Tensor& x, int64_t k = 0);
/// x with 0 below the diagonal that lies `k` places above the main one, over the last two axes.
Tensor triu(const Tensor& x, int64_t k = 0);
/// The elements `offset` places above the diagonal of two axes, which give way to a new last one.
Tensor diagonal(const Tensor& x, int64_t offset = 0, int axis1 = 0, int axis2 = 1);
/// A matrix's diagonal `k` places above the main one, or the square matrix with a vector there.
Tensor diag(const Tensor& x, int64_t k = 0);
/// The sum of the `diagonal`.
Tensor trace(const Tensor& x, int64_t offset = 0, int axis1 = 0, int axis2 = 1);

}  // namespace reel
