#include "support/testing.hpp"

using namespace reel;

TEST_CASE("a variable is assigned in place only when it alone holds its elements") {
  const Variable w(zeros({3}));
  const void* place = w.constant().raw_data();
  w.assign(ones({3}));
  CHECK(w.constant().raw_data() == place);

  const Tensor before = w;
  w += 1;
  w.mutable_data<float>()[0] = 5;
  CHECK_SAME(before, ones({3}));
  CHECK_SAME(w, tensor<float>({5, 2, 2}));
}

TEST_CASE("a variable can be assigned a view of itself") {
  const Variable w(tensor<float>({1, 2, 3, 4}, {2, 2}));
  w.assign(transpose(w));
  CHECK_SAME(w, tensor<float>({1, 3, 2, 4}, {2, 2}));
}

TEST_CASE("a variable copies a borrowed buffer") {
  std::vector<float> buffer{1, 2};
  const Variable w(wrap(buffer, {2}));
  w *= 2;
  CHECK(buffer == std::vector<float>{1, 2});
  buffer[0] = 9;
  CHECK_SAME(w, tensor<float>({2, 4}));
}

TEST_CASE("a refused assignment names the variable and changes nothing") {
  const Variable w(ones({2}), {.name = "bias"});
  CHECK_ERROR("shape [3] to variable \"bias\" of shape [2]", w.assign(zeros({3})));
  CHECK_SAME(w, ones({2}));
}
