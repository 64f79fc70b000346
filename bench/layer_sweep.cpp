// The ops on images and sequences, for the sweep. DTYPE and PASS follow each kind's sizes.
#include "timed_op.hpp"

namespace bench {

namespace {

using namespace reel;

Tensor images(const SweepMode& mode, const Arguments& sizes) {
  return draw(mode, {sizes[0], sizes[1], sizes[1], sizes[2]});
}

/// batch, side, channels, filters, window, stride, groups. With as many groups as channels, this is
/// `depthwise_conv`.
Step convolution(const Arguments& sizes) {
  const SweepMode mode(sizes, 7);
  const Tensor x = images(mode, sizes);
  const Tensor kernel = draw(mode, {sizes[4], sizes[4], sizes[2] / sizes[6], sizes[3]});
  return timed_op(mode, {x, kernel}, [x, kernel, options = ConvOptions{.strides = sizes[5]}] {
    return conv(x, kernel, options);
  });
}

/// batch, side, channels, filters, window, stride
Step transposed_convolution(const Arguments& sizes) {
  const SweepMode mode(sizes, 6);
  const Tensor x = images(mode, sizes);
  const Tensor kernel = draw(mode, {sizes[4], sizes[4], sizes[3], sizes[2]});
  return timed_op(mode, {x, kernel},
                  [x, kernel, options = ConvTransposeOptions{.strides = sizes[5]}] {
                    return conv_transpose(x, kernel, options);
                  });
}

/// batch, side, channels, window, stride
template <auto pool>
Step pooling(const Arguments& sizes) {
  const SweepMode mode(sizes, 5);
  const Tensor x = images(mode, sizes);
  return timed_op(mode, {x}, [x, window = sizes[3], options = PoolOptions{.strides = sizes[4]}] {
    return pool(x, window, options);
  });
}

/// batch, steps, heads, width of a head
template <bool is_causal>
Step attention(const Arguments& sizes) {
  const SweepMode mode(sizes, 4);
  const Shape shape{sizes[0], sizes[1], sizes[2], sizes[3]};
  const Tensors in{draw(mode, shape), draw(mode, shape), draw(mode, shape)};
  return timed_op(mode, in, [in] {
    return dot_product_attention(in[0], in[1], in[2], {.is_causal = is_causal});
  });
}

}  // namespace

Kinds layer_sweep_kinds() {
  return {{"conv", convolution},           {"conv_transpose", transposed_convolution},
          {"max_pool", pooling<max_pool>}, {"average_pool", pooling<average_pool>},
          {"attention", attention<false>}, {"causal_attention", attention<true>}};
}

}  // namespace bench
