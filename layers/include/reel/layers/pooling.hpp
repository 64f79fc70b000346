// Pooling over the spatial axes of inputs of [batch, space…, channels].
#pragma once

#include <reel/layers/layer.hpp>
#include <reel/ops/convolution.hpp>

namespace reel::layers {

struct PoolingOptions {
  /// By default the pool size.
  Dims strides{};
  Padding padding{};
  REEL_LAYER_OPTIONS(strides, padding)
};

/// The largest element of each window.
template <int rank>
struct MaxPooling : Layer {
  explicit MaxPooling(const Dims& pool_size = 2, const PoolingOptions& options = {});
};
using MaxPooling1D = MaxPooling<1>;
using MaxPooling2D = MaxPooling<2>;
using MaxPooling3D = MaxPooling<3>;

/// The mean of each window. Padding does not count.
template <int rank>
struct AveragePooling : Layer {
  explicit AveragePooling(const Dims& pool_size = 2, const PoolingOptions& options = {});
};
using AveragePooling1D = AveragePooling<1>;
using AveragePooling2D = AveragePooling<2>;
using AveragePooling3D = AveragePooling<3>;

struct GlobalPoolingOptions {
  bool keepdims = false;
  REEL_LAYER_OPTIONS(keepdims)
};

/// The largest element of each channel. As in Keras, it takes no notice of a mask.
template <int rank>
struct GlobalMaxPooling : Layer {
  explicit GlobalMaxPooling(const GlobalPoolingOptions& options = {});
};
using GlobalMaxPooling1D = GlobalMaxPooling<1>;
using GlobalMaxPooling2D = GlobalMaxPooling<2>;
using GlobalMaxPooling3D = GlobalMaxPooling<3>;

/// The mean of each channel. In 1D masked steps do not count, and a sequence with no others gives
/// 0.
template <int rank>
struct GlobalAveragePooling : Layer {
  explicit GlobalAveragePooling(const GlobalPoolingOptions& options = {});
};
using GlobalAveragePooling1D = GlobalAveragePooling<1>;
using GlobalAveragePooling2D = GlobalAveragePooling<2>;
using GlobalAveragePooling3D = GlobalAveragePooling<3>;

}  // namespace reel::layers
