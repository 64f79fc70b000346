#include <limits>

#include "support/testing.hpp"

namespace reel {

TEST_CASE("slices pick what Python's pick") {
  const Tensor x = arange(5);
  constexpr int64_t most = std::numeric_limits<int64_t>::max();
  CHECK_SAME(x(Slice{}), x);
  CHECK_SAME(x(Slice{3}), tensor<int>({3, 4}));
  CHECK_SAME(x(Slice{{}, -3}), tensor<int>({0, 1}));
  CHECK_SAME(x(Slice{1, -1, 2}), tensor<int>({1, 3}));
  CHECK_SAME(x(Slice{.step = -2}), tensor<int>({4, 2, 0}));
  CHECK_SAME(x(Slice{3, 0, -1}), tensor<int>({3, 2, 1}));
  CHECK_SAME(x(Slice{1, -9, -1}), tensor<int>({1, 0}));
  CHECK_SAME(x(Slice{-most - 1, most}), x);
  CHECK_SAME(x(Slice{.step = most}), tensor<int>({0}));
  CHECK_SAME(x(Slice{.step = -most - 1}), tensor<int>({4}));
  CHECK(x(Slice{3, 1}).size() == 0);
  CHECK(x(Slice{7}).size() == 0);
}

TEST_CASE("integers remove axes, newaxis adds them and ellipsis skips them") {
  const Tensor x = reshape(arange(24), {2, 3, 4});
  CHECK_SAME(x(1, -1, 2), tensor(22));
  CHECK_SAME(x(ellipsis, 0, 1), tensor<int>({1, 13}));
  CHECK(x(newaxis, 0, ellipsis, newaxis).shape() == Shape{1, 3, 4, 1});
  CHECK(x(0, 0, 0, ellipsis).rank() == 0);
  CHECK(x(1, Slice{1}).data<int>() == x.data<int>() + 16);
}

TEST_CASE("bad subscripts and blocks are refused") {
  const Tensor x = zeros({2, 3});
  CHECK_ERROR("get_item: index 2 is out of range for axis 0 of [2, 3]", x(2));
  CHECK_ERROR("index -4 is out of range", x(0, -4));
  CHECK_ERROR("3 indices are too many", x(0, 0, 0));
  CHECK_ERROR("more than one ellipsis", x(ellipsis, ellipsis));
  CHECK_ERROR("step cannot be 0", x(Slice{.step = 0}));
  CHECK_ERROR("does not lie within [2, 3]", slice(x, {1, 1}, {2, 2}));
  CHECK_ERROR("does not lie within", slice(x, {0, 4}, {1, -1}));
  CHECK_ERROR("does not lie within", slice(x, {0}, {1}));
  CHECK_ERROR("slice_update", slice_update(x, {0, 2}, ones({1, 2})));
}

TEST_CASE("split takes a number of sections, or a list of indices") {
  const Tensor x = arange(6);
  CHECK(split(x, 3).size() == 3);
  CHECK(split(x, {3}).size() == 2);
  CHECK(split(x, {2, 9})[2].size() == 0);
  CHECK_ERROR("into 4 equal sections", split(x, 4));
  CHECK_ERROR("into 0 equal sections", split(x, 0));
  CHECK_ERROR("index 1 lies before", split(x, {4, 1}));
}

TEST_CASE("joining checks shapes and promotes dtypes") {
  CHECK_SAME(concatenate({arange(2), full(1, 0.5)}), tensor<float>({0, 1, 0.5}));
  CHECK_ERROR("cannot join [2, 3] and [2, 4]", concatenate({zeros({2, 3}), zeros({2, 4})}));
  CHECK_ERROR("shapes [2] and [3] differ", stack({zeros(2), zeros(3)}));
  CHECK_ERROR("at least one tensor", concatenate({}));
}

TEST_CASE("bad counts and widths are refused") {
  const Tensor x = zeros({2, 3});
  CHECK_ERROR("cannot repeat -1 times", tile(x, {1, -1}));
  CHECK_ERROR("too many elements", repeat(x, int64_t{1} << 62));
  CHECK_ERROR("got 3 counts for 2 slices", repeat(x, {1, 2, 3}, 0));
  CHECK_ERROR("cannot be negative", pad(x, {{-1, 0}}));
  CHECK_ERROR("too large", pad(x, {{std::numeric_limits<int64_t>::max(), 1}}));
  CHECK_ERROR("nothing to pad with", pad(zeros(0), {{1, 1}}, "reflect"));
  CHECK_ERROR("one for each of axes", roll(x, {1, 2, 3}, {0, 1}));
}

TEST_CASE("with no axis, roll and repeat work in row-major order") {
  const Tensor x = reshape(arange(4), {2, 2});
  CHECK_SAME(roll(x, 1), tensor<int>({3, 0, 1, 2}, {2, 2}));
  CHECK_SAME(repeat(x, {1, 0, 2, 0}), tensor<int>({0, 2, 2}));
}

}  // namespace reel
