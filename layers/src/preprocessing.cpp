#include <algorithm>
#include <cmath>
#include <reel/internal/blank_weights.hpp>
#include <reel/internal/descriptions.hpp>
#include <reel/layers/preprocessing.hpp>

#include "builtin.hpp"

namespace reel::layers {

namespace {

/// The count, mean and variance of all the batches so far, in float64.
class RunningMoments {
 public:
  void add(const Tensor& batch, const Axes& axes) {
    if (batch.size() == 0) return;
    const Tensor x = cast(batch, DType::float64);
    const Tensor centre = reel::mean(x, axes, true);
    const Tensor spread = reel::mean(square(x - centre), axes);
    const int64_t added = x.size() / centre.size();
    count += added;
    const double share = static_cast<double>(added) / static_cast<double>(count);
    const Tensor shift = reshape(centre, spread.shape()) - mean;
    variance = (variance + square(shift) * share) * (1 - share) + spread * share;
    mean += shift * share;
  }

  int64_t count = 0;
  Tensor mean = zeros({}, DType::float64);
  Tensor variance = zeros({}, DType::float64);
};

class NormalizationLayer final : public Builtin {
 public:
  explicit NormalizationLayer(const NormalizationOptions& options)
      : Builtin({"Normalization", options}, along_last_axis), options_(options) {
    if (options.mean.has_value() != options.variance.has_value()) {
      fail<ValueError>("Normalization: takes both mean and variance, or neither");
    }
    if (options.variance)
      require_not_negative({"Normalization", "variance"},
                           min(options.variance->values()).item<double>());
  }

  void build(const Shape& input) override {
    const Shape kept = fixed_sizes(input, options_.axis);
    if (options_.mean && options_.variance) {
      detail::BlankWeights::claim(kept);
      const auto fixed = [&](const Numbers& given) {
        return Variable(cast(broadcast_to(given.values(), kept), dtype()), {.trainable = false});
      };
      mean_ = fixed(*options_.mean);
      variance_ = fixed(*options_.variance);
      return;
    }
    mean_ = add_weight("mean", kept, {.initializer = initializers::Zeros(), .trainable = false});
    variance_ =
        add_weight("variance", kept, {.initializer = initializers::Ones(), .trainable = false});
    add_weight("count", {},
               {.initializer = initializers::Zeros(), .trainable = false, .dtype = DType::int32});
  }

  Tensor call(const Tensor& x, CallContext& /*context*/) const override {
    constexpr double least_stddev = 1e-7;
    Shape shape = x.shape();
    for (const int64_t axis : axes_besides(options_.axis, x.rank())) shape[axis] = 1;
    const Tensor mean = reshape(mean_.constant(), shape);
    const Tensor stddev = reshape(maximum(sqrt(variance_.constant()), least_stddev), shape);
    return options_.invert ? x * stddev + mean : (x - mean) / stddev;
  }

  /// `self` is the handle of this object.
  void adapt(const Layer& self, const std::function<Tensor()>& next) const {
    if (options_.mean) fail<ValueError>("cannot adapt, since it was given its mean and variance");
    const NoRecording no_recording;
    RunningMoments moments;
    for (Tensor batch = next(); batch.defined(); batch = next()) {
      const Dims reduced = axes_besides(options_.axis, batch.rank());
      const bool mixes_samples = !reduced.empty() && reduced[0] == 0;
      self(Tensor::placeholder({mixes_samples ? batch.shape().with(0, unknown) : batch.shape()}));
      if (!mixes_samples) {
        moments.add(batch, reduced);
        continue;
      }
      // In pieces, so that the float64 copy of a large data set stays small.
      constexpr int64_t piece_size = 1 << 18;
      const int64_t rows =
          1 + piece_size / std::max<int64_t>(batch.shape().without(0).product(), 1);
      for (int64_t row = 0; row < batch.shape(0); row += rows) {
        moments.add(batch(Slice{row, row + rows}), reduced);
      }
    }
    if (moments.count == 0) fail<ValueError>("cannot adapt to no data");
    if (!all(isfinite(moments.variance)).item<bool>()) {
      fail<ValueError>("cannot adapt to data that holds NaN or infinity");
    }
    mean_.assign(moments.mean);
    variance_.assign(moments.variance);
  }

 private:
  NormalizationOptions options_;
  Variable mean_;
  Variable variance_;
};

Layer rescaling(const Numbers& scale, const RescalingOptions& options) {
  const Tensor factor = cast(scale.values(), options.dtype);
  const Tensor offset = cast(options.offset.values(), options.dtype);
  const bool shifts = offset.rank() > 0 || offset.item<double>() != 0;
  return function_layer(
      {"Rescaling", options, {{"scale", scale.config()}}},
      {.supports_masking = true, .cast = LayerTraits::Cast::all},
      [=](const Tensor& x, CallContext&) { return shifts ? x * factor + offset : x * factor; });
}

}  // namespace

Numbers::Numbers(double value) : values_(tensor(value, DType::float64)) {}
Numbers::Numbers(std::initializer_list<double> values) : values_(tensor(values)) {}
Numbers::Numbers(const Tensor& values) : values_(cast(values.detached(), DType::float64)) {}

Config Numbers::config() const { return detail::nested_lists(values_); }

Numbers Numbers::from_config(const Config& config) {
  if (!config.is_list()) return config.as_double();
  Tensors items;
  for (const Config& item : config.as_list()) items.push_back(from_config(item).values());
  return stack(items);
}

Rescaling::Rescaling(const Numbers& scale, const RescalingOptions& options)
    : Layer(rescaling(scale, options)) {}

Normalization::Normalization(const NormalizationOptions& options)
    : Layer(NormalizationLayer(options)) {}

Normalization Normalization::of(const Layer& layer) {
  if (layer.as<NormalizationLayer>() == nullptr) {
    fail<ValueError>("{}: is a {}, not a Normalization", layer.name(), layer.class_name());
  }
  return {layer, std::in_place};
}

void Normalization::adapt(const Tensor& data) const {
  adapt([rest = data]() mutable { return std::exchange(rest, Tensor()); });
}

void Normalization::adapt(const std::function<Tensor()>& next) const {
  with_context(name(), [&] { as<NormalizationLayer>()->adapt(*this, next); });
}

Masking::Masking(const MaskingOptions& options)
    : Layer(function_layer({"Masking", options}, {.min_rank = 1},
                           [value = options.mask_value](const Tensor& x, CallContext& context) {
                             const Tensor kept =
                                 any(std::isnan(value) ? !isnan(x) : x != value, -1);
                             Tensor y = where(expand_dims(kept, -1), x, 0);
                             context.set_mask(y, kept);
                             return y;
                           })) {}

}  // namespace reel::layers
