#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/layers/reshaping.hpp>

#include "builtin.hpp"

namespace reel::layers {

namespace {

/// How much a source contributes at a distance, which is less than `radius`.
struct Filter {
  int64_t radius;
  double (*weight)(double distance, double radius);
};

double triangle(double distance, double /*radius*/) { return 1 - distance; }

/// Keys's cubic, with a = -1/2.
double cubic(double d, double /*radius*/) {
  return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
}

double lanczos(double distance, double radius) {
  const double angle = std::numbers::pi * distance;
  return angle == 0 ? 1 : radius * std::sin(angle) * std::sin(angle / radius) / (angle * angle);
}

Filter filter_of(const UpSamplingOptions& options) {
  if (options.interpolation.is<"bilinear">()) return {1, triangle};
  if (options.interpolation.is<"bicubic">()) return {2, cubic};
  return {options.interpolation.is<"lanczos3">() ? 3 : 5, lanczos};
}

/// Pixels are sampled at their centres. Near an edge, those that exist share all the weight.
Tensor interpolate(const Tensor& x, int axis, int64_t factor, const Filter& filter) {
  const int64_t size = x.shape(axis);
  const int64_t taps = 2 * filter.radius;
  const int64_t count = checked_size({size, factor});
  std::vector<int64_t> sources(checked_size({taps, count}));
  std::vector<double> weights(sources.size());
  for (int64_t i = 0; i < count; ++i) {
    const double centre = (static_cast<double>(i) + 0.5) / static_cast<double>(factor) - 0.5;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t source = static_cast<int64_t>(std::floor(centre)) - filter.radius + 1 + tap;
      sources[tap * count + i] = std::clamp<int64_t>(source, 0, size - 1);
      if (source < 0 || source >= size) continue;
      weights[tap * count + i] = filter.weight(std::abs(centre - static_cast<double>(source)),
                                               static_cast<double>(filter.radius));
    }
  }
  const Tensor positions = tensor(sources, {taps, count});
  const Tensor raw =
      tensor(weights, Shape(taps, count).followed_by(Shape::filled(x.rank() - axis - 1, 1)));
  const Tensor shares = cast(raw / sum(raw, 0), x.dtype());
  Tensor result = take(x, positions(0), axis) * shares(0);
  for (int64_t tap = 1; tap < taps; ++tap) result += take(x, positions(tap), axis) * shares(tap);
  return result;
}

Layer up_sampling(int rank, const Dims& size, const UpSamplingOptions& options) {
  const std::string class_name = with_rank("UpSampling", rank);
  const Dims factors = per_axis(class_name, "size", size, rank);
  const bool repeats = options.interpolation.is<"nearest">();
  Description description(class_name, options,
                          {{"size", rank == 1 ? Config(factors[0]) : encoded(factors)}});
  if (rank != 2) {
    if (!repeats) fail<ValueError>("{}: interpolation is only for UpSampling2D", class_name);
    description.config.take("interpolation");
  }
  return function_layer(std::move(description),
                        spatial(rank, repeats ? LayerTraits::Cast::floats : LayerTraits::Cast::all),
                        [=, filter = filter_of(options)](const Tensor& x, CallContext&) {
                          Tensor y = x;
                          for (int axis = rank; axis >= 1; --axis) {
                            const int64_t factor = factors[axis - 1];
                            // Both give one shape, and only `repeat` finds it without making
                            // tables.
                            y = repeats || y.is_placeholder()
                                    ? repeat(y, factor, axis)
                                    : interpolate(y, axis, factor, filter);
                          }
                          return y;
                        });
}

}  // namespace

template <int rank>
UpSampling<rank>::UpSampling(const Dims& size, const UpSamplingOptions& options)
    : Layer(up_sampling(rank, size, options)) {}

REEL_INSTANTIATE_RANKS(UpSampling);

}  // namespace reel::layers
