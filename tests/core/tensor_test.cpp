#include "support/testing.hpp"

using namespace reel;

TEST_CASE("a tensor knows its layout") {
  const Tensor x = tensor<float>({1, 2, 3, 4, 5, 6}, {2, 3});
  CHECK(x.shape() == Shape{2, 3});
  CHECK(x.strides() == Strides{3, 1});
  CHECK(x.shape(-1) == 3);
  CHECK(x.size() == 6);
  CHECK(x.device() == Device::cpu);
  CHECK(x.is_contiguous());
  CHECK_FALSE(transpose(x).is_contiguous());
  CHECK(transpose(x).to_vector<int32_t>() == std::vector<int32_t>{1, 4, 2, 5, 3, 6});
}
