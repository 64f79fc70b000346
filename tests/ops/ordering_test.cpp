#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/testing.hpp"

namespace reel {

TEST_CASE("argmax and argmin give the first of equals, or the first NaN, wherever it lies") {
  constexpr int length = 150;
  const Tensor from_diagonal = triu(ones({length, length}));
  const Tensor with_nan = where(from_diagonal, NAN, 5);
  for (const Tensor& x : {from_diagonal, with_nan}) {
    CHECK_SAME(argmax(x, 1), arange(length));
    CHECK_SAME(argmin(-transpose(x), 0), arange(length));
  }
  CHECK_SAME(argmax(full(3, -INFINITY)), tensor(0));
}

TEST_CASE("NaN sorts as the largest, and the two zeros as equals") {
  const Tensor x = tensor<float>({0.0, -NAN, INFINITY, -0.0, NAN, -INFINITY});
  CHECK_SAME(argsort(x), tensor<int>({5, 0, 3, 2, 1, 4}));
  CHECK_SAME(top_k(x, 4)[1], tensor<int>({1, 4, 2, 0}));
  CHECK_SAME(argsort(tensor<int64_t>({INT64_MAX, INT64_MAX - 1, INT64_MIN})),
             tensor<int>({2, 1, 0}));
  CHECK_ERROR("k is 7", top_k(x, 7));
}

TEST_CASE("broadcast rows are ordered as their copies are") {
  const Tensor x = broadcast_to(testing::sample({3, 1, 7}, 1), {2, 3, 4, 7});
  CHECK_SAME(argsort(x), argsort(contiguous(x)));
  CHECK_SAME(top_k(x, 2)[0], top_k(contiguous(x), 2)[0]);
}

TEST_CASE("rows with many ties are ordered stably, by each method") {
  for (const int length : {100, 250, 3000}) {
    const Tensor drawn = round(testing::sample(length, 1) * 20);
    const auto values = drawn.to_vector<float>();
    std::vector<int> order(values.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, [&](int a, int b) { return values[a] > values[b]; });
    for (const DType dtype : {DType::float32, DType::float64, DType::int64}) {
      const Tensor x = cast(drawn, dtype);
      CHECK_SAME(argsort(-x), tensor(order));
      for (const int k : {1, 16, 100, length})
        CHECK_SAME(top_k(x, k)[1], tensor(order)(Slice{0, k}));
    }
  }
}

}  // namespace reel
