#include <cmath>

#include "plain_windows.hpp"

namespace reel::testing {

namespace {

/// The maxima and their gradient, then the means and theirs.
Tensors plain_pools(const Tensor& image, const Tensor& upstream, const PlainWindows& windows) {
  const std::vector<double> x = image.to_vector<double>();
  const std::vector<double> g = upstream.to_vector<double>();
  const int64_t channels = image.shape(-1);
  std::vector<std::vector<int64_t>> members(g.size());
  for (const Meeting& meeting : windows.meetings) {
    for (int64_t c = 0; c < channels; ++c) {
      members[meeting.window * channels + c].push_back(meeting.pixel * channels + c);
    }
  }
  std::vector<double> maxima(g.size());
  std::vector<double> means(g.size());
  std::vector<double> through_maxima(x.size());
  std::vector<double> through_means(x.size());
  for (size_t i = 0; i < g.size(); ++i) {
    const auto count = static_cast<double>(members[i].size());
    int64_t best = members[i][0];
    for (const int64_t member : members[i]) {
      if (x[member] > x[best]) best = member;
      means[i] += x[member] / count;
      through_means[member] += g[i] / count;
    }
    maxima[i] = x[best];
    through_maxima[best] += g[i];
  }
  return {tensor(maxima, windows.shape), tensor(through_maxima, image.shape()),
          tensor(means, windows.shape), tensor(through_means, image.shape())};
}

void check_pools(const Shape& shape, const Dims& size, const PoolOptions& options) {
  INFO(shape, " ", size, " ", to_config(options).dump());
  const PlainWindows windows(shape, size,
                             {options.strides.empty() ? size : options.strides, options.padding});
  const Tensor image = round(2 * sample(shape, 1));  // with many ties
  const Tensor upstream = sample(windows.shape, 2);
  const auto compute = [&](DType dtype) {
    const Tensor x = cast(image, dtype);
    Tensors all;
    for (const auto pool : {max_pool, average_pool}) {
      const Tensors pair =
          result_and_gradients([&] { return pool(x, size, options); }, {x}, cast(upstream, dtype));
      CHECK_SAME(pool(x, size, options), pair[0]);
      all.append_range(pair);
    }
    return all;
  };
  check_in_both_dtypes(compute, plain_pools(image, upstream, windows));
}

TEST_CASE("pooling of many small images matches plain loops") {
  check_pools({29, 7, 5, 3}, {3, 2}, {.strides = 2, .padding = "same"});
  check_pools({29, 7, 7, 70}, {7, 7}, {});
  check_pools({5, 4, 6, 336}, {3, 2}, {.strides = 1});
  check_pools({50, 9, 2}, 3, {.strides = 1});
}

TEST_CASE("pooling matches plain loops") {
  for (const Padding padding : {"valid", "same"}) {
    for (int size = 1; size <= 4; ++size) {
      for (int stride = 1; stride <= 5; ++stride) check_pools({2, 13, 3}, size, {stride, padding});
    }
    check_pools({3, 11, 13, 35}, 2, {{}, padding});
    check_pools({4, 19, 18, 16}, 3, {2, padding});
    check_pools({2, 5, 6, 7, 2}, {2, 3, 2}, {{1, 2, 3}, padding});
    check_pools({2, 4, 45, 3}, 3, {1, padding});
    check_pools({3, 9, 14, 17}, {6, 7}, {{2, 1}, padding});
    check_pools({1, 2000, 17}, 3, {2, padding});
  }
  check_pools({1, 2, 3, 4}, 9, {1, "same"});
  check_pools({2, 24, 23, 75}, 7, {5, "same"});
  check_pools({1, 24, 23, 139}, 7, {2, "same"});
}

TEST_CASE("max_pool keeps NaN, and gives an all-negative-infinite window's gradient to a pixel") {
  const Tensor x = tensor({NAN, 5.F, 5.F, NAN, -INFINITY, -INFINITY}, {1, 6, 1});
  const Tensors all = result_and_gradients([&] { return max_pool(x, 2); }, {x}, ones({1, 3, 1}));
  CHECK_SAME(all[0], tensor({NAN, NAN, -INFINITY}, {1, 3, 1}));
  CHECK_SAME(max_pool(x, 2), all[0]);
  CHECK(all[1].to_vector<int32_t>() == std::vector{1, 0, 0, 1, 1, 0});
}

TEST_CASE("pooling has second derivatives") {
  const Tensor x = tensor({1.F, 3.F, 4.F, 2.F}, {1, 4, 1});
  const Tensor direction = tensor({1.F, 2.F, 4.F, 8.F}, {1, 4, 1});
  const auto hessian_product = [&](const auto& pool) {
    const auto gradient = [&] {
      return result_and_gradients([&] { return l2_loss(pool(x, 2, {})); }, {x}, ones({}))[1];
    };
    return result_and_gradients(gradient, {x}, direction)[1].template to_vector<float>();
  };
  CHECK(hessian_product(max_pool) == std::vector{0.F, 2.F, 4.F, 0.F});
  CHECK(hessian_product(average_pool) == std::vector{0.75F, 0.75F, 3.F, 3.F});
}

TEST_CASE("pooling takes views, halves, empty batches and placeholders") {
  const Tensor x = cast(transpose(sample({2, 3, 6, 5}, 1), {0, 2, 3, 1}), DType::float16);
  const Tensor wide = contiguous(cast(x, DType::float32));
  const PoolOptions options{2, "same"};
  for (const auto pool : {max_pool, average_pool}) {
    const Tensors halves = result_and_gradients([&] { return pool(x, 3, options); }, {x},
                                                ones({2, 3, 3, 3}, DType::float16));
    const Tensors floats =
        result_and_gradients([&] { return pool(wide, 3, options); }, {wide}, ones({2, 3, 3, 3}));
    CHECK_SAME(halves[0], cast(floats[0], DType::float16));
    CHECK_SAME(halves[1], cast(floats[1], DType::float16));
    CHECK_SAME(pool(swapaxes(wide, 1, 2), 2, {}), pool(contiguous(swapaxes(wide, 1, 2)), 2, {}));
    CHECK(pool(zeros({0, 6, 5, 3}), 3, options).shape() == Shape{0, 3, 3, 3});
    CHECK(pool(Tensor::placeholder({{unknown, 6, 5, 3}}), 3, options).shape() ==
          Shape{unknown, 3, 3, 3});
  }
}

TEST_CASE("pooling names what is wrong") {
  const Tensor x = zeros({1, 4, 4, 2});
  CHECK_ERROR("max_pool: the window spans 5", max_pool(x, 5));
  CHECK_ERROR("average_pool: the window's size is [0]", average_pool(x, 0));
  CHECK_ERROR("1 to 3 spatial axes", max_pool(zeros({}), 2));
  CHECK_ERROR("at most 16777216 elements", max_pool(x, 5000, {.padding = "same"}));
}

}  // namespace

}  // namespace reel::testing
