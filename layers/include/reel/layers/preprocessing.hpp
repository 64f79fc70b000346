// Layers that prepare raw inputs, and that training does not change.
#pragma once

#include <reel/layers/layer.hpp>

namespace reel::layers {

/// An option that is a number, a list such as `{0.48, 0.46, 0.41}`, or a tensor of any rank.
class Numbers {
 public:
  Numbers(double value);
  Numbers(std::initializer_list<double> values);
  Numbers(const Tensor& values);

  /// In float64.
  const Tensor& values() const { return values_; }
  /// A number, or lists of them.
  Config config() const;
  static Numbers from_config(const Config& config);

 private:
  Tensor values_;
};

struct RescalingOptions {
  Numbers offset = 0.0;
  REEL_LAYER_OPTIONS(offset)
};

/// x · scale + offset. Integers, such as pixels, become floats.
struct Rescaling : Layer {
  explicit Rescaling(const Numbers& scale, const RescalingOptions& options = {});
};

struct NormalizationOptions {
  /// The axes along which each index has its own mean and variance; `Dims()` for one of each.
  Dims axis = -1;
  /// Given together, they take the place of `adapt`, and the layer has no weights.
  std::optional<Numbers> mean{};
  std::optional<Numbers> variance{};
  /// Whether it undoes the normalization.
  bool invert = false;
  REEL_LAYER_OPTIONS(axis, mean, variance, invert)
};

/// (x - mean) / √variance, with moments that `adapt` measures. Weights: mean, variance, and count,
/// which as in Keras is unused.
struct Normalization : Layer {
  explicit Normalization(const NormalizationOptions& options = {});
  /// The same layer, as from `get_layer`. Throws ValueError if it is of another class.
  static Normalization of(const Layer& layer);

  /// Builds the layer, and sets the moments to those of `data`. Throws ValueError, and changes no
  /// weight, if there is no data or it is not finite.
  void adapt(const Tensor& data) const;
  /// The same for the batches that `next` gives until it returns an undefined tensor.
  void adapt(const std::function<Tensor()>& next) const;

 private:
  Normalization(const Layer& layer, std::in_place_t /*tag*/) : Layer(layer) {}
};

struct MaskingOptions {
  double mask_value = 0.0;
  REEL_LAYER_OPTIONS(mask_value)
};

/// Masks, and zeroes, each step whose features all equal `mask_value`, which may be NaN.
struct Masking : Layer {
  explicit Masking(const MaskingOptions& options = {});
};

}  // namespace reel::layers
