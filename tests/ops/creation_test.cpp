#include <cmath>

#include "support/testing.hpp"

namespace reel {

TEST_CASE("a tensor takes its dtype from what it is made of") {
  CHECK(tensor(2.5).dtype() == DType::float32);
  CHECK(tensor(2).dtype() == DType::int32);
  CHECK(tensor(int64_t{1} << 40).item<int64_t>() == int64_t{1} << 40);
  CHECK(tensor(true).dtype() == DType::bool_);
  CHECK(tensor(std::vector<double>{1, 2}).dtype() == DType::float64);
  CHECK_SAME(tensor(std::vector<bool>{true, false}), tensor<bool>({true, false}));
  CHECK_ERROR("has 4 elements, but 3 were given", tensor<float>({1, 2, 3}, {2, 2}));
}

TEST_CASE("tensor copies a buffer, and wrap shares it without ever writing to it") {
  std::vector<float> values(1024, 1);
  const Tensor copy = tensor(values);
  CHECK(wrap(values, {32, 32}).data<float>() == values.data());
  CHECK_SAME(wrap(values, 1024) + 1, full(1024, 2));
  CHECK(values[0] == 1);
  values[0] = 5;
  CHECK_SAME(copy, ones(1024));
}

TEST_CASE("wrap keeps its owner as long as any view lives") {
  auto values = std::make_shared<std::vector<int32_t>>(3, 7);
  const std::weak_ptr<const void> watcher = values;
  Tensor view = wrap(*values, 3, values)(1);
  values.reset();
  CHECK(view.item<int>() == 7);
  view = {};
  CHECK(watcher.expired());
}

TEST_CASE("constants") {
  CHECK_SAME(zeros({1, 2}, DType::int64), tensor<int64_t>({0, 0}, {1, 2}));
  CHECK_SAME(full(2, 0.1, DType::float64), tensor<double>({0.1, 0.1}));
  CHECK(ones({3, 0}).size() == 0);
  CHECK_SAME(eye(2, 3, 1), tensor<float>({0, 1, 0, 0, 0, 1}, {2, 3}));
  CHECK_SAME(eye(3, 2, -2), tensor<float>({0, 0, 0, 0, 1, 0}, {3, 2}));
  CHECK_SAME(eye(2, 2, 5), zeros({2, 2}));
  CHECK_ERROR("negative size", zeros({2, -3}));
  CHECK_ERROR("too many elements", zeros({1 << 30, 1 << 30}));
}

TEST_CASE("ranges") {
  CHECK_SAME(arange(3), tensor<int>({0, 1, 2}));
  CHECK_SAME(arange(5, 0, -2), tensor<int>({5, 3, 1}));
  CHECK_SAME(arange(0, 1, 0.25), tensor<float>({0, 0.25, 0.5, 0.75}));
  CHECK(arange(3, 1).size() == 0);
  constexpr int64_t large = (int64_t{1} << 60) + 1;
  CHECK((arange(large, large + 2).to_vector<int64_t>() == std::vector{large, large + 1}));
  CHECK_ERROR("arange", arange(0, 1, 0));
  CHECK_SAME(linspace(0, 1, 3), tensor<float>({0, 0.5, 1}));
  CHECK_SAME(linspace(0, 1, 2, false), tensor<float>({0, 0.5}));
  CHECK_SAME(linspace(0, 49, 50, true, DType::int32), arange(50));
  CHECK_SAME(linspace(-1e308, 1e308, 3, true, DType::float64), tensor<double>({-1e308, 0, 1e308}));
  CHECK_SAME(linspace(-1, 1, 4, true, DType::int32), tensor<int>({-1, -1, 0, 1}));
  CHECK_ERROR("linspace", linspace(0, 1, -1));
}

TEST_CASE("long ranges have the values of their formula, rounded step by step") {
  constexpr int64_t count = 70001;
  const Tensor indices = cast(arange(count), DType::float64);
  CHECK_SAME(arange(count, DType::float32), cast(indices, DType::float32));
  CHECK_SAME(arange(-1, 6999.05, 0.1, DType::float64), indices * 0.1 - 1);
  CHECK_SAME(linspace(-4, 8746, count, true, DType::float64), indices / 8 - 4);
  CHECK(linspace(0, 1, 0).size() == 0);
  CHECK_SAME(linspace(2, 3, 1), tensor<float>({2}));
}

TEST_CASE("a fill value must lie within its integer dtype") {
  CHECK_ERROR("full: 300 is out of range for uint8", full(2, 300, DType::uint8));
  CHECK_ERROR("full_like: -1 is out of range for uint8", full_like(zeros(2, DType::uint8), -1));
  CHECK_ERROR("is out of range for int32", tensor(int64_t{1} << 31, DType::int32));
  CHECK_ERROR("-1 is out of range for uint8",
              pad(zeros(2, DType::uint8), {{1, 1}}, "constant", -1));
  CHECK_ERROR("nan is out of range for int64", full(2, NAN, DType::int64));
  CHECK(full({}, 255.9, DType::uint8).item<int>() == 255);
  CHECK(full({}, INT64_MAX, DType::int64).item<int64_t>() == INT64_MAX);
}

TEST_CASE("a cast to an integer stops at its limits") {
  CHECK_SAME(cast(tensor<float>({-1.9, 300, NAN}), DType::uint8), tensor<uint8_t>({0, 255, 0}));
}

}  // namespace reel
