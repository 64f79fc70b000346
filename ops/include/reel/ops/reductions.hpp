// Reductions over some axes, by default all. `keepdims` leaves those axes with size 1.
#pragma once

#include <reel/core/tensor.hpp>

namespace reel {

/// The sum, accurate at any length. bool and uint8 give int32.
Tensor sum(const Tensor& x, const Axes& axis = {}, bool keepdims = false);
/// The mean; NaN if there are no elements. Integers and bool give float32.
Tensor mean(const Tensor& x, const Axes& axis = {}, bool keepdims = false);
/// The product; 1 if there are no elements. bool and uint8 give int32.
Tensor prod(const Tensor& x, const Axes& axis = {}, bool keepdims = false);
/// The largest element, or NaN if any is. Ties share the gradient. No elements is an error.
Tensor max(const Tensor& x, const Axes& axis = {}, bool keepdims = false);
/// The smallest element, or NaN if any is. Ties share the gradient. No elements is an error.
Tensor min(const Tensor& x, const Axes& axis = {}, bool keepdims = false);
/// Whether any element is not 0.
Tensor any(const Tensor& x, const Axes& axis = {}, bool keepdims = false);
/// Whether no element is 0.
Tensor all(const Tensor& x, const Axes& axis = {}, bool keepdims = false);

/// sum(x²) / 2, of rank 0, in one pass. Integers give float32; bool is an error.
Tensor l2_loss(const Tensor& x);

}  // namespace reel
