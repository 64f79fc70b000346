// The places where a direct formula would lose accuracy or give NaN.
#include <cmath>
#include <reel/autograd.hpp>

#include "support/testing.hpp"

namespace reel {

namespace {

Tensor gradient_of(const std::function<Tensor(const Tensor&)>& function, const Tensor& x) {
  GradientTape tape;
  tape.watch(x);
  return tape.gradient(function(x), x);
}

}  // namespace

TEST_CASE("products have first and second derivatives at zeros") {
  const Tensor x = tensor<double>({2, 0, 3, 0, 1, 5}, {2, 3});
  const auto products = [](const Tensors& in) {
    return Tensors{prod(in[0]), prod(in[0], 1), cumprod(in[0])};
  };
  CHECK(check_gradients(products, {x}, {.order = 2}).failure == "");
}

TEST_CASE("roots have a gradient of 0 at 0") {
  CHECK_SAME(gradient_of([](const Tensor& x) { return stddev(x); }, ones(3)), zeros(3));
  for (const double order : {0.5, 1.0, 2.0, 3.0}) {
    CHECK_SAME(gradient_of([&](const Tensor& x) { return norm(x, order); }, zeros(3)), zeros(3));
  }
  CHECK_SAME(normalize(zeros(3)), zeros(3));
}

TEST_CASE("statistics survive large values") {
  CHECK_CLOSE(var(tensor<float>({1e6, 1e6 + 2})), tensor(1.0));
  CHECK_CLOSE(logsumexp(tensor<float>({1000, 1000})), tensor(1000 + std::log(2)));
  CHECK_SAME(logsumexp(tensor<float>({-INFINITY, -INFINITY, 0, INFINITY}, {2, 2}), 1),
             tensor<float>({-INFINITY, INFINITY}));
  CHECK_SAME(norm(full(4, 1000, DType::float16)), tensor(2000, DType::float16));
  CHECK_CLOSE(cumsum(full(1 << 20, 0.1))(-1), tensor(0.1 * (1 << 20)), 1e-6);
}

TEST_CASE("norms of vectors and of matrices") {
  const Tensor x = tensor<float>({1, -2, 0, 4}, {2, 2});
  CHECK_SAME(norm(x, 0, 1), tensor<float>({2, 1}));
  CHECK_SAME(norm(x, -INFINITY, 1), tensor<float>({1, 0}));
  CHECK_SAME(norm(x, 1), tensor(6.0));
  CHECK_SAME(norm(x, -1, {1, 0}), tensor(3.0));
  CHECK_ERROR("ord 2 over 2 axes", norm(x, 2));
}

}  // namespace reel
