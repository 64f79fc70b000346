// ../layer_sweep.cpp in libtorch, with images and kernels channels-last.
#include "libtorch_timed_op.hpp"

namespace bench {

namespace {

Tensor squares(const SweepMode& mode, int64_t count, int64_t side, int64_t channels) {
  return draw(mode, {count, side, side, channels}).permute({0, 3, 1, 2});
}

Step convolution(const Arguments& sizes) {
  const SweepMode mode(sizes, 7);
  const Tensor x = squares(mode, sizes[0], sizes[1], sizes[2]);
  const Tensor kernel = squares(mode, sizes[3], sizes[4], sizes[2] / sizes[6]);
  return timed_op(mode, {x, kernel}, [x, kernel, stride = sizes[5], groups = sizes[6]] {
    return at::conv2d(x, kernel, {}, stride, at::IntArrayRef{0}, 1, groups);
  });
}

Step transposed_convolution(const Arguments& sizes) {
  const SweepMode mode(sizes, 6);
  const Tensor x = squares(mode, sizes[0], sizes[1], sizes[2]);
  const Tensor kernel = squares(mode, sizes[2], sizes[4], sizes[3]);
  return timed_op(mode, {x, kernel}, [x, kernel, stride = sizes[5]] {
    return at::conv_transpose2d(x, kernel, {}, stride);
  });
}

template <bool takes_max>
Step pooling(const Arguments& sizes) {
  const SweepMode mode(sizes, 5);
  const Tensor x = squares(mode, sizes[0], sizes[1], sizes[2]);
  return timed_op(mode, {x}, [x, window = sizes[3], stride = sizes[4]] {
    return takes_max ? at::max_pool2d(x, window, stride) : at::avg_pool2d(x, window, stride);
  });
}

template <bool is_causal>
Step attention(const Arguments& sizes) {
  const SweepMode mode(sizes, 4);
  const auto heads = [&] {
    return draw(mode, {sizes[0], sizes[1], sizes[2], sizes[3]}).transpose(1, 2);
  };
  const std::vector in{heads(), heads(), heads()};
  return timed_op(mode, in, [in] {
    return at::scaled_dot_product_attention(in[0], in[1], in[2], {}, 0, is_causal);
  });
}

}  // namespace

Kinds layer_sweep_kinds() {
  return {{"conv", convolution},           {"conv_transpose", transposed_convolution},
          {"max_pool", pooling<true>},     {"average_pool", pooling<false>},
          {"attention", attention<false>}, {"causal_attention", attention<true>}};
}

}  // namespace bench
