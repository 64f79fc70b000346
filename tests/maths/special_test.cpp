#include <limits>
#include <reel/autograd.hpp>

#include "support/testing.hpp"

using namespace reel;

namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr DType floats[] = {DType::float32, DType::float64};

/// The gradient from the fused kernel, once it is known to agree with that of nested tapes.
Tensor slope_of(const TensorFunction& function, const Tensor& x) {
  Tensor fused = grad(function)(x);
  const GradientTape outer;
  CHECK_CLOSE(grad(function)(x), fused, 1e-6);
  return fused;
}

}  // namespace

TEST_CASE("activations have the slopes of their asymptotes, out to infinity") {
  struct Row {
    const char* name;
    TensorFunction function;
    double left;
    double right;
  };
  const Row rows[] = {
      {"relu", relu, 0, 1},
      {"relu6", relu6, 0, 0},
      {"leaky_relu", [](const Tensor& x) { return leaky_relu(x, 0.25); }, 0.25, 1},
      {"sigmoid", sigmoid, 0, 0},
      {"tanh", reel::tanh, 0, 0},
      {"hard_sigmoid", hard_sigmoid, 0, 0},
      {"log_sigmoid", log_sigmoid, 1, 0},
      {"softplus", softplus, 0, 1},
      {"softsign", softsign, 0, 0},
      {"silu", silu, 0, 1},
      {"hard_silu", hard_silu, 0, 1},
      {"elu", [](const Tensor& x) { return elu(x); }, 0, 1},
      {"selu", selu, 0, 1.0507009873554805},
      {"celu", [](const Tensor& x) { return celu(x); }, 0, 1},
      {"gelu", [](const Tensor& x) { return gelu(x); }, 0, 1},
      {"exact gelu", [](const Tensor& x) { return gelu(x, false); }, 0, 1},
  };
  for (const DType dtype : floats) {
    const Tensor x = cast(tensor<double>({-inf, -1e30, 1e30, inf}), dtype);
    for (const Row& row : rows) {
      CAPTURE(std::string(row.name));
      const Tensor expected = tensor<double>({row.left, row.left, row.right, row.right});
      CHECK_CLOSE(slope_of(row.function, x), cast(expected, dtype), 0, 1e-30);
    }
    CHECK_SAME(leaky_relu(x, 0), relu(x));
  }
}

TEST_CASE("the error functions and GELU have right first and second derivatives") {
  const Tensor x = linspace(-0.95, 0.9, 12);
  const auto all = [](const Tensors& xs) -> TensorList {
    return {erf(3 * xs[0]), erfc(3 * xs[0]), erfinv(xs[0]), gelu(5 * xs[0]),
            gelu(5 * xs[0], false)};
  };
  CHECK(check_gradients(all, {x}, {.order = 2}).failure == "");
}

TEST_CASE("powers and logarithms that are whole numbers come out whole") {
  for (const DType dtype : floats) {
    const Tensor n = arange(0, 11, 1, dtype);
    const Tensor tens = cast(power(10, cast(n, DType::int64)), dtype);
    CHECK_SAME(power(10, n), tens);
    CHECK_SAME(power(-n, full_like(n, 5)), -n * n * n * n * n);
    CHECK_SAME(log10(tens), n);
    const Tensor exponents = arange(-149, 128, 1, dtype);
    CHECK_SAME(power(2, exponents), exp2(exponents));
    CHECK_SAME(log2(exp2(exponents)), exponents);
  }
}

TEST_CASE("float division rounds the exact quotient down") {
  const Tensor one = tensor(1.0, DType::float64);
  CHECK(floor_divide(one, 0.1).item<double>() == 9);
  CHECK(mod(one, 0.1).item<double>() == 0.09999999999999995);
  CHECK(mod(-one, inf).item<double>() == inf);
  CHECK(mod(one * 1e22, 7).item<double>() == 4);
}

TEST_CASE("a lone exponent broadcasts, promotes and has a gradient like any other") {
  CHECK_SAME(power(tensor<int32_t>({4, 9}), full({1, 1}, 0.5)), tensor<float>({2, 3}, {1, 2}));
  const auto function = [](const Tensors& xs) { return power(xs[0], xs[1]); };
  for (const double exponent : {0.0, 0.5, 1.0, 2.0}) {
    CHECK(check_gradients(function, {tensor<float>({0.5, 3}), tensor(exponent)}, {.order = 2})
              .failure == "");
  }
}
