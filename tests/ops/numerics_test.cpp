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

TEST_CASE("the gradient of a product survives a product that underflows") {
  const Tensor x = full(2, 0x1p-100);
  CHECK_SAME(gradient_of([](const Tensor& each) { return prod(each); }, x), x);
}

TEST_CASE("running totals and products of a large transpose are those of its copy") {
  const Tensor x = transpose(1 + testing::sample({9, 30, 31}, 1) / 64, {2, 0, 1});
  for (const int axis : {0, 1, -1}) {
    const auto totals = [&](const Tensor& each) {
      return cumsum(each, axis) + cumprod(each, axis) + prod(each, axis, true);
    };
    CHECK_CLOSE(totals(x), totals(contiguous(x)));
    CHECK_CLOSE(gradient_of(totals, x), gradient_of(totals, contiguous(x)));
  }
}

TEST_CASE("clip keeps NaN, and passes the gradient at bounds that the dtype rounds") {
  const auto clipped = [](const Tensor& x) { return clip(x, 0.1, 0.7); };
  for (const DType dtype : {DType::float16, DType::float32, DType::float64}) {
    const auto of = [&](const std::vector<double>& values) { return cast(tensor(values), dtype); };
    const Tensor x = of({0, 0.1, 0.7, 1, NAN});
    CHECK_SAME(clipped(x), of({0.1, 0.1, 0.7, 0.7, NAN}));
    CHECK_SAME(gradient_of(clipped, x), of({0, 1, 1, 0, 0}));
  }
}

TEST_CASE("whole vectors are cast to float16 as single numbers are") {
  for (const float value : {2049.0F, 2051.0F, 65519.0F, -65520.0F, 0x1p-25F, 0x1.8p-24F, NAN}) {
    for (const DType dtype : {DType::float32, DType::float64}) {
      CHECK_SAME(cast(contiguous(full(33, value, dtype)), DType::float16),
                 full(33, value, DType::float16));
    }
  }
}

TEST_CASE("whole vectors of float16 are widened as single numbers are") {
  for (const float value : {65504.0F, -0x1p-24F, 0.1F, INFINITY, NAN}) {
    const Tensor x = full(33, value, DType::float16);
    CHECK_SAME(cast(x, DType::float32), full(33, x(0).item<float>()));
  }
}

TEST_CASE("whole vectors cast to int32 stop at its limits") {
  const std::pair<double, int> cases[] = {{-2.5, -2},
                                          {NAN, 0},
                                          {0x1p31 - 128, INT32_MAX - 127},
                                          {0x1p31, INT32_MAX},
                                          {INFINITY, INT32_MAX},
                                          {-0x1p32, INT32_MIN}};
  for (const auto& [value, whole] : cases) {
    for (const DType dtype : {DType::float32, DType::float64}) {
      const Tensor actual = cast(contiguous(full(33, value, dtype)), DType::int32);
      CHECK(actual.to_vector<int>() == std::vector<int>(33, whole));
    }
  }
}

TEST_CASE("no step of a gradient overflows float16 where the whole does not") {
  const auto check = [](double at, const std::function<Tensor(const Tensor&)>& function) {
    const Tensor x = tensor(at, DType::float16);
    const Tensor expected = gradient_of(function, cast(x, DType::float32));
    CHECK_CLOSE(gradient_of(function, x), cast(expected, DType::float16), 2e-3);
  };
  check(300, [](const Tensor& x) { return arctan2(x, 300); });
  check(0x1p-9, [](const Tensor& x) { return power(x, -1) / 64; });
  check(0x1p-10, [](const Tensor& x) { return 0x1p-14 / x * 128; });
}

TEST_CASE("the mean of more halves than a half can count, and its gradient") {
  const Tensor x = full(1 << 17, 3, DType::float16);
  CHECK_SAME(mean(x), tensor(3, DType::float16));
  CHECK_SAME(gradient_of([](const Tensor& each) { return mean(each); }, x), full_like(x, 0x1p-17));
}

TEST_CASE("l2_loss of a large view is that of its copy") {
  const Tensor x = broadcast_to(testing::sample({1100}, 1), {300, 1100});
  CHECK_CLOSE(l2_loss(x), l2_loss(contiguous(x)), 1e-6);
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
