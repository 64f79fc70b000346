#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "support/testing.hpp"
#include "ulps/ulps.hpp"

using namespace reel;

TEST_CASE("each function keeps within its bound over the whole range") {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const ulps::Points points(dtype, 10'000);
    for (const ulps::Function& function : ulps::functions(dtype)) {
      const ulps::WorstCase worst = ulps::Measurement(function, points).worst_case();
      CHECK_MESSAGE(worst.ulps <= function.bound, worst.description);
    }
  }
}

TEST_CASE("the measurement sees a small error, and a wrong special value") {
  const ulps::Points points(DType::float32, 1000);
  const auto error_of = [&](Tensor (*op)(const Tensor&, const Tensor&)) {
    const ulps::Function identity{"identity", 0, 1, op, [](ulps::Real x, ulps::Real) { return x; }};
    return ulps::Measurement(identity, points).worst_case().ulps;
  };
  CHECK(error_of([](const Tensor& x, const Tensor&) { return x; }) == 0);
  CHECK(error_of([](const Tensor& x, const Tensor&) { return x * (1 - 0x1p-22); }) == 4);
  CHECK(std::isinf(error_of([](const Tensor& x, const Tensor&) { return x + 0; })));
}

TEST_CASE("no result depends on the elements beside it") {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const ulps::Points points(dtype, 2000);
    std::vector<int64_t> order(points.x.size());
    std::ranges::iota(order, 0);
    std::ranges::shuffle(order, std::mt19937());
    const auto shuffled = [&](const Tensor& x) { return take(x, tensor(order)); };
    const Tensor x = shuffled(points.x);
    const Tensor y = shuffled(points.y);
    for (const ulps::Function& function : ulps::functions(dtype)) {
      CAPTURE(function.name);
      CHECK_SAME(function.op(x, y), shuffled(function.op(points.x, points.y)));
    }
  }
}
