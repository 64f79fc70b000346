// Layers that rearrange, repeat, pad or crop. The batch axis stays as it is.
#pragma once

#include <reel/layers/layer.hpp>

namespace reel::layers {

/// All axes but the batch become one.
struct Flatten : Layer {
  explicit Flatten(const LayerOptions& options = {});
};

/// `target_shape` leaves out the batch axis, and one size may be -1 for "the rest".
struct Reshape : Layer {
  explicit Reshape(const Shape& target_shape, const LayerOptions& options = {});
  explicit Reshape(std::initializer_list<int64_t> target_shape, const LayerOptions& options = {})
      : Reshape(Shape(std::span(target_shape)), options) {}
};

/// Axis i + 1 of the result is axis `dims[i]` of the input.
struct Permute : Layer {
  explicit Permute(const Dims& dims, const LayerOptions& options = {});
};

/// [batch, features] becomes [batch, n, features].
struct RepeatVector : Layer {
  explicit RepeatVector(int64_t n, const LayerOptions& options = {});
};

struct UpSamplingOptions {
  /// All but "nearest" are for UpSampling2D.
  Choice<"interpolation", "nearest", "bilinear", "bicubic", "lanczos3", "lanczos5"> interpolation{};
  REEL_LAYER_OPTIONS(interpolation)
};

/// Enlarges each spatial axis by a whole factor.
template <int rank>
struct UpSampling : Layer {
  explicit UpSampling(const Dims& size = 2, const UpSamplingOptions& options = {});
};
using UpSampling1D = UpSampling<1>;
using UpSampling2D = UpSampling<2>;
using UpSampling3D = UpSampling<3>;

/// Widths at the ends of the spatial axes: `1` for all, `{1, 2}` for both ends of each axis, or
/// `{{top, bottom}, {left, right}}`. In 1D, `{1, 2}` is the start and the end.
struct Margins {
  Margins(int64_t all) : axes{Dims(all)} {}
  Margins(std::initializer_list<Dims> each) : axes(each) {}
  explicit Margins(std::vector<Dims> each) : axes(std::move(each)) {}
  static Margins from_config(const Config& config) {
    return Margins(Codec<std::vector<Dims>>::decode(config));
  }
  std::vector<Dims> axes;
};

template <int rank>
struct ZeroPadding : Layer {
  explicit ZeroPadding(const Margins& padding = 1, const LayerOptions& options = {});
};
using ZeroPadding1D = ZeroPadding<1>;
using ZeroPadding2D = ZeroPadding<2>;
using ZeroPadding3D = ZeroPadding<3>;

/// Removes margins. Leaving nothing is an error.
template <int rank>
struct Cropping : Layer {
  explicit Cropping(const Margins& cropping = rank == 2 ? 0 : 1, const LayerOptions& options = {});
};
using Cropping1D = Cropping<1>;
using Cropping2D = Cropping<2>;
using Cropping3D = Cropping<3>;

}  // namespace reel::layers
