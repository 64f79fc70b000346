#include "support/testing.hpp"

namespace reel {

TEST_CASE("operators are the ops") {
  const Tensor a = tensor<int>({7, -7, 2});
  const Tensor b = tensor<int>({2, 2, 2});
  CHECK_SAME(-a + b * 2 - 1, tensor<int>({-4, 10, 1}));
  CHECK_SAME(a / b, tensor<float>({3.5, -3.5, 1}));
  CHECK_SAME(a % b, tensor<int>({1, 1, 0}));
  CHECK_SAME(stack({a == b, a != b}),
             tensor<bool>({false, false, true, true, true, false}, {2, 3}));
  CHECK_SAME((a < b) | (a > b), a != b);
  CHECK_SAME((a <= b) & (a >= b), a == b);
  CHECK_SAME((a <= b) ^ (a >= b), !(a == b));
}

TEST_CASE("a C++ number takes the dtype of the tensor beside it") {
  CHECK((ones(2, DType::float16) * 0.5).dtype() == DType::float16);
  CHECK_SAME(ones(1, DType::float64) * 0.1, tensor<double>({0.1}));
  CHECK_SAME(tensor<int>({3}) * 0.5, tensor<float>({1.5}));
  CHECK_SAME(tensor<uint8_t>({3}) + 300, tensor<int>({303}));
}

TEST_CASE("assigning operators leave other holders of the old value alone") {
  Tensor x = ones(1024);
  const Tensor copy = x;
  const Tensor view = x(Slice{0, 2});
  x += 3;
  x *= 3;
  x -= 2;
  x /= 5;
  CHECK_SAME(x, full(1024, 2));
  CHECK_SAME(copy, ones(1024));
  CHECK_SAME(view, ones(2));
}

TEST_CASE("a number for each row broadcasts along short and long rows, from either side") {
  for (const int64_t length : {7, 255, 300, 2100}) {
    const Tensor x = testing::sample({2, 9, length}, 1);
    const Tensor each = testing::sample({2, 9, 1}, 2);
    const Tensor copies = contiguous(broadcast_to(each, x.shape()));
    CHECK_SAME(x - each, x - copies);
    CHECK_SAME(each / x, copies / x);
    CHECK_SAME(x < each, x < copies);
  }
}

TEST_CASE("a variable is an operand, and assigning operators change it") {
  const Variable weight(ones(2));
  const Tensor before = weight;
  weight -= 0.5 * weight;
  CHECK_SAME(weight, full(2, 0.5));
  CHECK_SAME(before, ones(2));
}

}  // namespace reel
