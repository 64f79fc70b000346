#include <reel/autograd.hpp>

#include "support/testing.hpp"

namespace reel {

TEST_CASE("an index out of range is an error") {
  const Tensor x = zeros({3, 2});
  CHECK_ERROR("take: index 3 is out of range for an axis of size 3", take(x, tensor(3), 0));
  CHECK_ERROR("index -4 is out of range", take(x, tensor(-4), 0));
  CHECK_ERROR("index 4294967296 is out of range", take(x, tensor(int64_t{1} << 32), 0));
  CHECK_ERROR("index 0 is out of range", take(zeros(0), tensor(0)));
  CHECK_ERROR("index 2 is out of range", take_along_axis(x, full({3, 1}, 2, DType::int32), 1));
  CHECK_ERROR("need rank 2", take_along_axis(x, arange(2), 1));
  CHECK_ERROR("index 3 is out of range for 3 classes", one_hot(tensor(3), 3));
  CHECK_ERROR("id 2 is out of range for 2 segments", segment_sum(x, arange(3), 2));
  CHECK_ERROR("index 2 is out of range", scatter(tensor<int>({0, 2}), tensor(1), {3, 2}));
  CHECK_ERROR("need values of [1, 2]", scatter_update(x, tensor<int>({0}, {1, 1}), ones(2)));
}

TEST_CASE("take_along_axis and its gradient count a late negative index from the end") {
  constexpr int count = 40'000;
  const Tensor x = tensor<float>({5, 7});
  GradientTape tape;
  tape.watch(x);
  const Tensor taken = take_along_axis(x, where(arange(count) == count - 1, -1, 0), 0);
  CHECK_SAME(taken(Slice{-2}), x);
  CHECK_SAME(tape.gradient(taken, x), tensor<float>({count - 1, 1}));
}

TEST_CASE("take reads a few elements of a view too large to copy") {
  constexpr int64_t rows = int64_t{1} << 40;
  CHECK_SAME(take(broadcast_to(arange(2), {rows, 2}), tensor(rows - 1), 0), arange(2));
}

TEST_CASE("a tape keeps the indices of take, and not the table") {
  const Variable table(ones({4, 2}));
  GradientTape tape;
  const Tensor rows = take(table, tensor<int>({3, 0, 3}), 0);
  CHECK(table.constant().is_sole_owner());
  CHECK_SAME(tape.gradient(rows, table), tensor<float>({1, 1, 0, 0, 0, 0, 2, 2}, {4, 2}));
}

TEST_CASE("rows of a transpose are the same whether few or many are taken") {
  const Tensor x = transpose(reshape(arange(40 * 24), {24, 40}));
  for (const Tensor& rows : {tensor<int>({7, -1}), arange(39, -1, -1)})
    CHECK_SAME(take(x, rows, 0), take(contiguous(x), rows, 0));
}

TEST_CASE("segment_sum counts its segments, and stays accurate over long ones") {
  CHECK_SAME(segment_sum(arange(4), tensor<int>({2, -5, 0, 2})), tensor<int>({2, 0, 3}));
  constexpr int64_t count = 1 << 20;
  CHECK_CLOSE(segment_sum(full(count, 0.1), zeros(count, DType::int32)), full(1, 0.1 * count),
              1e-6);
}

}  // namespace reel
