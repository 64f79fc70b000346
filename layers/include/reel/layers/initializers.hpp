#pragma once

#include <reel/core/options.hpp>
#include <reel/core/tensor.hpp>
#include <reel/layers/described.hpp>

namespace reel {

/// What gives a weight its first value: one of `initializers::`, its name in Keras such as
/// "he_normal", or any function of a shape and a dtype.
class Initializer : public detail::Described<Tensor(const Shape&, DType)> {
 public:
  using Described::Described;
  Initializer(const char* name) : Initializer(from_config(name)) {}
  template <class F>
    requires(!std::is_same_v<F, Initializer> &&
             std::is_invocable_r_v<Tensor, F, const Shape&, DType>)
  Initializer(F function) : Described(unnamed, Config::object(), std::move(function)) {}

  /// Throws ShapeError if a user's function gives another shape.
  Tensor operator()(const Shape& shape, DType dtype = DType::float32) const;

  /// Also takes a name alone.
  static Initializer from_config(const Config& config);
  static void register_class(std::string class_name,
                             std::function<Initializer(const Config& options)> make);
};

/// With a `seed`, an initializer gives the same values every time. Without, it draws from the
/// calling thread's generator.
namespace initializers {

Initializer Zeros();
Initializer Ones();
Initializer Constant(double value = 0.0);
/// `gain` on the diagonal of a matrix.
Initializer Identity(double gain = 1.0);

struct NormalOptions {
  double mean = 0.0;
  double stddev = 0.05;
  std::optional<int64_t> seed{};
  REEL_OPTIONS(mean, stddev, seed)
};
Initializer RandomNormal(const NormalOptions& options = {});
/// Leaves out what lies more than two `stddev` from the mean.
Initializer TruncatedNormal(const NormalOptions& options = {});

struct UniformOptions {
  double minval = -0.05;
  double maxval = 0.05;
  std::optional<int64_t> seed{};
  REEL_OPTIONS(minval, maxval, seed)
};
Initializer RandomUniform(const UniformOptions& options = {});

struct VarianceScalingOptions {
  double scale = 1.0;
  Choice<"mode", "fan_in", "fan_out", "fan_avg"> mode{};
  Choice<"distribution", "truncated_normal", "untruncated_normal", "uniform"> distribution{};
  std::optional<int64_t> seed{};
  /// The axes that count the inputs and outputs. Unless both are given, the last axis counts the
  /// outputs, the one before it the inputs, and the others multiply both.
  std::optional<Dims> input_axes{};
  std::optional<Dims> output_axes{};
  REEL_OPTIONS(scale, mode, distribution, seed, input_axes, output_axes)
};
/// Values of variance `scale` / n, with n the number of inputs or outputs, or their mean.
Initializer VarianceScaling(const VarianceScalingOptions& options = {});

struct FanOptions {
  std::optional<int64_t> seed{};
  std::optional<Dims> input_axes{};
  std::optional<Dims> output_axes{};
  REEL_OPTIONS(seed, input_axes, output_axes)
};
/// Variance 2 / (inputs + outputs).
Initializer GlorotUniform(const FanOptions& options = {});
Initializer GlorotNormal(const FanOptions& options = {});
/// Variance 2 / inputs.
Initializer HeUniform(const FanOptions& options = {});
Initializer HeNormal(const FanOptions& options = {});
/// Variance 1 / inputs.
Initializer LecunUniform(const FanOptions& options = {});
Initializer LecunNormal(const FanOptions& options = {});

struct OrthogonalOptions {
  double gain = 1.0;
  std::optional<int64_t> seed{};
  REEL_OPTIONS(gain, seed)
};
/// A random matrix with orthonormal rows or columns, whichever are fewer, times `gain`. All axes
/// but the last count as rows.
Initializer Orthogonal(const OrthogonalOptions& options = {});

}  // namespace initializers

}  // namespace reel
