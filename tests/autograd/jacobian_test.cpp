#include <reel/autograd.hpp>

#include "support/testing.hpp"

using namespace reel;
using testing::sample;

TEST_CASE("a Jacobian has the target's axes, then the source's") {
  const Variable x(tensor<float>({1, 2}));
  const Tensor scales = tensor<float>({1, 10, 100}, {3, 1});
  GradientTape tape;
  const Tensor y = scales * x * x;
  CHECK_SAME(tape.jacobian(y, x),
             tensor<float>({2, 0, 0, 4, 20, 0, 0, 40, 200, 0, 0, 400}, {3, 2, 2}));
  CHECK_ERROR("already given", tape.jacobian(y, x));
}

TEST_CASE("a Jacobian may be of rank 0, empty or unconnected") {
  const Variable x(tensor(3.0)), other(ones({2}));
  GradientTape tape({.persistent = true});
  CHECK_SAME(tape.jacobian(x * x, x), tensor(6.0));
  CHECK_SAME(tape.jacobian(x * ones({0, 4}), x), zeros({0, 4}));
  CHECK_ERROR("jacobian: the target does not depend", tape.jacobian(x * x, other));
  CHECK_SAME(tape.jacobian(x * ones({3}), other, Unconnected::zero), zeros({3, 2}));
}

TEST_CASE("batch_jacobian gives each sample's own Jacobian") {
  const Variable x(tensor<float>({1, 2, 3, 4}, {2, 2}));
  GradientTape tape;
  const Tensor y = x * sum(x, 1, true);
  CHECK_ERROR("must share a first axis", tape.batch_jacobian(sum(y), x));
  CHECK_SAME(tape.batch_jacobian(y, x), tensor<float>({4, 1, 2, 5, 10, 3, 4, 11}, {2, 2, 2}));
}

TEST_CASE("a Jacobian can be differentiated") {
  const auto function = [](const Tensors& xs) {
    return jacobian([](const Tensor& x) { return tanh(x * sum(x)); }, xs[0]);
  };
  CHECK(check_gradients(function, {sample({3}, 1)}).failure == "");
}

TEST_CASE("the Hessian of softmax cross-entropy at equal logits") {
  const auto loss = [](const Tensor& logits) {
    return softmax_cross_entropy_with_logits(tensor<float>({1, 0}), logits);
  };
  CHECK_CLOSE(hessian(loss, zeros({2})), tensor<float>({.25, -.25, -.25, .25}, {2, 2}));
}

TEST_CASE("the Hessian of a linear function is zero") {
  CHECK_SAME(hessian([](const Tensor& x) { return sum(x * 3); }, ones({2})), zeros({2, 2}));
}
