#include <algorithm>
#include <cmath>
#include <numbers>

#include "table.hpp"

namespace reel::testing {

namespace {

const Argument anything{{2, n}};
const Argument wide{{2, n}, -8, 8};
const Argument above_one{{2, n}, 1.1, 4};
const Argument within_one{{2, n}, -0.95, 0.95};
const Argument above_zero{{2, n}, 0.1, 4};

template <class Result>
Array typed(const Array& result) {
  return std::is_same_v<Result, bool> ? result.as(DType::bool_) : result;
}

Row unary_as(std::string_view op, double (*function)(double), const Argument& x,
             std::string_view attributes, std::optional<DType> dtype) {
  const auto reference = [=](const Arrays& in) {
    Array result = tabulate(in[0].shape, [&](const Dims& at) { return function(in[0](at)); });
    result.dtype = dtype;
    return result;
  };
  return {op, attributes, {x}, reference, any_rank};
}

Row unary(std::string_view op, double (*function)(double), const Argument& x = anything,
          std::string_view attributes = "{}") {
  return unary_as(op, function, x, attributes, {});
}

Row predicate(std::string_view op, double (*function)(double)) {
  return unary_as(op, function, anything, "{}", DType::bool_);
}

/// Each input broadcasts along one axis.
template <class Function>
Row binary(std::string_view op, Function function, const Argument& x1 = {{2, 1, n}},
           const Argument& x2 = {{2, n}}) {
  const auto reference = [=](const Arrays& in) {
    return typed<decltype(function(0.0, 0.0))>(
        tabulate(broadcast_shapes(in[0].shape, in[1].shape),
                 [&](const Dims& at) -> double { return function(in[0](at), in[1](at)); }));
  };
  return {op, "{}", {x1, x2}, reference, any_rank};
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double hard_logistic(double x) { return std::clamp(x / 6 + 0.5, 0.0, 1.0); }
double exponential_unit(double x, double alpha) { return x > 0 ? x : alpha * std::expm1(x); }
double tanh_gelu(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

double inverse_erf(double x) {
  if (std::abs(x) >= 1) return std::abs(x) == 1 ? x * INFINITY : NAN;
  double y = 0;
  for (int i = 0; i < 12; ++i)
    y -= (std::erf(y) - x) * std::exp(y * y) / std::numbers::inv_sqrtpi / 2;
  return y;
}

Rows maths_rows() {
  return {
      unary("abs", std::fabs),
      unary("negative", [](double x) { return -x; }),
      unary("square", [](double x) { return x * x; }),
      unary("sign", [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); }),
      unary("sqrt", std::sqrt, above_zero),
      unary(
          "rsqrt", [](double x) { return 1 / std::sqrt(x); }, above_zero),
      unary(
          "reciprocal", [](double x) { return 1 / x; }, above_zero),
      unary("floor", std::floor),
      unary("ceil", std::ceil),
      unary("round", std::nearbyint),
      unary("trunc", std::trunc),
      unary("exp", std::exp),
      unary("exp2", std::exp2),
      unary("expm1", std::expm1),
      unary("log", std::log, above_zero),
      unary("log2", std::log2, above_zero),
      unary("log10", std::log10, above_zero),
      unary("log1p", std::log1p, above_zero),
      unary("sin", std::sin, wide),
      unary("cos", std::cos, wide),
      unary("tan", std::tan, within_one),
      unary("arcsin", std::asin, within_one),
      unary("arccos", std::acos, within_one),
      unary("arctan", std::atan),
      unary("sinh", std::sinh),
      unary("cosh", std::cosh),
      unary("tanh", std::tanh),
      unary("arcsinh", std::asinh),
      unary("arccosh", std::acosh, above_one),
      unary("arctanh", std::atanh, within_one),
      unary("erf", std::erf),
      unary("erfc", std::erfc),
      unary("erfinv", inverse_erf, within_one),
      predicate("isnan", [](double x) -> double { return std::isnan(x); }),
      predicate("isinf", [](double x) -> double { return std::isinf(x); }),
      predicate("isfinite", [](double x) -> double { return std::isfinite(x); }),
  };
}

Rows activation_rows() {
  return {
      unary("relu", [](double x) { return std::max(x, 0.0); }),
      unary(
          "relu6", [](double x) { return std::clamp(x, 0.0, 6.0); }, wide),
      unary(
          "leaky_relu", [](double x) { return x < 0 ? 0.3 * x : x; }, anything,
          R"({"negative_slope": 0.3})"),
      unary("sigmoid", logistic, wide),
      unary("hard_sigmoid", hard_logistic, wide),
      unary(
          "log_sigmoid", [](double x) { return std::log(logistic(x)); }, wide),
      unary(
          "softplus", [](double x) { return std::log1p(std::exp(x)); }, wide),
      unary("softsign", [](double x) { return x / (1 + std::abs(x)); }),
      unary(
          "silu", [](double x) { return x * logistic(x); }, wide),
      unary(
          "hard_silu", [](double x) { return x * hard_logistic(x); }, wide),
      unary(
          "elu", [](double x) { return exponential_unit(x, 0.5); }, anything, R"({"alpha": 0.5})"),
      unary("selu",
            [](double x) { return 1.0507009873554805 * exponential_unit(x, 1.6732632423543772); }),
      unary(
          "celu", [](double x) { return 2 * exponential_unit(x / 2, 1); }, anything,
          R"({"alpha": 2})"),
      unary("gelu", tanh_gelu),
      unary(
          "gelu", [](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }, anything,
          R"({"approximate": false})"),
  };
}

Rows arithmetic_rows() {
  const Argument dividend{{2, 1, n}, -8, 8};
  const Argument divisor = positive({2, n});
  const auto sum_of_three = [](const Arrays& in) {
    return tabulate(in[0].shape, [&](const Dims& at) { return in[0](at) + in[1](at) + in[2](at); });
  };
  return {
      binary("add", std::plus()),
      binary("add", std::plus(), {{n, 3}}, {{n, 1}}),
      binary("subtract", std::minus()),
      binary("multiply", std::multiplies()),
      binary("multiply", std::multiplies(), anything, {{}}),
      binary("divide", std::divides(), dividend, divisor),
      binary("divide_no_nan", [](double a, double b) { return b == 0 ? 0 : a / b; }, dividend,
             {{2, n}, 0.5, 2}),
      binary(
          "floor_divide", [](double a, double b) { return std::floor(a / b); }, dividend, divisor),
      binary(
          "mod", [](double a, double b) { return a - b * std::floor(a / b); }, dividend, divisor),
      binary(
          "power", [](double a, double b) { return std::pow(a, b); }, positive({2, 1, n}), divisor),
      binary("maximum", [](double a, double b) { return std::max(a, b); }),
      binary("minimum", [](double a, double b) { return std::min(a, b); }),
      binary("arctan2", [](double a, double b) { return std::atan2(a, b); }),
      binary("logaddexp", [](double a, double b) { return log_sum_exp_of({a, b}); }),
      unary(
          "clip", [](double x) { return std::clamp(x, -1.0, 1.0); }, anything,
          R"({"x_min": -1, "x_max": 1})"),
      {"add_n", "{}", {anything, anything, anything}, sum_of_three, any_rank},
  };
}

Rows logic_rows() {
  const auto chosen = [](const Arrays& in) {
    return tabulate(broadcast_shapes(in[0].shape, in[1].shape),
                    [&](const Dims& at) { return in[in[0](at) != 0 ? 1 : 2](at); });
  };
  return {
      binary("equal", std::equal_to()),
      binary("not_equal", std::not_equal_to()),
      binary("less", std::less()),
      binary("less_equal", std::less_equal()),
      binary("greater", std::greater()),
      binary("greater_equal", std::greater_equal()),
      binary("logical_and", std::logical_and(), flags({2, 1, n})),
      binary("logical_or", std::logical_or(), flags({2, 1, n})),
      binary(
          "logical_xor", [](double a, double b) { return (a != 0) != (b != 0); }, flags({2, 1, n})),
      predicate("logical_not", [](double x) -> double { return x == 0; }),
      {"where", "{}", {flags({2, 1, n}), anything, {{n}}}, chosen, any_rank},
  };
}

Rows conversion_rows() {
  const auto same = [](double x) { return x; };
  Row stopped = unary("stop_gradient", same);
  stopped.limits.constant_results = 1;
  return {
      stopped,
      unary_as("cast", same, anything, R"({"dtype": "float64"})", DType::float64),
      unary_as("cast", std::trunc, wide, R"({"dtype": "int32"})", DType::int32),
      unary("zeros_like", [](double) { return 0.0; }),
      unary("ones_like", [](double) { return 1.0; }),
      unary(
          "full_like", [](double) { return 7.0; }, anything, R"({"fill_value": 7})"),
  };
}

}  // namespace

Rows elementwise_rows() {
  return joined(
      {maths_rows(), activation_rows(), arithmetic_rows(), logic_rows(), conversion_rows()});
}

}  // namespace reel::testing
