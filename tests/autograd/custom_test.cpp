#include <reel/autograd.hpp>
#include <reel/core/call.hpp>

#include "support/testing.hpp"

using namespace reel;
using testing::sample;

namespace {

Tensor log1pexp(const Tensor& x) {
  const Tensor e = exp(x);
  return custom_gradient(log(1 + e), x, [e](const Tensor& g) { return g * (1 - 1 / (1 + e)); });
}

/// A number in [0, 1) from one draw.
double draw(random::Generator& generator) {
  return static_cast<double>(generator.bits()) * 0x1p-64;
}

}  // namespace

TEST_CASE("custom_gradient replaces the gradient and keeps the value") {
  CHECK_SAME(grad(log1pexp)(tensor(100.0)), tensor(1.0));
  CHECK_CLOSE(grad(grad(log1pexp))(tensor(0.0)), tensor(0.25));

  const Variable w(tensor(1.25));
  GradientTape tape;
  const Tensor rounded = custom_gradient(round(w), w, [](const Tensor& g) { return g; });
  CHECK_SAME(rounded, tensor(1.0));
  CHECK_SAME(tape.gradient(rounded * 3, w), tensor(3.0));
}

TEST_CASE("custom_gradient takes several values and inputs") {
  const Variable a(tensor(2.0)), b(ones({3})), c(tensor(1.0));
  GradientTape tape;
  const Tensors values = custom_gradient(
      {a * 1, b * 1}, {a, b, c},
      [](const Tensors& g) -> TensorList { return {g[0] + 7, g[1] * 2, Tensor()}; });
  const Tensors gradients = tape.gradient(values[1], {a, b, c});
  CHECK_SAME(gradients[0], tensor(7.0));
  CHECK_SAME(gradients[1], full({3}, 2));
  CHECK_SAME(gradients[2], tensor(0.0));
}

TEST_CASE("a custom rule that gives the wrong count or shape is an error") {
  const Variable x(ones({3}));
  GradientTape tape({.persistent = true});
  const Tensor too_few = custom_gradient(x, {x, x}, [](const Tensor& g) { return g; });
  CHECK_ERROR("gradient of custom_gradient: the rule gave 1 gradients for 2",
              tape.gradient(too_few, x));
  const Tensor misshapen = custom_gradient(x, x, [](const Tensor& g) { return sum(g); });
  CHECK_ERROR("got shape [] for an input of shape [3]", tape.gradient(misshapen, x));
  const Tensor circular =
      custom_gradient(x, x, [&](const Tensor& g) { return tape.gradient(g, x); });
  CHECK_ERROR("in the middle of a backward pass", tape.gradient(circular, x));
  CHECK_SAME(tape.gradient(x * 2, x), full({3}, 2));
}

TEST_CASE("custom_gradient on a placeholder is replayed with its rule") {
  const Tensor input = Tensor::placeholder({{unknown, 2}});
  const Tensor output = custom_gradient(input, input, [](const Tensor& g) { return -g; });
  CHECK(output.spec() == input.spec());
  const auto replay = [&](const Tensor& x) { return output.origin()->run(Tensors{x, x})[0]; };
  CHECK_SAME(grad(replay)(ones({1, 2})), full({1, 2}, -1));
}

TEST_CASE("recompute_grad reaches inputs, variables read inside, and captured tensors") {
  const Variable w(sample({5}, 1)), v(sample({5}, 2));
  const auto gradients = [&](bool recompute) {
    GradientTape tape;
    const Tensor x = sin(v);
    const Tensor captured = x * w;
    const auto block = [&, captured](const Tensors& xs) -> TensorList {
      return {tanh(xs[0] * w + captured) * w + xs[1], captured, xs[0] > 0, xs[0] * 2};
    };
    const TensorList ys = recompute ? recompute_grad(block, {x, x}) : block({x, x});
    return tape.gradient(ys.all()[0] * ys.all()[1], {w, v, x, captured});
  };
  const Tensors expected = gradients(false);
  const Tensors actual = gradients(true);
  for (size_t i = 0; i < expected.size(); ++i) CHECK_CLOSE(actual[i], expected[i], 1e-6);
}

TEST_CASE("recompute_grad sees variables as they were, and changes them only once") {
  const Variable w(tensor(3.0));
  const Variable calls(tensor(1.0), {.trainable = false});
  GradientTape tape;
  const auto block = [&](const Tensor& x) {
    Tensor y = x * w * w * calls;
    calls += 1;
    return y;
  };
  const Tensor y = recompute_grad(block, tensor(2.0));
  w.assign(tensor(10.0));
  CHECK_SAME(tape.gradient(y, w), tensor(12.0));
  CHECK(w.item<float>() == 10);
  CHECK(calls.item<float>() == 2);
}

TEST_CASE("recompute_grad replays random draws, and draws nothing more") {
  random::seed(1);
  random::Generator own{7, 0};
  const Variable x(tensor(1.0));
  GradientTape tape({.persistent = true});
  const auto noisy = [&](const Tensor& h) {
    return h * draw(random::default_generator()) * draw(own);
  };
  const Tensor y = recompute_grad(noisy, x, {.generators = {&own}});
  draw(random::default_generator());
  CHECK_CLOSE(tape.gradient(y, x), y);
  CHECK(random::default_generator().counter == 2);
  CHECK(own.counter == 1);
  CHECK_ERROR("gave another result", tape.gradient(recompute_grad(noisy, x), x));
}

TEST_CASE("recompute_grad restores the listed variables, which are read only as constants") {
  const Variable x(tensor(1.0));
  const Variable state(tensor(3));
  const auto block = [&](const Tensor& h) {
    Tensor y = h * state.constant();
    state += 1;
    return y;
  };
  GradientTape tape;
  CHECK_SAME(tape.gradient(recompute_grad(block, x, {.variables = {state}}), x), tensor(3.0));
  CHECK(state.item<int32_t>() == 4);
}

TEST_CASE("recompute_grad nests, and has second derivatives") {
  const auto function = [](const Tensors& xs) {
    const auto inner = [scale = xs[1]](const Tensor& h) { return sin(h * scale); };
    return recompute_grad([=](const Tensor& h) { return exp(recompute_grad(inner, h)) * h; },
                          xs[0]);
  };
  CHECK(check_gradients(function, {sample({3}, 1), sample({3}, 2)}, {.order = 2}).failure == "");
}
