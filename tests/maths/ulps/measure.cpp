#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <reel/ops.hpp>

#include "ulps.hpp"

namespace reel::ulps {

namespace {

template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  const T whole = 1 / Limits::epsilon();
  std::vector<T> values = {Limits::quiet_NaN()};
  for (const T magnitude : std::initializer_list<T>{0,
                                                    Limits::denorm_min(),
                                                    Limits::min(),
                                                    Limits::epsilon(),
                                                    std::nextafter(T(0.5), T(0)),
                                                    0.5,
                                                    std::nextafter(T(1), T(0)),
                                                    1,
                                                    std::nextafter(T(1), T(2)),
                                                    1.5,
                                                    2,
                                                    2.5,
                                                    3,
                                                    6,
                                                    10,
                                                    whole - T(0.5),
                                                    whole + 1,
                                                    2 * whole,
                                                    std::log(Limits::max()),
                                                    Limits::max(),
                                                    Limits::infinity()}) {
    values.insert(values.end(), {magnitude, -magnitude});
  }
  return values;
}

template <class T>
class Sampler {
 public:
  static constexpr int kinds = 10;

  T draw(int kind) {
    const double sign = uniform(-1, 1) < 0 ? -1 : 1;
    switch (kind) {
      case 0:
        return sign * std::exp2(uniform(lowest_exponent, Limits::max_exponent - 1e-6));
      case 1:
        return sign * std::exp2(uniform(-30, 30));
      case 2:
        return sign * (1 + uniform(-1, 1) * std::exp2(uniform(-Limits::digits, 0)));
      case 3:
        return sign * std::round(std::exp2(uniform(0, 22))) * (std::numbers::pi_v<Real> / 2);
      case 4:
        return std::round(uniform(-40, 40)) / 2;
      case 5:
        return sign * uniform(0, -lowest_exponent);
      case 6:
        return uniform(-30, 30);
      case 7:
        return uniform(-6, 6);
      case 8:
        return uniform(-2, 2);
      default:
        return uniform(-1, 1);
    }
  }

  /// An exponent with which the power of `base` lies anywhere in the type's range.
  T exponent_for(T base) {
    return uniform(lowest_exponent, Limits::max_exponent) / std::log2(std::abs(base));
  }

 private:
  using Limits = std::numeric_limits<T>;
  static constexpr int lowest_exponent = Limits::min_exponent - Limits::digits - 1;

  double uniform(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(bits_()), -64);
  }

  std::mt19937_64 bits_;
};

template <class T>
void fill(Points& points, int64_t count) {
  std::vector<T> x;
  std::vector<T> y;
  const std::vector<T> specials = special_values<T>();
  for (const T first : specials) {
    x.insert(x.end(), specials.size(), first);
    y.append_range(specials);
  }
  Sampler<T> sampler;
  constexpr int kinds = Sampler<T>::kinds;
  for (int64_t i = 0; i < count; ++i) {
    x.push_back(sampler.draw(static_cast<int>(i * kinds / count)));
    y.push_back(i % 3 == 0 ? sampler.exponent_for(x.back()) : sampler.draw(i % kinds));
  }
  points.x = tensor(x);
  points.y = tensor(y);
}

template <class T>
double error_in_ulps(double actual, Real expected, bool is_activation) {
  using Limits = std::numeric_limits<T>;
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (std::isnan(expected) || std::isnan(actual)) {
    return std::isnan(expected) && std::isnan(actual) ? 0 : wrong;
  }
  if (std::isinf(actual) && actual == static_cast<T>(expected)) return 0;
  if (std::isinf(expected)) return wrong;
  if (!is_activation && std::signbit(actual) != std::signbit(expected)) return wrong;
  // A result that overflows just too soon counts as the next number after the largest.
  const Real value = std::isinf(actual)
                         ? std::copysign(std::ldexp(Real{1}, Limits::max_exponent), actual)
                         : actual;
  const int exponent =
      std::max(std::ilogb(expected), Limits::min_exponent - 1 + (is_activation ? 10 : 0));
  return static_cast<double>(std::ldexp(std::abs(value - expected), Limits::digits - 1 - exponent));
}

}  // namespace

Points::Points(DType dtype, int64_t count) {
  (dtype == DType::float32 ? fill<float> : fill<double>)(*this, count);
}

Measurement::Measurement(Function function, Points points)
    : function_(std::move(function)), points_(std::move(points)) {
  const std::vector<double> x = points_.x.to_vector<double>();
  const std::vector<double> y = points_.y.to_vector<double>();
  for (size_t i = 0; i < x.size(); ++i) expected_.push_back(function_.reference(x[i], y[i]));
}

WorstCase Measurement::worst_case() const {
  const auto error_of =
      points_.x.dtype() == DType::float32 ? error_in_ulps<float> : error_in_ulps<double>;
  const std::vector<double> actual = function_.op(points_.x, points_.y).to_vector<double>();
  double largest = 0;
  size_t worst = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    const double error = error_of(actual[i], expected_[i], function_.is_activation);
    if (error <= largest) continue;
    largest = error;
    worst = i;
  }
  std::string arguments = fmt::format("{}", points_.x.to_vector<double>()[worst]);
  if (function_.arity == 2) arguments += fmt::format(", {}", points_.y.to_vector<double>()[worst]);
  return {largest, fmt::format("{}({}) is {} in {}, but should be {}", function_.name, arguments,
                               actual[worst], to_string(points_.x.dtype()), expected_[worst])};
}

}  // namespace reel::ulps
