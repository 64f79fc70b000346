// The functions of one number, each with its gradient.
//
// The formulas are templates. With V a vector they are the kernels; `gradient` with V a Tensor is
// the differentiable form that nested tapes record. `gradient(g, saved)` is g times the derivative,
// given the input or the output, whichever `saves` says.
#pragma once

#include <numbers>
#include <reel/core/options.hpp>
#include <reel/internal/saves.hpp>
#include <reel/kernels/integer_math.hpp>
#include <reel/kernels/map.hpp>
#include <type_traits>

// NOLINTBEGIN(performance-unnecessary-value-param): V is most often a vector in a register.
namespace reel::kernels {

/// What a function of one number declares, beside its formulas.
/// `takes_integers`: integers keep their dtype instead of becoming float32.
template <Saves saved, int relative_cost, bool integers = false>
struct Unary {
  static constexpr int arity = 1;
  static constexpr Saves saves = saved;
  static constexpr int cost = relative_cost;
  static constexpr bool takes_integers = integers;
};

template <int cost, bool integers = false>
using FromInput = Unary<Saves::inputs, cost, integers>;
template <int cost, bool integers = false>
using FromOutput = Unary<Saves::outputs, cost, integers>;

/// A step function: integers pass through, and the gradient is zero.
struct Stepwise : Unary<Saves::nothing, 1, true> {};

struct UnaryPredicate : Unary<Saves::nothing, 1, true>, Predicate {};

/// The gradient of Function as an elementwise function of two numbers, for a one-pass kernel.
template <class Function>
struct GradientOf {
  static constexpr int arity = 2;
  static constexpr int cost = Function::saves == Saves::inputs ? Function::cost : 1;
  static constexpr bool takes_integers = false;
  Function function;
  template <class V>
  V value(V g, V saved) const {
    return function.gradient(g, saved);
  }
};

// Tensors' forms of the steps that the kernels' math.hpp gives vectors in better ways.

template <class V>
V at_least(V x, double low) {
  return where(x < low, low, x);
}
template <class V>
V clamp(V x, double low, double high) {
  return where(x > high, high, at_least(x, low));
}
template <class Mask, class V, class Otherwise>
V where_else(const Mask& condition, const V& x, const Otherwise& otherwise) {
  return where(condition, x, otherwise());
}
template <class V>
V normal_cdf(V x) {
  return 0.5 * erfc(x * (-1 / std::numbers::sqrt2));
}
template <class V>
V normal_density(V x) {
  return exp(-0.5 * x * x) * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

// One formula to a line reads better than four lines to a formula.
// clang-format off

struct Abs : FromInput<1, true> {
  template <class V> static V value(V x) { return abs(x); }
  template <class V> static V gradient(V g, V x) { return g * sign(x); }
};
struct Negative : Unary<Saves::nothing, 1, true> {
  template <class V> static V value(V x) { return -x; }
  template <class V> static V gradient(V g) { return -g; }
};
struct Square : FromInput<1, true> {
  template <class V> static V value(V x) { return x * x; }
  template <class V> static V gradient(V g, V x) { return g * (x + x); }
};
struct Sqrt : FromOutput<2> {
  template <class V> static V value(V x) { return sqrt(x); }
  template <class V> static V gradient(V g, V y) { return g / (y + y); }
};
struct Rsqrt : FromOutput<3> {
  template <class V> static V value(V x) { return 1 / sqrt(x); }
  template <class V> static V gradient(V g, V y) { return g * (-0.5 * y * y * y); }
};
struct Reciprocal : FromOutput<2> {
  template <class V> static V value(V x) { return 1 / x; }
  template <class V> static V gradient(V g, V y) { return -g * y * y; }
};

struct Sign : Stepwise { template <class V> static V value(V x) { return sign(x); } };
struct Floor : Stepwise { template <class V> static V value(V x) { return floor(x); } };
struct Ceil : Stepwise { template <class V> static V value(V x) { return ceil(x); } };
struct Round : Stepwise { template <class V> static V value(V x) { return round(x); } };
struct Trunc : Stepwise { template <class V> static V value(V x) { return trunc(x); } };

struct Exp : FromOutput<3> {
  template <class V> static V value(V x) { return exp(x); }
  template <class V> static V gradient(V g, V y) { return g * y; }
};
struct Exp2 : FromOutput<3> {
  template <class V> static V value(V x) { return exp2(x); }
  template <class V> static V gradient(V g, V y) { return g * y * std::numbers::ln2; }
};
struct Expm1 : FromInput<4> {
  template <class V> static V value(V x) { return expm1(x); }
  template <class V> static V gradient(V g, V x) { return g * exp(x); }
};
struct Log : FromInput<4> {
  template <class V> static V value(V x) { return log(x); }
  template <class V> static V gradient(V g, V x) { return g / x; }
};
struct Log2 : FromInput<4> {
  template <class V> static V value(V x) { return log2(x); }
  template <class V> static V gradient(V g, V x) { return g / x * std::numbers::log2e; }
};
struct Log10 : FromInput<4> {
  template <class V> static V value(V x) { return log10(x); }
  template <class V> static V gradient(V g, V x) { return g / x * std::numbers::log10e; }
};
struct Log1p : FromInput<4> {
  template <class V> static V value(V x) { return log1p(x); }
  template <class V> static V gradient(V g, V x) { return g / (1 + x); }
};

struct Sin : FromInput<6> {
  template <class V> static V value(V x) { return sin(x); }
  template <class V> static V gradient(V g, V x) { return g * cos(x); }
};
struct Cos : FromInput<6> {
  template <class V> static V value(V x) { return cos(x); }
  template <class V> static V gradient(V g, V x) { return -g * sin(x); }
};
struct Tan : FromOutput<8> {
  template <class V> static V value(V x) { return tan(x); }
  template <class V> static V gradient(V g, V y) { return g * (1 + y * y); }
};
struct Arcsin : FromInput<6> {
  template <class V> static V value(V x) { return arcsin(x); }
  template <class V> static V gradient(V g, V x) { return g / sqrt((1 - x) * (1 + x)); }
};
struct Arccos : FromInput<6> {
  template <class V> static V value(V x) { return arccos(x); }
  template <class V> static V gradient(V g, V x) { return -Arcsin::gradient(g, x); }
};
struct Arctan : FromInput<6> {
  template <class V> static V value(V x) { return arctan(x); }
  template <class V> static V gradient(V g, V x) { return g / (1 + x * x); }
};
struct Sinh : FromInput<6> {
  template <class V> static V value(V x) { return sinh(x); }
  template <class V> static V gradient(V g, V x) { return g * cosh(x); }
};
struct Cosh : FromInput<6> {
  template <class V> static V value(V x) { return cosh(x); }
  template <class V> static V gradient(V g, V x) { return g * sinh(x); }
};
struct Tanh : FromOutput<4> {
  template <class V> static V value(V x) { return tanh(x); }
  template <class V> static V gradient(V g, V y) { return g * (1 - y * y); }
};
struct Arcsinh : FromOutput<8> {
  template <class V> static V value(V x) { return arcsinh(x); }
  template <class V> static V gradient(V g, V y) { return g / cosh(y); }
};
struct Arccosh : FromInput<8> {
  template <class V> static V value(V x) { return arccosh(x); }
  template <class V> static V gradient(V g, V x) { return g / (sqrt(x - 1) * sqrt(x + 1)); }
};
struct Arctanh : FromInput<8> {
  template <class V> static V value(V x) { return arctanh(x); }
  template <class V> static V gradient(V g, V x) { return g / ((1 - x) * (1 + x)); }
};
struct Erf : FromInput<6> {
  template <class V> static V value(V x) { return erf(x); }
  template <class V> static V gradient(V g, V x) { return g * exp(-x * x) * (2 * std::numbers::inv_sqrtpi); }
};

struct Erfc : FromInput<6> {
  template <class V> static V value(V x) { return erfc(x); }
  template <class V> static V gradient(V g, V x) { return -Erf::gradient(g, x); }
};
struct Erfinv : FromOutput<16> {
  template <class V> static V value(V x) { return erfinv(x); }
  template <class V> static V gradient(V g, V y) { return g * exp(y * y) * (0.5 / std::numbers::inv_sqrtpi); }
};

struct Relu : FromOutput<1, true> {
  template <class V> static V value(V x) { return where(x < 0, 0, x); }
  template <class V> static V gradient(V g, V y) { return where(y > 0, g, 0); }
};
struct Relu6 : FromOutput<1, true> {
  template <class V> static V value(V x) { return where(x > 6, 6, Relu::value(x)); }
  template <class V> static V gradient(V g, V y) { return where(y < 6, Relu::gradient(g, y), 0); }
};
struct LeakyRelu : FromInput<1> {
  double negative_slope = 0.2;
  REEL_OPTIONS(negative_slope)
  template <class V> V value(V x) const { return negative_slope == 0 ? Relu::value(x) : gradient(x, x); }
  template <class V> V gradient(V g, V x) const { return where(x < 0, g * negative_slope, g); }
};
struct Sigmoid : FromOutput<4> {
  template <class V> static V value(V x) { return sigmoid(x); }
  template <class V> static V gradient(V g, V y) { return g * y * (1 - y); }
};
struct HardSigmoid : FromOutput<2> {
  template <class V> static V value(V x) { return Relu6::value(x + 3) / 6; }
  template <class V> static V gradient(V g, V y) { return where(y < 1, Relu::gradient(g, y) / 6, 0); }
};
struct Softplus : FromInput<8> {
  template <class V> static V value(V x) { return Relu::value(x) + log1p(exp(-abs(x))); }
  template <class V> static V gradient(V g, V x) { return g * sigmoid(x); }
};
struct LogSigmoid : FromInput<8> {
  template <class V> static V value(V x) { return -Softplus::value(-x); }
  template <class V> static V gradient(V g, V x) { return g * sigmoid(-x); }
};
// The rest stop x where the result no longer changes, so that an infinity never meets a zero.
struct Softsign : FromInput<2> {
  template <class V> static V value(V x) {
    const V finite = clamp(x, -1e30, 1e30);
    return finite / (1 + abs(finite));
  }
  template <class V> static V gradient(V g, V x) { return g / Square::value(1 + abs(x)); }
};
struct Silu : FromInput<4> {
  static constexpr double flat = 800;
  template <class V> static V value(V x) { return at_least(x, -flat) * sigmoid(x); }
  template <class V> static V gradient(V g, V x) {
    const V s = sigmoid(x);
    return g * s * (1 + clamp(x, -flat, flat) * (1 - s));
  }
};
struct HardSilu : FromInput<2> {
  template <class V> static V value(V x) { return at_least(x, -3) * HardSigmoid::value(x); }
  template <class V> static V gradient(V g, V x) { return where(x >= 3, g, where(x > -3, g * (x / 3 + 0.5), 0)); }
};
struct Elu : FromInput<4> {
  double alpha = 1;
  REEL_OPTIONS(alpha)
  template <class V> V value(V x) const { return where_else(x > 0, x, [&] { return alpha * expm1(x); }); }
  // The inner `where` keeps an overflow in the unused branch out of higher derivatives.
  template <class V> V gradient(V g, V x) const { return where_else(x > 0, g, [&] { return g * alpha * exp(where(x > 0, 0, x)); }); }
};
struct Selu : FromInput<4> {
  static constexpr double scale = 1.0507009873554805;
  static constexpr Elu elu{{}, 1.6732632423543772};
  template <class V> static V value(V x) { return scale * elu.value(x); }
  template <class V> static V gradient(V g, V x) { return scale * elu.gradient(g, x); }
};
struct Celu : FromInput<5> {
  double alpha = 1;
  REEL_OPTIONS(alpha)
  template <class V> V value(V x) const { return where_else(x > 0, x, [&] { return alpha * expm1(x / alpha); }); }
  template <class V> V gradient(V g, V x) const { return where_else(x > 0, g, [&] { return g * exp(where(x > 0, 0, x) / alpha); }); }
};
struct Gelu : FromInput<8> {
  bool approximate = true;
  REEL_OPTIONS(approximate)
  // (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative x.
  static constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr double cubic = 0.044715 * linear;
  static constexpr double flat = 40;
  template <class V> static V rough_cdf(V x) { return sigmoid(x * (linear + cubic * (x * x))); }
  template <class V> V value(V x) const { return at_least(x, -flat) * (approximate ? rough_cdf(x) : normal_cdf(x)); }
  template <class V> V gradient(V g, V input) const {
    const V x = clamp(input, -flat, flat);
    if (!approximate) return g * (normal_cdf(x) + x * normal_density(x));
    const V p = rough_cdf(x);
    return g * (p + x * p * (1 - p) * (linear + 3 * cubic * (x * x)));
  }
};

struct Cube : Unary<Saves::nothing, 1> {
  template <class V> static V value(V x) { return x * x * x; }
};
/// x to the power of ½ or -½, with the special cases of C's pow.
struct HalfPower : Unary<Saves::nothing, 2> {
  bool is_negative = false;
  template <class V> V value(V x) const {
    const V root = where(x == -__builtin_inf(), -x, abs(sqrt(x)));
    return is_negative ? 1 / root : root;
  }
};

struct IsNan : UnaryPredicate {
  template <class T> static bool value(T x) { return __builtin_isnan(static_cast<std::common_type_t<T, float>>(x)); }
};
struct IsInf : UnaryPredicate {
  template <class T> static bool value(T x) { return x == __builtin_inff() || x == -__builtin_inff(); }
};
struct IsFinite : UnaryPredicate {
  template <class T> static bool value(T x) { return !IsNan::value(x) && !IsInf::value(x); }
};

// clang-format on

}  // namespace reel::kernels
// NOLINTEND(performance-unnecessary-value-param)

// The lists of (function, op name) that instantiate the kernels and define the ops.
// clang-format off

/// Computed in float, with a gradient kernel.
#define REEL_FLOAT_FUNCTIONS(X)                                                                   \
  X(Sqrt, sqrt) X(Rsqrt, rsqrt) X(Reciprocal, reciprocal) X(Exp, exp) X(Exp2, exp2)               \
  X(Expm1, expm1) X(Log, log) X(Log2, log2) X(Log10, log10) X(Log1p, log1p) X(Sin, sin)           \
  X(Cos, cos) X(Tan, tan) X(Arcsin, arcsin) X(Arccos, arccos) X(Arctan, arctan) X(Sinh, sinh)     \
  X(Cosh, cosh) X(Tanh, tanh) X(Arcsinh, arcsinh) X(Arccosh, arccosh) X(Arctanh, arctanh)         \
  X(Erf, erf) X(Sigmoid, sigmoid) X(HardSigmoid, hard_sigmoid) X(Softplus, softplus)              \
  X(LogSigmoid, log_sigmoid) X(Softsign, softsign) X(Silu, silu) X(HardSilu, hard_silu)           \
  X(Selu, selu) X(Erfc, erfc) X(Erfinv, erfinv)
/// The same, with an attribute.
#define REEL_ADJUSTABLE_FUNCTIONS(X) X(LeakyRelu, leaky_relu) X(Elu, elu) X(Celu, celu) X(Gelu, gelu)
/// For integers too, with a gradient kernel.
#define REEL_NUMBER_FUNCTIONS(X) X(Abs, abs) X(Square, square) X(Relu, relu) X(Relu6, relu6)
/// For integers too, with no need of a gradient kernel.
#define REEL_PLAIN_FUNCTIONS(X)                                                                   \
  X(Negative, negative) X(Sign, sign) X(Floor, floor) X(Ceil, ceil) X(Round, round)               \
  X(Trunc, trunc) X(IsNan, isnan) X(IsInf, isinf) X(IsFinite, isfinite)

// clang-format on
