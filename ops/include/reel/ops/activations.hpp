// Activation functions, applied to each element. Integers give float32, except in relu and relu6.
#pragma once

#include <reel/ops/operand.hpp>

namespace reel {

/// max(x, 0). The gradient at 0 is 0.
Tensor relu(Operand x);
/// min(max(x, 0), 6).
Tensor relu6(Operand x);
/// x where it is at least 0, and negative_slope · x below.
Tensor leaky_relu(Operand x, double negative_slope = 0.2);
/// 1 / (1 + e⁻ˣ).
Tensor sigmoid(Operand x);
/// relu6(x + 3) / 6.
Tensor hard_sigmoid(Operand x);
/// log(sigmoid(x)), without overflow.
Tensor log_sigmoid(Operand x);
/// log(1 + eˣ), without overflow.
Tensor softplus(Operand x);
/// x / (1 + |x|).
Tensor softsign(Operand x);
/// x · sigmoid(x), also known as swish.
Tensor silu(Operand x);
/// x · hard_sigmoid(x).
Tensor hard_silu(Operand x);
/// x above 0, and alpha · (eˣ - 1) otherwise.
Tensor elu(Operand x, double alpha = 1);
/// 1.0507… · elu(x, 1.6733…), which keeps a unit variance.
Tensor selu(Operand x);
/// x above 0, and alpha · (exp(x / alpha) - 1) otherwise.
Tensor celu(Operand x, double alpha = 1);
/// x · Φ(x), with Φ the normal distribution function or, if `approximate`, its tanh form.
Tensor gelu(Operand x, bool approximate = true);

}  // namespace reel
