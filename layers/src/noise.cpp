#include <cmath>
#include <reel/internal/descriptions.hpp>
#include <reel/layers/noise.hpp>

#include "builtin.hpp"

namespace reel::layers {

namespace {

class NoiseLayer final : public Builtin {
 public:
  using Noise = std::function<Tensor(const Tensor& x, random::Generator& generator)>;

  /// With a `strength` of 0 it does nothing.
  NoiseLayer(Description description, LayerTraits traits, std::optional<int64_t> seed,
             double strength, Noise noise)
      : Builtin(std::move(description), masking(traits)),
        generator_(add_generator(seed)),
        active_(strength > 0),
        noise_(std::move(noise)) {}

  Tensor call(const Tensor& x, CallContext& context) const override {
    if (!context.training() || !active_) return x;
    random::Generator generator = context.draw(generator_);
    return noise_(x, generator);
  }

 private:
  static LayerTraits masking(LayerTraits traits) {
    traits.supports_masking = true;
    traits.cast = LayerTraits::Cast::all;
    return traits;
  }

  Variable generator_;
  bool active_;
  Noise noise_;
};

template <class Options>
Layer with_rate(const std::string& class_name, double rate, const Options& options,
                const LayerTraits& traits, NoiseLayer::Noise noise) {
  require_below_one({class_name, "rate"}, rate);
  Description description(class_name, options, {{"rate", rate}});
  if constexpr (std::is_same_v<Options, DropoutOptions>) {
    if (options.noise_shape) {
      description.config.set("noise_shape", detail::describe_shape(*options.noise_shape));
    }
  }
  return NoiseLayer(std::move(description), traits, options.seed, rate, std::move(noise));
}

NoiseLayer::Noise dropping(double rate, const Shape& noise_shape) {
  return [=](const Tensor& x, random::Generator& generator) {
    return random::dropout(x, rate, {noise_shape, &generator});
  };
}

NoiseLayer::Noise alpha_dropping(double rate, const Shape& noise_shape) {
  return [=](const Tensor& x, random::Generator& generator) {
    // What SELU tends to far below zero.
    constexpr double floor = -1.7580993408473766;
    const double scale = 1 / std::sqrt((1 - rate) * (1 + rate * floor * floor));
    const Tensor kept = random::dropout(ones_like(x), rate, {noise_shape, &generator}) > 0;
    return where(kept, x, floor) * scale - scale * floor * rate;
  };
}

Tensor normal_like(const Tensor& x, double mean, double stddev, random::Generator& generator) {
  return random::normal(x.shape(), {mean, stddev, x.dtype(), &generator});
}

Layer gaussian_noise(double stddev, const NoiseOptions& options) {
  require_not_negative({"GaussianNoise", "stddev"}, stddev);
  return NoiseLayer({"GaussianNoise", options, {{"stddev", stddev}}}, {}, options.seed, stddev,
                    [=](const Tensor& x, random::Generator& generator) {
                      return x + normal_like(x, 0, stddev, generator);
                    });
}

}  // namespace

Dropout::Dropout(double rate, const DropoutOptions& options)
    : Layer(with_rate("Dropout", rate, options, {},
                      dropping(rate, options.noise_shape.value_or(Shape())))) {}

AlphaDropout::AlphaDropout(double rate, const DropoutOptions& options)
    : Layer(with_rate("AlphaDropout", rate, options, {},
                      alpha_dropping(rate, options.noise_shape.value_or(Shape())))) {}

template <int rank>
SpatialDropout<rank>::SpatialDropout(double rate, const NoiseOptions& options)
    : Layer(with_rate(
          with_rank("SpatialDropout", rank), rate, options, spatial(rank),
          dropping(rate, Shape::filled(rank + 2, 1).with(0, unknown).with(-1, unknown)))) {}

REEL_INSTANTIATE_RANKS(SpatialDropout);

GaussianNoise::GaussianNoise(double stddev, const NoiseOptions& options)
    : Layer(gaussian_noise(stddev, options)) {}

GaussianDropout::GaussianDropout(double rate, const NoiseOptions& options)
    : Layer(with_rate("GaussianDropout", rate, options, {},
                      [=](const Tensor& x, random::Generator& generator) {
                        return x * normal_like(x, 1, std::sqrt(rate / (1 - rate)), generator);
                      })) {}

}  // namespace reel::layers
