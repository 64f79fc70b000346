#include <cmath>

#include "compare.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

Tensor plain_attention(const Tensors& in, const Tensor& allowed, const Tensor& bias) {
  const int64_t group = in[0].shape(2) / in[1].shape(2);
  const Tensor scores =
      einsum("bthd,bshd->bhts", {in[0], repeat(in[1], group, 2)}) / std::sqrt(in[0].shape(3));
  const Tensor weights = exp(scores + bias) * allowed;
  return einsum("bhts,bshd->bthd",
                {divide_no_nan(weights, sum(weights, -1, true)), repeat(in[2], group, 2)});
}

}  // namespace

TEST_CASE("attention matches its definition") {
  struct Sizes {
    int64_t batch, targets, sources, heads, key_heads, depth, value_depth;
  };
  for (const Sizes& s :
       {Sizes{2, 5, 7, 2, 2, 3, 4}, Sizes{1, 150, 131, 1, 1, 20, 70}, Sizes{3, 37, 40, 4, 2, 16, 8},
        Sizes{2, 1, 131, 4, 2, 35, 70}, Sizes{2, 2, 9, 2, 2, 16, 8}}) {
    const Tensors inputs{sample({s.batch, s.targets, s.heads, s.depth}, 1),
                         sample({s.batch, s.sources, s.key_heads, s.depth}, 2),
                         sample({s.batch, s.sources, s.key_heads, s.value_depth}, 3)};
    const Tensor causal = expand_dims(arange(s.targets), 1) >= arange(s.sources);
    // With the causal mask, this leaves some targets no source at all.
    const Tensor mask = sample({s.batch, 1, s.targets, s.sources}, 4) > 0;
    const Tensor bias = sample({s.heads, 1, s.sources}, 5);
    for (const bool is_causal : {false, true}) {
      CAPTURE(s.targets);
      CAPTURE(is_causal);
      const Tensor allowed = is_causal ? causal : tensor(true);
      check_against(
          [&](const Tensors& in) {
            return dot_product_attention(in[0], in[1], in[2], {.is_causal = is_causal});
          },
          [&](const Tensors& in) { return plain_attention(in, allowed, tensor(0)); }, inputs);
      check_against(
          [&](const Tensors& in) {
            return dot_product_attention(in[0], in[1], in[2], {bias, mask, {}, is_causal});
          },
          [&](const Tensors& in) { return plain_attention(in, allowed & mask, bias); }, inputs);
    }
  }
}

TEST_CASE("one tensor can be query, key and value, and the bias has a gradient") {
  check_against(
      [](const Tensors& in) { return dot_product_attention(in[0], in[0], in[0], {.bias = in[1]}); },
      [](const Tensors& in) { return plain_attention({in[0], in[0], in[0]}, tensor(true), in[1]); },
      {sample({2, 6, 2, 4}, 1), sample({6, 6}, 2)});
}

TEST_CASE("attention never stores all its scores") {
  constexpr int64_t length = 2048;
  const ThreadCount threads(2);
  const Tensor x = sample({1, length, 1, 4}, 1);
  release_cached_memory();
  const size_t before = memory_stats().bytes_in_use;
  value_and_gradients([](const Tensors& in) { return dot_product_attention(in[0], in[0], in[0]); },
                      {x});
  CHECK(memory_stats().peak_bytes_in_use - before < length * length * sizeof(float) / 4);
}

TEST_CASE("attention names shapes that do not fit") {
  const Tensor x = zeros({1, 2, 3, 4});
  CHECK_ERROR("key_heads divides heads", dot_product_attention(x, zeros({1, 2, 2, 4}), x));
  CHECK_ERROR("only their last sizes may differ", dot_product_attention(x, x, zeros({1, 5, 3, 4})));
}
