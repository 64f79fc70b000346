// Functions of two numbers, applied to each pair of elements. Shapes broadcast as in NumPy, dtypes
// meet as `promote` says, and a C++ number takes the dtype of the tensor beside it.
#pragma once

#include <reel/ops/math.hpp>
#include <span>

namespace reel {

/// x1 + x2.
Tensor add(Operand x1, Operand x2);
/// x1 - x2.
Tensor subtract(Operand x1, Operand x2);
/// x1 · x2.
Tensor multiply(Operand x1, Operand x2);
/// x1 / x2. Integers give float32.
Tensor divide(Operand x1, Operand x2);
/// x1 / x2, and 0 where x2 is 0.
Tensor divide_no_nan(Operand x1, Operand x2);
/// x1 / x2, rounded down. An integer divisor of 0 is an error.
Tensor floor_divide(Operand x1, Operand x2);
/// x1 - floor_divide(x1, x2) · x2, which has the sign of x2. An integer divisor of 0 is an error.
Tensor mod(Operand x1, Operand x2);
/// x1 to the power x2, with the special cases of C's pow. A negative exponent of an integer is an
/// error.
Tensor power(Operand x1, Operand x2);
/// The larger, or NaN if either is. Equal elements share the gradient.
Tensor maximum(Operand x1, Operand x2);
/// The smaller, or NaN if either is. Equal elements share the gradient.
Tensor minimum(Operand x1, Operand x2);
/// The angle of the point (x2, x1), in [-π, π].
Tensor arctan2(Operand x1, Operand x2);
/// log(exp(x1) + exp(x2)), without overflow.
Tensor logaddexp(Operand x1, Operand x2);

/// x limited to [x_min, x_max]. The gradient passes where x lies within them, ends included.
Tensor clip(const Tensor& x, Scalar x_min, Scalar x_max);
/// The sum of one or more tensors.
Tensor add_n(const Tensors& xs);

inline Tensor operator-(Operand x) { return negative(std::move(x)); }
inline Tensor operator+(Operand x1, Operand x2) { return add(std::move(x1), std::move(x2)); }
inline Tensor operator-(Operand x1, Operand x2) { return subtract(std::move(x1), std::move(x2)); }
inline Tensor operator*(Operand x1, Operand x2) { return multiply(std::move(x1), std::move(x2)); }
inline Tensor operator/(Operand x1, Operand x2) { return divide(std::move(x1), std::move(x2)); }
inline Tensor operator%(Operand x1, Operand x2) { return mod(std::move(x1), std::move(x2)); }

/// These give `x` a new value. Other holders of the old one see no change.
Tensor& operator+=(Tensor& x, Operand other);
Tensor& operator-=(Tensor& x, Operand other);
Tensor& operator*=(Tensor& x, Operand other);
Tensor& operator/=(Tensor& x, Operand other);

/// These assign to the variable, and no tape records them.
const Variable& operator+=(const Variable& x, Operand other);
const Variable& operator-=(const Variable& x, Operand other);
const Variable& operator*=(const Variable& x, Operand other);
const Variable& operator/=(const Variable& x, Operand other);

}  // namespace reel
