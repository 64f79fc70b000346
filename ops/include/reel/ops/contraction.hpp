// Products summed over any axes. They run as `matmul` on views.
#pragma once

#include <reel/core/tensor.hpp>
#include <string_view>
#include <type_traits>

namespace reel {

/// The matrix of every element of x1 times every element of x2.
Tensor outer(const Tensor& x1, const Tensor& x2);

/// The products summed over the last `axes` axes of x1 and the first of x2, or over two lists of
/// axes. The other axes of x1 come first in the result.
Tensor tensordot(const Tensor& x1, const Tensor& x2, int axes = 2);
Tensor tensordot(const Tensor& x1, const Tensor& x2, const Dims& axes1, const Dims& axes2);

/// Einstein summation as in NumPy: `einsum("bij,bjk->bik", a, b)`. Letters that the result lacks
/// are summed over, "..." stands for axes that broadcast, and without "->" the result has the
/// letters that appear once, in alphabetical order.
Tensor einsum(std::string_view subscripts, const Tensors& operands);
template <class... Operands>
  requires(std::is_convertible_v<Operands, Tensor> && ...)
Tensor einsum(std::string_view subscripts, const Operands&... operands) {
  return einsum(subscripts, Tensors{Tensor(operands)...});
}

}  // namespace reel
