// Layers that disturb their input in training, and pass it through in inference. Each owns a
// generator: from its `seed`, or else split from the thread's when the layer is constructed.
#pragma once

#include <reel/layers/layer.hpp>

namespace reel::layers {

struct DropoutOptions {
  /// The shape of the choices, which broadcasts to the input's; `unknown` takes the input's size.
  std::optional<Shape> noise_shape{};
  std::optional<int64_t> seed{};
  REEL_LAYER_OPTIONS(noise_shape, seed)
};

/// Zeroes each element with probability `rate`, in [0, 1), and divides the rest by 1 - rate.
struct Dropout : Layer {
  explicit Dropout(double rate, const DropoutOptions& options = {});
};

/// A dropout for SELU networks, which keeps a zero mean and a unit variance.
struct AlphaDropout : Layer {
  explicit AlphaDropout(double rate, const DropoutOptions& options = {});
};

struct NoiseOptions {
  std::optional<int64_t> seed{};
  REEL_LAYER_OPTIONS(seed)
};

/// Drops whole channels of each sample.
template <int rank>
struct SpatialDropout : Layer {
  explicit SpatialDropout(double rate, const NoiseOptions& options = {});
};
using SpatialDropout1D = SpatialDropout<1>;
using SpatialDropout2D = SpatialDropout<2>;
using SpatialDropout3D = SpatialDropout<3>;

/// Adds normal noise.
struct GaussianNoise : Layer {
  explicit GaussianNoise(double stddev, const NoiseOptions& options = {});
};

/// Multiplies by normal noise of mean 1 and variance rate / (1 - rate).
struct GaussianDropout : Layer {
  explicit GaussianDropout(double rate, const NoiseOptions& options = {});
};

}  // namespace reel::layers
