#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/optimizers/schedules.hpp>

#include "ranges.hpp"

namespace reel {

Config LearningRate::config() const {
  if (is_constant()) return rate_;
  if (!has_config()) {
    fail<ValueError>("a learning rate from a lambda cannot be saved: use a class with config()");
  }
  return config_;
}

namespace optimizers::schedules {

namespace {

void require_given(std::string_view option, double value) {
  if (std::isnan(value)) fail<ValueError>("{} is required", option);
  require_not_negative(option, value);
}

void check(const PiecewiseConstantDecayOptions& options) {
  if (options.values.size() != options.boundaries.size() + 1) {
    fail<ValueError>("got {} boundaries and {} values, but there must be one more of the values",
                     options.boundaries.size(), options.values.size());
  }
  if (!std::ranges::is_sorted(options.boundaries)) {
    fail<ValueError>("boundaries must be in rising order");
  }
  for (const double value : options.values) require_not_negative("one of values", value);
}

void check(const CosineDecayRestartsOptions& options) {
  require_given("initial_learning_rate", options.initial_learning_rate);
  REEL_REQUIRE(options, first_decay_steps, positive);
  REEL_REQUIRE(options, t_mul, positive);
  REEL_REQUIRE(options, m_mul, not_negative);
  REEL_REQUIRE(options, alpha, not_negative);
}

template <class Options>
void check(const Options& options) {
  require_given("initial_learning_rate", options.initial_learning_rate);
  REEL_REQUIRE(options, decay_steps, positive);
  if constexpr (std::is_same_v<Options, PolynomialDecayOptions>) {
    REEL_REQUIRE(options, end_learning_rate, not_negative);
    REEL_REQUIRE(options, power, not_negative);
  } else if constexpr (std::is_same_v<Options, CosineDecayOptions>) {
    REEL_REQUIRE(options, alpha, not_negative);
    REEL_REQUIRE(options, warmup_target, not_negative);
    REEL_REQUIRE(options, warmup_steps, not_negative);
  } else {
    require_given("decay_rate", options.decay_rate);
  }
}

template <class Options>
Config checked_config(std::string_view class_name, const Options& options) {
  with_context(class_name, [&] { check(options); });
  return Config::object({{"class_name", class_name}, {"config", to_config(options)}});
}

double ratio(int64_t step, int64_t period) {
  return static_cast<double>(step) / static_cast<double>(period);
}

template <class Options>
double periods(const Options& options, int64_t step) {
  const double exact = ratio(step, options.decay_steps);
  return options.staircase ? std::floor(exact) : exact;
}

/// Falls from 1 to 0 as `progress` goes from 0 to 1.
double half_cosine(double progress) { return (1 + std::cos(std::numbers::pi * progress)) / 2; }

double rate_at(const PolynomialDecayOptions& options, int64_t step) {
  double progress = ratio(step, options.decay_steps);
  progress =
      options.cycle ? progress / std::max(std::ceil(progress), 1.0) : std::min(progress, 1.0);
  return std::lerp(options.end_learning_rate, options.initial_learning_rate,
                   std::pow(1 - progress, options.power));
}

double rate_at(const CosineDecayOptions& options, int64_t step) {
  const double peak = options.warmup_target.value_or(options.initial_learning_rate);
  const int64_t warmup = options.warmup_target ? options.warmup_steps : 0;
  if (step < warmup) return std::lerp(options.initial_learning_rate, peak, ratio(step, warmup));
  const double progress = std::min(ratio(step - warmup, options.decay_steps), 1.0);
  return peak * std::lerp(options.alpha, 1.0, half_cosine(progress));
}

double rate_at(const CosineDecayRestartsOptions& options, int64_t step) {
  const double growth = options.t_mul;
  double progress = ratio(step, options.first_decay_steps);
  double restarts = std::floor(progress);
  if (growth == 1) {
    progress -= restarts;
  } else {
    // The length that a period starting at this very step would have, in first periods.
    const double length_now = 1 + progress * (growth - 1);
    // Shrinking periods add up to a finite time, after which the rate stays at its floor.
    if (length_now <= 0) return options.initial_learning_rate * options.alpha;
    // The margin keeps a rounded logarithm from putting a restart one step late.
    restarts = std::floor(std::log(length_now) / std::log(growth) + 1e-12);
    progress = (length_now / std::pow(growth, restarts) - 1) / (growth - 1);
  }
  return options.initial_learning_rate *
         std::lerp(options.alpha, 1.0, std::pow(options.m_mul, restarts) * half_cosine(progress));
}

}  // namespace

ExponentialDecay::ExponentialDecay(const ExponentialDecayOptions& options)
    : LearningRate(checked_config("ExponentialDecay", options), [options](int64_t step) {
        return options.initial_learning_rate * std::pow(options.decay_rate, periods(options, step));
      }) {}

InverseTimeDecay::InverseTimeDecay(const InverseTimeDecayOptions& options)
    : LearningRate(checked_config("InverseTimeDecay", options), [options](int64_t step) {
        return options.initial_learning_rate / (1 + options.decay_rate * periods(options, step));
      }) {}

PolynomialDecay::PolynomialDecay(const PolynomialDecayOptions& options)
    : LearningRate(checked_config("PolynomialDecay", options),
                   [options](int64_t step) { return rate_at(options, step); }) {}

PiecewiseConstantDecay::PiecewiseConstantDecay(const PiecewiseConstantDecayOptions& options)
    : LearningRate(checked_config("PiecewiseConstantDecay", options), [options](int64_t step) {
        const std::vector<int64_t>& ends = options.boundaries;
        return options.values[std::ranges::lower_bound(ends, step) - ends.begin()];
      }) {}

CosineDecay::CosineDecay(const CosineDecayOptions& options)
    : LearningRate(checked_config("CosineDecay", options),
                   [options](int64_t step) { return rate_at(options, step); }) {}

CosineDecayRestarts::CosineDecayRestarts(const CosineDecayRestartsOptions& options)
    : LearningRate(checked_config("CosineDecayRestarts", options),
                   [options](int64_t step) { return rate_at(options, step); }) {}

}  // namespace optimizers::schedules

}  // namespace reel
