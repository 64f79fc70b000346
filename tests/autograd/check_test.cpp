#include <limits>
#include <reel/autograd.hpp>
#include <thread>

#include "support/testing.hpp"

using namespace reel;
using testing::sample;

namespace {
constexpr float inf = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
}  // namespace

TEST_CASE("check_gradients passes right derivatives of every order") {
  const auto function = [](const Tensors& xs) -> TensorList {
    return {tanh(xs[0] * xs[1]) * xs[2], sum(exp(xs[0]), 0), xs[0] > 0};
  };
  const Tensors inputs = {sample({2, 3}, 1), sample({3}, 2), tensor(3)};
  CHECK(check_gradients(function, inputs, {.order = 3}).failure == "");
}

TEST_CASE("check_gradients names a derivative that is wrong") {
  const auto off_in_one_place = [](const Tensors& xs) {
    return custom_gradient(xs[0] + xs[1], xs, [](const Tensor& g) -> TensorList {
      return {g, g * tensor<double>({1, 1, 1.001})};
    });
  };
  const GradientCheck first = check_gradients(off_in_one_place, {ones({3}), ones({3})});
  CHECK(!first);
  CHECK(first.failure.starts_with("derivative 1 for input 1, element 2"));

  const auto flat_gradient = [](const Tensors& xs) {
    const Tensor& x = xs[0];
    return custom_gradient(x * x, x, [x](const Tensor& g) { return g * stop_gradient(2 * x); });
  };
  CHECK(check_gradients(flat_gradient, {ones({2})}).failure == "");
  CHECK(check_gradients(flat_gradient, {ones({2})}, {.order = 2})
            .failure.starts_with("derivative 2"));

  for (const float wrong : {not_a_number, inf}) {
    const auto not_finite = [&](const Tensors& xs) {
      return custom_gradient(xs[0], xs, [&](const Tensor& g) { return g * wrong; });
    };
    CHECK(!check_gradients(not_finite, {ones({2})}));
  }
}

TEST_CASE("check_gradients checks variables and leaves them as they were") {
  const Tensor start = sample({4}, 1, DType::float64);
  const Variable w(start, {.name = "w"});
  CHECK(check_gradients([&] { return sin(w); }, {w}).failure == "");
  CHECK(check_gradients([&] { return w * w.constant(); }, {w}).failure.contains("\"w\""));
  CHECK_SAME(w.constant(), start);
  const Variable narrow(ones({2}));
  CHECK_ERROR("need float64", (void)check_gradients([&] { return sin(narrow); }, {narrow}));
}

TEST_CASE("check_gradients refuses a check that could not fail") {
  const auto first = [](const Tensors& xs) { return xs[0]; };
  CHECK_ERROR("no input is a float", (void)check_gradients(first, {tensor(1)}));
  CHECK_ERROR("gives no float", (void)check_gradients(first, {tensor(1), tensor(1.0)}));
  CHECK_ERROR("must be positive", (void)check_gradients(first, {tensor(1.0)}, {.order = 0}));
}

TEST_CASE("CheckNumerics names the op that makes a NaN or an infinity") {
  for (const int64_t size : {2, 4096}) {
    const Tensor x = ones({size});
    {
      const CheckNumerics check;
      {
        const CheckNumerics nested;
      }
      CHECK_ERROR("log: made NaN", tanh(log(x - 2) + 1));
      CHECK_ERROR("exp: made infinity", tanh(exp(x * 100)));
      CHECK_ERROR("subtract: made NaN", x * inf - inf);
      std::thread([&] { CHECK_NOTHROW(log(x - 2)); }).join();
    }
    CHECK_NOTHROW(log(x - 2));
  }
}

TEST_CASE("CheckNumerics does not blame an op that passes one on") {
  for (const int64_t size : {2, 4096}) {
    const Variable x(full({size}, not_a_number));
    const Tensor masked = full({size}, -inf);
    const CheckNumerics check;
    GradientTape tape;
    CHECK_NOTHROW(tape.gradient(sum(tanh(reshape(x, {size}) * 2) + 1), x));
    CHECK_NOTHROW(exp((masked + 1) * 2));
  }
}

TEST_CASE("CheckNumerics names the op whose gradient makes one") {
  const Variable x(tensor<float>({0, 1}));
  const CheckNumerics check;
  GradientTape tape({.persistent = true});
  CHECK_ERROR("gradient of sqrt: made infinity for input 0", tape.gradient(sqrt(x * 2) + 1, x));
  CHECK_ERROR("gradient of sqrt: made NaN", tape.gradient(sqrt(x) * 0, x));
  const auto root = [](const Tensor& h) { return sqrt(h); };
  CHECK_ERROR("gradient of sqrt", tape.gradient(recompute_grad(root, x), x));
  CHECK_SAME(tape.gradient(power(x, 0), x), zeros({2}));
  CHECK_ERROR("log: made infinity", log(x));
}
