#include <cmath>

#include "compare.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

Tensor by_loops(const Tensor& a, const Tensor& b) {
  const int64_t rows = a.shape(0);
  const int64_t depth = a.shape(1);
  const int64_t columns = b.shape(1);
  const auto left = a.to_vector<double>();
  const auto right = b.to_vector<double>();
  std::vector<double> sums(rows * columns);
  const double* x = left.data();
  for (double* row = sums.data(); row != sums.data() + sums.size(); row += columns) {
    for (const double* y = right.data(); y != right.data() + depth * columns; ++x) {
      for (int64_t j = 0; j < columns; ++j) row[j] += *x * *y++;
    }
  }
  return tensor(sums, {rows, columns});
}

Tensor column_major(const Tensor& x) { return transpose(contiguous(transpose(x))); }

void check_product(int64_t rows, int64_t depth, int64_t columns) {
  CAPTURE(Shape(rows, depth, columns));
  const Tensor a = sample({rows, depth}, 1);
  const Tensor b = sample({depth, columns}, 2);
  const Tensor expected = by_loops(a, b);
  for (const Tensor& left : {a, column_major(a)}) {
    for (const Tensor& right : {b, column_major(b)}) {
      const auto on_threads = [&](int count) {
        const ThreadCount threads(count);
        return matmul(left, right);
      };
      const Tensor product = on_threads(1);
      CHECK_CLOSE(cast(product, DType::float64), expected, 1e-5, 1e-5);
      if (rows * depth * columns > 10'000) CHECK_SAME(on_threads(3), product);
    }
  }
  CHECK_CLOSE(matmul(cast(a, DType::float64), b), expected, 1e-13, 1e-13);
}

}  // namespace

TEST_CASE("products are right at every edge of a tile") {
  for (int64_t rows = 1; rows <= 15; ++rows) check_product(rows, 5, 70);
  for (int64_t columns = 1; columns <= 66; ++columns) check_product(9, 33, columns);
}

TEST_CASE("products are right in every way of cutting them up") {
  check_product(2, 300, 130);  // b streamed
  check_product(1, 301, 130);  // a long row
  check_product(1, 35, 4200);  // the same, in pieces
  check_product(3, 77, 1000);  // dots, when b is transposed
  for (const int64_t few : {1, 2, 3, 4})
    check_product(501, 90, few);  // dots, or the transposed product
  check_product(5, 4500, 2);      // few vectors, when a is transposed
  check_product(1, 4567, 1);      // one dot
  check_product(300, 3, 1);       // a shallow product, transposed
  check_product(1, 77, 17);       // few vectors
  check_product(301, 20, 128);    // bands of rows
  check_product(130, 150, 140);   // both operands packed
  check_product(1030, 45, 70);    // a turned upright, when it is transposed
  check_product(20, 1100, 70);    // two stretches of depth
  check_product(5, 9000, 7);      // pieces of depth
  check_product(31, 601, 130);    // halves of the depth
  for (const int64_t depth : {1, 2, 3, 4}) check_product(3, depth, 9001);  // shallow rows
  check_product(3, 700, 2);                                                // a few long dots
  check_product(2100, 1, 65);
  check_product(2100, 1, 1);
}

TEST_CASE("a very long dot product stays accurate") {
  const Tensor tenths = broadcast_to(tensor(0.1), {20'000'000});
  CHECK(matmul(contiguous(tenths), ones({20'000'000})).item<double>() ==
        doctest::Approx(2e6).epsilon(1e-5));
}

TEST_CASE("integer products are exact") {
  const Tensor big = tensor<int64_t>({(int64_t{1} << 60) + 1, 1}, {1, 2});
  CHECK(matmul(big, tensor<int64_t>({1, 2})).item<int64_t>() == (int64_t{1} << 60) + 3);
}

TEST_CASE("batches of products broadcast") {
  check_against(
      [](const Tensors& in) { return matmul(in[0], in[1]); },
      [](const Tensors& in) { return sum(expand_dims(in[0], -1) * expand_dims(in[1], -3), -2); },
      {sample({3, 1, 20, 33}, 1), sample({5, 33, 18}, 2)});
}

TEST_CASE("a batch gives the same bits whether threads share its products or take one each") {
  const Tensor a = sample({3, 30, 600}, 1);
  const Tensor b = sample({3, 600, 130}, 2);
  const auto on_threads = [&](int count) {
    const ThreadCount threads(count);
    return matmul(a, b);
  };
  CHECK_SAME(on_threads(2), on_threads(3));
}

TEST_CASE("dense is a product, a bias and an activation") {
  for (const std::string name : {"linear", "relu", "tanh", "sigmoid"}) {
    for (const Shape& shape : {Shape{4, 19, 40, 70}, Shape{1, 50, 64, 1}, Shape{1, 20, 640, 100},
                               Shape{3, 50, 9, 300}}) {
      check_against([&](const Tensors& in) { return dense(in[0], in[1], in[2], name); },
                    [&](const Tensors& in) {
                      const Tensor z = matmul(in[0], in[1]) + in[2];
                      return name == "linear" ? z : schema(name).call({&z, 1})[0];
                    },
                    {sample(shape.without(3), 1),
                     sample(shape.slice(2, 4), 2) / std::sqrt(shape[2]), sample(shape[3], 3)});
    }
  }
}

TEST_CASE("a fused ReLU keeps NaN") {
  CHECK(isnan(dense(full({1, 1}, NAN), ones({1, 1}), {}, "relu")).item<bool>());
}

TEST_CASE("a mismatch names both shapes") {
  CHECK(error_of([] { matmul(zeros({32, 784}), zeros({128, 10})); }) ==
        "matmul: cannot multiply [32, 784] by [128, 10]: inner sizes 784 and 128 differ");
  CHECK_ERROR("the bias is [3]", dense(zeros({1, 2}), zeros({2, 4}), zeros({3})));
}
