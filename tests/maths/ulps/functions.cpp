#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/ops.hpp>

#include "ulps.hpp"

namespace reel::ulps {

namespace {

constexpr double exact = 0;
/// Correct rounding, with room for the reference's own rounding.
constexpr double rounded = 0.501;
constexpr double primitive = 4;

Function unary(std::string name, double bound, const std::function<Tensor(Operand)>& op,
               const std::function<Real(Real)>& reference) {
  return {std::move(name), bound, 1, [op](const Tensor& x, const Tensor&) { return op(x); },
          [reference](Real x, Real) { return reference(x); }};
}

Function activation(std::string name, double bound, const std::function<Tensor(Operand)>& op,
                    Real (*reference)(Real)) {
  Function function = unary(std::move(name), bound, op, reference);
  function.is_activation = true;
  return function;
}

/// By Newton's method, from the side on which it cannot overshoot.
Real inverse_erf(Real x) {
  const Real target = std::abs(x);
  if (!(target < 1)) return target == 1 ? x * HUGE_VALL : NAN;
  const bool is_tail = target > 0.5;
  Real y = is_tail ? std::sqrt(-std::log(1 - target)) : 0;
  for (int step = 0; step < 8; ++step) {
    const Real slope = 2 * std::numbers::inv_sqrtpi_v<Real> * std::exp(-y * y);
    y += is_tail ? std::log(std::erfc(y) / (1 - target)) * std::erfc(y) / slope
                 : (target - std::erf(y)) / slope;
  }
  return std::copysign(y, x);
}

template <class T>
Real numpy_mod(Real a, Real b) {
  const T rest = std::fmod(T(a), T(b));
  if (rest == 0) return std::copysign(Real{0}, b);
  return (rest < 0) == (b < 0) ? rest : rest + T(b);
}

template <class T>
Real numpy_floor_divide(Real a, Real b) {
  if (b == 0) return a / b;
  const T rest = std::fmod(T(a), T(b));
  const T quotient = (T(a) - rest) / T(b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  if (quotient == 0) return std::copysign(Real{0}, a / b);
  return std::floor(quotient) + (quotient - std::floor(quotient) > 0.5 ? T(1) : T(0));
}

Real logistic(Real x) { return 1 / (1 + std::exp(-x)); }
Real soft_plus(Real x) { return x > 100 ? x : std::log1p(std::exp(x)); }
Real hard_logistic(Real x) { return std::clamp<Real>(x + 3, 0, 6) / 6; }
Real exponential_unit(Real x, Real alpha) { return x > 0 ? x : alpha * std::expm1(x); }
/// x · gate, with its limit of 0 at -∞.
Real gated(Real x, Real gate) { return gate == 0 ? 0 : x * gate; }

Real tanh_gelu(Real x) {
  constexpr Real root = std::numbers::sqrt2_v<Real> * std::numbers::inv_sqrtpi_v<Real>;
  return gated(x, logistic(2 * root * (x + 0.044715L * x * x * x)));
}

std::vector<Function> activations(DType dtype) {
  // In its far negative tail, this function magnifies a rounding of its argument as many times.
  const double tanh_gelu_bound = dtype == DType::float32 ? 3 * 88 : 3 * 709;
  return {
      activation("relu", exact, relu, [](Real x) { return std::max<Real>(x, 0); }),
      activation("relu6", exact, relu6, [](Real x) { return std::clamp<Real>(x, 0, 6); }),
      activation(
          "leaky_relu", rounded, [](Operand x) { return leaky_relu(std::move(x), 0.375); },
          [](Real x) { return x < 0 ? 0.375 * x : x; }),
      activation("sigmoid", primitive, sigmoid, logistic),
      activation("hard_sigmoid", primitive, hard_sigmoid, hard_logistic),
      activation("log_sigmoid", primitive, log_sigmoid, [](Real x) { return -soft_plus(-x); }),
      activation("softplus", primitive, softplus, soft_plus),
      activation(
          "softsign", primitive, softsign,
          [](Real x) { return std::isinf(x) ? std::copysign(Real{1}, x) : x / (1 + std::abs(x)); }),
      activation("silu", primitive, silu, [](Real x) { return gated(x, logistic(x)); }),
      activation("hard_silu", primitive, hard_silu,
                 [](Real x) { return gated(x, hard_logistic(x)); }),
      activation(
          "elu", primitive, [](Operand x) { return elu(std::move(x)); },
          [](Real x) { return exponential_unit(x, 1); }),
      activation("selu", 6, selu,
                 [](Real x) {
                   return 1.05070098735548049342L * exponential_unit(x, 1.67326324235437728482L);
                 }),
      activation(
          "celu", primitive, [](Operand x) { return celu(std::move(x), 0.5); },
          [](Real x) { return x > 0 ? x : 0.5 * std::expm1(2 * x); }),
      activation(
          "gelu, exact", 8, [](Operand x) { return gelu(std::move(x), false); },
          [](Real x) { return gated(x, std::erfc(-x / std::numbers::sqrt2_v<Real>) / 2); }),
      activation(
          "gelu, approximate", tanh_gelu_bound, [](Operand x) { return gelu(std::move(x)); },
          tanh_gelu),
  };
}

}  // namespace

std::vector<Function> functions(DType dtype) {
  const bool is_single = dtype == DType::float32;
  std::vector<Function> all = {
      unary("floor", exact, reel::floor, floorl),
      unary("ceil", exact, reel::ceil, ceill),
      unary("round", exact, reel::round, nearbyintl),
      unary("trunc", exact, reel::trunc, truncl),
      unary("sqrt", rounded, reel::sqrt, sqrtl),
      unary("reciprocal", rounded, reciprocal, [](Real x) { return 1 / x; }),
      unary("rsqrt", primitive, rsqrt, [](Real x) { return 1 / std::sqrt(x); }),
      unary("exp", primitive, reel::exp, expl),
      unary("exp2", primitive, reel::exp2, exp2l),
      unary("expm1", primitive, reel::expm1, expm1l),
      unary("log", primitive, reel::log, logl),
      unary("log2", primitive, reel::log2, log2l),
      unary("log10", primitive, reel::log10, log10l),
      unary("log1p", primitive, reel::log1p, log1pl),
      unary("sin", primitive, reel::sin, sinl),
      unary("cos", primitive, reel::cos, cosl),
      unary("tan", primitive, reel::tan, tanl),
      unary("arcsin", primitive, arcsin, asinl),
      unary("arccos", primitive, arccos, acosl),
      unary("arctan", primitive, arctan, atanl),
      unary("sinh", primitive, reel::sinh, sinhl),
      unary("cosh", primitive, reel::cosh, coshl),
      unary("tanh", primitive, reel::tanh, tanhl),
      unary("arcsinh", primitive, arcsinh, asinhl),
      unary("arccosh", primitive, arccosh, acoshl),
      unary("arctanh", primitive, arctanh, atanhl),
      unary("erf", primitive, reel::erf, erfl),
      unary("erfc", primitive, reel::erfc, erfcl),
      unary("erfinv", primitive, erfinv, inverse_erf),
      {"arctan2", primitive, 2, arctan2, atan2l},
      {"mod", exact, 2, mod, is_single ? numpy_mod<float> : numpy_mod<double>},
      {"floor_divide", exact, 2, floor_divide,
       is_single ? numpy_floor_divide<float> : numpy_floor_divide<double>},
      {"power", 1.5, 2, power, powl},
  };
  for (const double exponent : {-1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0}) {
    all.push_back(unary(
        fmt::format("power, exponent {}", exponent), primitive,
        [=](Operand x) { return power(std::move(x), exponent); },
        [=](Real x) { return std::pow(x, Real{exponent}); }));
  }
  for (Function& function : activations(dtype)) all.push_back(std::move(function));
  return all;
}

}  // namespace reel::ulps
