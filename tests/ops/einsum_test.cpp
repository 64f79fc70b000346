#include "support/testing.hpp"

namespace reel {

TEST_CASE("without an arrow, the letters that appear once are the result, in order") {
  const Tensor x = reshape(arange(4), {2, 2});
  CHECK_SAME(einsum("ba", x), tensor<int>({0, 2, 1, 3}, {2, 2}));
  CHECK_SAME(einsum("ii", x), tensor(3));
  CHECK_SAME(einsum(",ij", tensor(2), x), x * 2);
}

TEST_CASE("einsum takes operands in the order that keeps products small") {
  // Left to right, the first product would have 2^40 elements.
  const Tensor x = ones(1 << 20);
  CHECK_SAME(einsum("i,j,i,j->", x, x, x, x), tensor(0x1p40));
}

TEST_CASE("dot products are the same in every layout") {
  const Tensor a = round(testing::sample({6, 5}, 1) * 8);
  const Tensor b = round(testing::sample({6, 5}, 2) * 8);
  for (const Tensor& left : {a, transpose(contiguous(transpose(a)))}) {
    CHECK_SAME(einsum("ij,ij->i", left, b), sum(a * b, 1));
    CHECK_SAME(einsum("ij,ji->j", left, transpose(b)), sum(a * b, 0));
    CHECK_SAME(tensordot(left, b), sum(a * b));
  }
}

TEST_CASE("tensordot widens bytes even when it sums over nothing") {
  CHECK_SAME(tensordot(tensor(200, DType::uint8), tensor(2, DType::uint8), 0), tensor(400));
}

TEST_CASE("malformed subscripts are refused") {
  const Tensor x = zeros({2, 3});
  for (const char* text : {"i.j", "ij-", "ij->->", "i1", "......", "ij->i,j", "i\xff", "ij>"}) {
    CAPTURE(text);
    CHECK_ERROR("einsum: cannot read", einsum(text, x));
  }
  CHECK_ERROR("names 2 operands, but got 1", einsum("ij,", x));
  CHECK_ERROR("does not name the axes of [2, 3]", einsum("", x));
  CHECK_ERROR("does not name the axes", einsum("ijk...", x));
  CHECK_ERROR("'k' must appear in an operand", einsum("ij->k", x));
  CHECK_ERROR("only once in the result", einsum("ij->ii", x));
  CHECK_THROWS_AS(einsum(std::string(1 << 20, 'i'), x), ShapeError);
  CHECK_ERROR("at most 32", einsum(std::string(32, ','), Tensors(33, tensor(1))));
}

TEST_CASE("sizes that differ are refused") {
  const Tensor x = zeros({2, 3});
  CHECK_ERROR("'i' names axes of different sizes", einsum("ii", x));
  CHECK_ERROR("meets one of size 3", einsum("ij,jk", x, x));
  CHECK_ERROR("differ in size", tensordot(x, x, 1));
  CHECK_ERROR("differ in size", tensordot(x, x, {0, 1}, 0));
  CHECK_ERROR("cannot sum over 3 axes", tensordot(x, x, 3));
}

}  // namespace reel
