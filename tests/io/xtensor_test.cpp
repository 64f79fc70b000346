#include <reel/xtensor.hpp>
#include <support/testing.hpp>

using namespace reel;
using namespace reel::testing;

namespace {
xt::xarray<float> two_by_three() { return {{1, 2, 3}, {4, 5, 6}}; }
Tensor expected() { return tensor<float>({1, 2, 3, 4, 5, 6}, {2, 3}); }
Tensor transposed() { return tensor<float>({1, 4, 2, 5, 3, 6}, {3, 2}); }
}  // namespace

TEST_CASE("any xtensor expression becomes a tensor") {
  const xt::xarray<float> a = two_by_three();
  CHECK_SAME(from_xtensor(2.F * a - a), expected());
  CHECK_SAME(from_xtensor(xt::transpose(a)), transposed());
  CHECK_SAME(from_xtensor(a > 3.F), tensor<bool>({false, false, false, true, true, true}, {2, 3}));
  CHECK_SAME(from_xtensor(xt::xarray<int16_t>(7)), tensor(7));
}

TEST_CASE("a tensor wraps an array in any layout, and keeps a temporary alive") {
  xt::xarray<float> a = two_by_three();
  CHECK(wrap_xtensor(a).data<float>() == a.data());
  CHECK_SAME(wrap_xtensor(xt::transpose(a)), transposed());
  CHECK_SAME(wrap_xtensor(xt::strided_view(a, {1, xt::range(2, 0, -1)})), tensor<float>({6, 5}));

  const float* elements = a.data();
  const Tensor kept = wrap_xtensor(std::move(a));
  a = xt::xarray<float>{9, 9, 9, 9, 9, 9};
  CHECK(kept.data<float>() == elements);
  CHECK_SAME(kept, expected());
}

TEST_CASE("an expression views a tensor in any layout, and keeps it alive") {
  const Tensor held = expected();
  CHECK(&as_xtensor<float>(held)(1, 2) == held.data<float>() + 5);
  const auto view = as_xtensor<float>(expected() + 0);
  const Tensor in_its_place = zeros({2, 3});
  CHECK((view == two_by_three()));

  const Tensor row = expected().view({1, 3}, {3, 1}, 3);
  for (const Tensor& layout : {transpose(expected()), row, broadcast_to(row, {2, 3}), tensor(2.5),
                               expected().view({3}, {-2}, 5), zeros({0, 2})}) {
    CHECK_SAME(from_xtensor(as_xtensor<float>(layout)), layout);
  }
  CHECK_SAME(from_xtensor(as_xtensor<float>(row) + two_by_three()), row + expected());
  CHECK_ERROR("as float64", as_xtensor<double>(expected()));
}
