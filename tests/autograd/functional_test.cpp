#include <reel/autograd.hpp>

#include "support/testing.hpp"

using namespace reel;

namespace {
Tensor cube(const Tensor& x) { return x * x * x; }
}  // namespace

TEST_CASE("grad and value_and_grad differentiate functions, and nest") {
  CHECK_SAME(grad(grad(cube))(tensor(2.0)), tensor(12.0));
  const ValueAndGradient both = value_and_grad(cube)(tensor(2.0));
  CHECK_SAME(both.value, tensor(8.0));
  CHECK_SAME(both.gradient, tensor(12.0));

  const Variable w(tensor(2.0));
  const ValueAndGradients penalty = value_and_grad([&] { return square(grad(cube)(w)); }, {w});
  CHECK_SAME(penalty.value, tensor(144.0));
  CHECK_SAME(penalty.gradients[0], tensor(288.0));
}

TEST_CASE("grad tells its arguments from each other and from captured copies") {
  const Tensor x = tensor(3.0);
  CHECK_SAME(grad([&](const Tensor& y) { return x * y; })(x), tensor(3.0));
  const Tensors gradients = grad([](const Tensors& xs) { return xs[0] * square(xs[1]); })({x, x});
  CHECK_SAME(gradients[0], tensor(9.0));
  CHECK_SAME(gradients[1], tensor(18.0));

  const auto constant = [&](const Tensor& /*y*/) { return x * 2; };
  CHECK_ERROR("does not depend", grad(constant)(x));
  CHECK_SAME(grad(constant, Unconnected::zero)(x), tensor(0.0));
}

TEST_CASE("the second derivative of power(x, 1) at 0 is 0") {
  CHECK_SAME(grad(grad([](const Tensor& x) { return power(x, 1); }))(tensor(0.0)), tensor(0.0));
}
