// Functions of one number, applied to each element. Integers and bool give float32 unless a
// function says otherwise, and the half types compute in float32. NaN stays NaN.
#pragma once

#include <reel/ops/operand.hpp>

namespace reel {

/// |x|. Integers keep their dtype. The gradient at 0 is 0.
Tensor abs(Operand x);
/// -x. Integers keep their dtype.
Tensor negative(Operand x);
/// x². Integers keep their dtype.
Tensor square(Operand x);
/// -1, 0 or 1. Integers keep their dtype.
Tensor sign(Operand x);
/// √x.
Tensor sqrt(Operand x);
/// 1 / √x.
Tensor rsqrt(Operand x);
/// 1 / x.
Tensor reciprocal(Operand x);

/// The nearest whole number at or below x. Integers are unchanged.
Tensor floor(Operand x);
/// The nearest whole number at or above x. Integers are unchanged.
Tensor ceil(Operand x);
/// The nearest whole number, with ties to the even one. Integers are unchanged.
Tensor round(Operand x);
/// x without its fraction. Integers are unchanged.
Tensor trunc(Operand x);

/// eˣ.
Tensor exp(Operand x);
/// 2ˣ.
Tensor exp2(Operand x);
/// eˣ - 1, accurate near 0.
Tensor expm1(Operand x);
/// The natural logarithm.
Tensor log(Operand x);
/// The logarithm to base 2.
Tensor log2(Operand x);
/// The logarithm to base 10.
Tensor log10(Operand x);
/// log(1 + x), accurate near 0.
Tensor log1p(Operand x);

/// The sine of x radians.
Tensor sin(Operand x);
/// The cosine of x radians.
Tensor cos(Operand x);
/// The tangent of x radians.
Tensor tan(Operand x);
/// The inverse sine, in [-π/2, π/2].
Tensor arcsin(Operand x);
/// The inverse cosine, in [0, π].
Tensor arccos(Operand x);
/// The inverse tangent, in [-π/2, π/2].
Tensor arctan(Operand x);
/// The hyperbolic sine.
Tensor sinh(Operand x);
/// The hyperbolic cosine.
Tensor cosh(Operand x);
/// The hyperbolic tangent.
Tensor tanh(Operand x);
/// The inverse hyperbolic sine.
Tensor arcsinh(Operand x);
/// The inverse hyperbolic cosine.
Tensor arccosh(Operand x);
/// The inverse hyperbolic tangent.
Tensor arctanh(Operand x);
/// The error function.
Tensor erf(Operand x);
/// 1 - erf(x), accurate for large x.
Tensor erfc(Operand x);
/// The inverse of the error function: infinite at ±1, and NaN beyond.
Tensor erfinv(Operand x);

/// Whether x is NaN.
Tensor isnan(Operand x);
/// Whether x is infinite.
Tensor isinf(Operand x);
/// Whether x is neither NaN nor infinite.
Tensor isfinite(Operand x);

}  // namespace reel
