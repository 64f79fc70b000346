#include <cmath>
#include <reel/layers/initializers.hpp>

#include "builtin.hpp"

namespace reel {

Tensor Initializer::operator()(const Shape& shape, DType dtype) const {
  if (!defined()) fail<ValueError>("the initializer is undefined");
  checked_size(shape);
  const Tensor value = function()(shape, dtype);
  if (value.shape() != shape) {
    fail<ShapeError>("the initializer gave shape {} when asked for {}", value.shape(), shape);
  }
  return cast(value, dtype);
}

namespace initializers {

namespace {

/// The generator for one draw.
random::Generator generator_for(std::optional<int64_t> seed) {
  return seed ? random::Generator{static_cast<uint64_t>(*seed)}
              : random::default_generator().split();
}

Initializer filled(std::string class_name, Config options, double value) {
  return {std::move(class_name), std::move(options),
          [=](const Shape& shape, DType dtype) { return full(shape, value, dtype); }};
}

using NormalDraw = Tensor (*)(const Shape&, const random::NormalOptions&);

Initializer normal(const char* class_name, const NormalOptions& options, NormalDraw draw) {
  require_not_negative({class_name, "stddev"}, options.stddev);
  return {class_name, to_config(options), [=](const Shape& shape, DType dtype) {
            random::Generator generator = generator_for(options.seed);
            return draw(shape, {options.mean, options.stddev, dtype, &generator});
          }};
}

/// The number of inputs or outputs of a unit, or their mean, as `options.mode` asks.
double fan_of(const Shape& shape, const VarianceScalingOptions& options) {
  const auto product = [&](const Dims& axes) {
    int64_t size = 1;
    for (const int64_t axis : axes) size *= shape[normalize_axis(axis, shape.rank())];
    return size;
  };
  int64_t inputs = shape.product();
  int64_t outputs = inputs;
  if (options.input_axes && options.output_axes) {
    inputs = product(*options.input_axes);
    outputs = product(*options.output_axes);
  } else if (shape.rank() >= 2) {
    inputs = shape.without(-1).product();
    outputs = shape.without(-2).product();
  }
  if (options.mode.is<"fan_avg">()) return static_cast<double>(inputs + outputs) / 2;
  return static_cast<double>(options.mode.is<"fan_in">() ? inputs : outputs);
}

Initializer::Function variance_scaling(const VarianceScalingOptions& options) {
  return [=](const Shape& shape, DType dtype) {
    // The standard deviation of a unit normal distribution that is cut off at ±2.
    constexpr double truncated_stddev = 0.87962566103423978;
    const double stddev = std::sqrt(options.scale / std::max(1.0, fan_of(shape, options)));
    random::Generator generator = generator_for(options.seed);
    if (options.distribution.is<"uniform">()) {
      const double limit = std::sqrt(3.0) * stddev;
      return random::uniform(shape, {-limit, limit, dtype, &generator});
    }
    return options.distribution.is<"truncated_normal">()
               ? random::truncated_normal(shape, {0, stddev / truncated_stddev, dtype, &generator})
               : random::normal(shape, {0, stddev, dtype, &generator});
  };
}

Initializer scaled(const char* class_name, const FanOptions& options, double scale,
                   const char* mode, const char* distribution) {
  return {class_name, to_config(options),
          variance_scaling(
              {scale, mode, distribution, options.seed, options.input_axes, options.output_axes})};
}

/// Gram-Schmidt on the rows of a float64 matrix with no more rows than columns, a block at a time
/// so that most of the work is matrix products.
Tensor orthonormal_rows(const Tensor& rows) {
  if (rows.shape(0) <= 1) return rows / sqrt(sum(square(rows)));
  const int64_t half = rows.shape(0) / 2;
  const Tensor first = orthonormal_rows(rows(Slice{0, half}));
  Tensor rest = rows(Slice{half});
  rest -= matmul(matmul(rest, transpose(first)), first);
  return concatenate({first, orthonormal_rows(rest)});
}

}  // namespace

Initializer Zeros() { return filled("Zeros", Config::object(), 0); }
Initializer Ones() { return filled("Ones", Config::object(), 1); }
Initializer Constant(double value) {
  return filled("Constant", Config::object({{"value", value}}), value);
}

Initializer Identity(double gain) {
  return {"Identity", Config::object({{"gain", gain}}), [=](const Shape& shape, DType dtype) {
            if (shape.rank() != 2) {
              fail<ShapeError>("Identity: makes only matrices, but got shape {}", shape);
            }
            return eye(shape[0], shape[1], 0, dtype) * gain;
          }};
}

Initializer RandomNormal(const NormalOptions& options) {
  return normal("RandomNormal", options, random::normal);
}

Initializer TruncatedNormal(const NormalOptions& options) {
  return normal("TruncatedNormal", options, random::truncated_normal);
}

Initializer RandomUniform(const UniformOptions& options) {
  return {"RandomUniform", to_config(options), [=](const Shape& shape, DType dtype) {
            random::Generator generator = generator_for(options.seed);
            return random::uniform(shape, {options.minval, options.maxval, dtype, &generator});
          }};
}

Initializer VarianceScaling(const VarianceScalingOptions& options) {
  require_positive({"VarianceScaling", "scale"}, options.scale);
  return {"VarianceScaling", to_config(options), variance_scaling(options)};
}

Initializer GlorotUniform(const FanOptions& options) {
  return scaled("GlorotUniform", options, 1, "fan_avg", "uniform");
}
Initializer GlorotNormal(const FanOptions& options) {
  return scaled("GlorotNormal", options, 1, "fan_avg", "truncated_normal");
}
Initializer HeUniform(const FanOptions& options) {
  return scaled("HeUniform", options, 2, "fan_in", "uniform");
}
Initializer HeNormal(const FanOptions& options) {
  return scaled("HeNormal", options, 2, "fan_in", "truncated_normal");
}
Initializer LecunUniform(const FanOptions& options) {
  return scaled("LecunUniform", options, 1, "fan_in", "uniform");
}
Initializer LecunNormal(const FanOptions& options) {
  return scaled("LecunNormal", options, 1, "fan_in", "truncated_normal");
}

Initializer Orthogonal(const OrthogonalOptions& options) {
  return {"Orthogonal", to_config(options), [=](const Shape& shape, DType /*dtype*/) {
            if (shape.rank() < 2) {
              fail<ShapeError>("Orthogonal: needs at least 2 axes, but got shape {}", shape);
            }
            const int64_t rows = shape.without(-1).product();
            const int64_t columns = shape[-1];
            random::Generator generator = generator_for(options.seed);
            const Tensor basis = orthonormal_rows(
                random::normal({std::min(rows, columns), std::max(rows, columns)},
                               {.dtype = DType::float64, .generator = &generator}));
            return reshape(rows <= columns ? basis : transpose(basis), shape) * options.gain;
          }};
}

}  // namespace initializers

}  // namespace reel
