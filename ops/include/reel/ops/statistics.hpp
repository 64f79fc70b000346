// Spreads and sizes over some axes. Integers and bool give float32; half types compute in float32.
#pragma once

#include <array>
#include <optional>
#include <reel/core/tensor.hpp>

namespace reel {

/// The mean squared distance from the mean.
Tensor var(const Tensor& x, const Axes& axis = {}, bool keepdims = false);
/// The square root of `var`. Where that is 0, the gradient is 0.
Tensor stddev(const Tensor& x, const Axes& axis = {}, bool keepdims = false);
/// The mean and the variance.
std::array<Tensor, 2> moments(const Tensor& x, const Axes& axes, bool keepdims = false);
/// log(sum(exp(x))), without overflow.
Tensor logsumexp(const Tensor& x, const Axes& axis = {}, bool keepdims = false);

/// The square root of the sum of squares, if there is no `ord`. Along one axis, `ord` may be any
/// power, ±infinity for the largest or smallest magnitude, or 0 to count what is not 0. Over two
/// axes it may be ±1 or ±infinity, for the extreme column or row sum. At 0 the gradient is 0.
Tensor norm(const Tensor& x, std::optional<double> ord = {}, const Axes& axis = {},
            bool keepdims = false);
/// x / max(its norm of `order` along `axis`, epsilon). By default epsilon is 1e-7.
Tensor normalize(const Tensor& x, const Axes& axis = -1, int order = 2,
                 std::optional<double> epsilon = {});

}  // namespace reel
