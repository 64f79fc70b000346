// Many short rows, which the kernels take several at a time, against plain loops over each.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <reel/autograd.hpp>

#include "support/testing.hpp"

namespace reel {

namespace {

using Row = std::vector<double>;

constexpr int64_t rows = 83;

/// The matrix of `function`'s results for each row of x.
Tensor row_by_row(const Tensor& x, DType dtype, const std::function<Row(Row)>& function) {
  Tensors results;
  for (const Tensor& row : unstack(x)) results.push_back(tensor(function(row.to_vector<double>())));
  return cast(stack(results), dtype);
}

/// Calls `check` on matrices of whole numbers, with many ties, in each float dtype and layout.
void for_each_thin(const std::function<void(const Tensor&)>& check) {
  for (const int64_t length : {1, 2, 3, 4, 5, 6, 7, 9, 16, 17, 33, 63, 64, 65}) {
    CAPTURE(length);
    const Tensor x = round(testing::sample({rows, length}, length));
    check(x);
    check(cast(x, DType::float64));
    check(transpose(contiguous(transpose(x))));
    check(broadcast_to(x(0), x.shape()));
  }
}

Row running_sums(Row row) {
  std::partial_sum(row.begin(), row.end(), row.begin());
  return row;
}

Row first_largest(const Row& row) {
  return {static_cast<double>(std::ranges::max_element(row) - row.begin())};
}

Row falling_order(const Row& row) {
  Row order(row.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, [&](double i, double j) {
    return row[static_cast<size_t>(i)] > row[static_cast<size_t>(j)];
  });
  return order;
}

}  // namespace

TEST_CASE("thin matrices are reduced and scanned along either axis") {
  for_each_thin([](const Tensor& matrix) {
    for (const Tensor& x : {matrix, transpose(matrix)}) {
      const Tensor totals = row_by_row(x, x.dtype(), running_sums);
      const Tensor places = row_by_row(x, DType::int32, first_largest);
      CHECK_SAME(cumsum(x, 1), totals);
      CHECK_SAME(sum(x, 1), totals(ellipsis, -1));
      CHECK_SAME(argmax(x, 1, true), places);
      CHECK_SAME(max(x, 1, true), take_along_axis(x, places, 1));
    }
  });
}

TEST_CASE("a few long rows are combined with upright, transposed and repeated operands") {
  for (const DType dtype : {DType::float16, DType::float32, DType::float64}) {
    for (const int64_t few : {2, 3, 4, 5, 17}) {
      const Tensor x = cast(round(8 * testing::sample({few, 1301}, 1)), dtype);
      const Tensor turned = transpose(contiguous(transpose(x)));
      CHECK(contiguous(turned).to_vector<double>() == x.to_vector<double>());
      CHECK_SAME(x + turned, 2 * x);
      CHECK_SAME(transpose(x) + transpose(turned), transpose(2 * x));
      const Tensor column = x(ellipsis, Slice{0, 1});
      CHECK_SAME(turned - column, x - contiguous(broadcast_to(column, x.shape())));
      CHECK_SAME(sum(x, 0), cumsum(x, 0)(-1));
    }
  }
}

TEST_CASE("many long rows that are repeated, cut or reversed give what their copies give") {
  for (const DType dtype :
       {DType::uint8, DType::int64, DType::float16, DType::float32, DType::float64}) {
    for (const Shape& shape : {Shape{2, 131, 301}, Shape{1, 3, 17001}}) {
      const Tensor whole = cast(round(abs(4 * testing::sample(shape, 1))), dtype);
      const Tensor x = whole(ellipsis, Slice{2});
      for (const Tensor& y : {x(0, 0), x(ellipsis, Slice{0, 1}), flip(x, 1)}) {
        const Tensor x_copy = contiguous(x);
        const Tensor y_copy = contiguous(broadcast_to(y, x.shape()));
        CHECK_SAME(x - y, x_copy - y_copy);
        CHECK_SAME(y < x, y_copy < x_copy);
        CHECK_SAME(arctan2(y, x), arctan2(y_copy, x_copy));
        CHECK_SAME(where(x > 2, x, y), where(x_copy > 2, x_copy, y_copy));
      }
    }
  }
}

TEST_CASE("a large broadcast is mapped and reduced as its copy is") {
  for (const DType dtype : {DType::uint8, DType::int32, DType::float16, DType::float32}) {
    for (const Shape& distinct : {Shape{1, 1, 23}, Shape{19, 1, 1}, Shape{19, 1, 23}, Shape{}}) {
      const Tensor few = cast(abs(testing::sample(distinct, 1)) > 0.1, dtype);
      const Tensor x = broadcast_to(few, {19, 17, 23});
      const Tensor copy = contiguous(x);
      CHECK_SAME(tanh(x), tanh(copy));
      CHECK_SAME(x - 3 * few, copy - 3 * few);
      CHECK_SAME(cast(x, DType::int64), cast(copy, DType::int64));
      for (const Axes& axes : {Axes(), Axes(0), Axes(1), Axes(2), Axes(0, 2)}) {
        CHECK_SAME(sum(x, axes), sum(copy, axes));
        CHECK_SAME(mean(x, axes, true), mean(copy, axes, true));
        CHECK_SAME(min(x, axes), min(copy, axes));
        CHECK_SAME(all(x, axes), all(copy, axes));
      }
    }
  }
  CHECK_SAME(prod(broadcast_to(full({1, 500}, 2), {10, 500}), 0), full(500, 1024));
}

TEST_CASE("narrow matrices of integers are reduced as their transposes are") {
  for (const DType dtype : {DType::uint8, DType::int32, DType::int64}) {
    for (const int64_t width : {2, 3, 7, 15, 63, 64}) {
      const Tensor x = cast(round(abs(40 * testing::sample({9001, width}, width))) + 3, dtype);
      const Tensor turned = contiguous(transpose(x));
      CHECK_SAME(sum(x, 0), sum(turned, 1));
      CHECK_SAME(max(x, 0), max(turned, 1));
      CHECK_SAME(max(x, 1), max(turned, 0));
      CHECK_SAME(min(x, 0), min(turned, 1));
    }
  }
}

TEST_CASE("a NaN in a short row reaches that row's result and no other") {
  const Tensor x = where(reshape(arange(rows * 5), {rows, 5}) == 17 * 5 + 3, NAN, ones({rows, 5}));
  const Tensor is_spoilt = arange(rows) == 17;
  for (const Tensor& result : {min(x, 1), prod(x, 1), softmax(x)(ellipsis, 0)})
    CHECK_SAME(isnan(result), is_spoilt);
  CHECK_SAME(argmin(x, 1), cast(is_spoilt, DType::int32) * 3);
}

TEST_CASE("short rows are ordered with ties as they come, and gradients find their way back") {
  for_each_thin([](const Tensor& x) {
    const int64_t k = (x.shape(1) + 1) / 2;
    const Tensor order = row_by_row(x, DType::int32, falling_order);
    CHECK_SAME(argsort(-x), order);
    GradientTape tape;
    tape.watch(x);
    const auto [values, places] = top_k(x, k);
    CHECK_SAME(places, order(ellipsis, Slice{0, k}));
    CHECK_SAME(tape.gradient(values, x), sum(one_hot(places, x.shape(1), -1, x.dtype()), 1));
  });
  CHECK_ERROR("index 3 is out of range",
              take_along_axis(ones({rows, 3}), full({rows, 1}, 3, DType::int32), 1));
}

TEST_CASE("many tiny matrices are copied and cut to triangles") {
  const Tensor x = testing::sample({2, 7001, 2, 3}, 1);
  for (const Tensor& view : {swapaxes(x, 2, 3), flip(x, 2), x(ellipsis, Slice{1})})
    CHECK(contiguous(view).to_vector<float>() == view.to_vector<float>());
  CHECK_SAME(triu(x, 1),
             where(tensor<bool>({false, true, true, false, false, true}, {2, 3}), x, 0));
}

TEST_CASE("pixels of any size are flipped") {
  for (const DType dtype : {DType::uint8, DType::float16, DType::float32, DType::float64}) {
    for (int64_t channels = 1; channels <= 33; ++channels) {
      const Tensor view = flip(cast(reshape(arange(7 * channels), {7, channels}), dtype), 0);
      CHECK(contiguous(view).to_vector<int>() == view.to_vector<int>());
    }
  }
}

TEST_CASE("pixels of any size are taken and replaced") {
  const Tensor picks = tensor<int64_t>({2, 0});
  for (const DType dtype : {DType::uint8, DType::float16, DType::float32, DType::float64}) {
    for (const int64_t channels : {2, 3, 4, 5, 8, 9, 17, 32, 33, 65, 129}) {
      const Tensor x = cast(reshape(mod(arange(3 * channels), 251), {3, channels}), dtype);
      const Tensor taken = take(x, picks, 0);
      CHECK_SAME(taken, stack({x(2), x(0)}));
      CHECK_SAME(scatter_update(x, expand_dims(flip(picks, 0), 1), taken), flip(x, 0));
    }
  }
}

TEST_CASE("thin matrices are copied and cut to triangles") {
  for_each_thin([](const Tensor& matrix) {
    CHECK(contiguous(matrix).to_vector<double>() == matrix.to_vector<double>());
    const Tensor repeated = broadcast_to(matrix(ellipsis, Slice{0, 1}), matrix.shape());
    CHECK(contiguous(repeated).to_vector<double>() == repeated.to_vector<double>());
    const Tensor x = stack({matrix, -matrix});
    const Tensor diagonals = arange(x.shape(2)) - expand_dims(arange(rows), 1);
    for (const int64_t k : {-40, 0, 2}) {
      CHECK_SAME(tril(x, k), where(diagonals <= k, x, 0));
      CHECK_SAME(triu(matrix, k), where(diagonals >= k, matrix, 0));
    }
  });
}

}  // namespace reel
