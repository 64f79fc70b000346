#include <reel/optimizers.hpp>

#include "support/testing.hpp"

namespace reel::testing {

namespace {

using namespace optimizers::schedules;

/// Checks a schedule, and the one rebuilt from its config, at {step, rate} pairs.
void check_rates(const LearningRate& schedule,
                 std::initializer_list<std::pair<int64_t, double>> expected) {
  const Config config = schedule.config();
  const LearningRate rebuilt = LearningRate::from_config(Config::parse(config.dump()));
  for (const auto& point : expected) {
    INFO(config.dump(), " at ", point.first);
    CHECK(schedule(point.first) == doctest::Approx(point.second).epsilon(1e-12));
    CHECK(rebuilt(point.first) == schedule(point.first));
  }
}

TEST_CASE("schedules follow their formulas") {
  check_rates(ExponentialDecay({8, 10, 0.25}), {{0, 8}, {5, 4}, {20, 0.5}});
  check_rates(ExponentialDecay({8, 10, 0.25, true}), {{9, 8}, {10, 2}});
  check_rates(InverseTimeDecay({6, 10, 2}), {{0, 6}, {5, 3}, {10, 2}});
  check_rates(PolynomialDecay({5, 10, 1, 2}), {{0, 5}, {5, 2}, {10, 1}, {99, 1}});
  check_rates(PolynomialDecay({5, 10, 1, 1, true}), {{0, 5}, {10, 1}, {15, 2}});
  check_rates(PiecewiseConstantDecay({{2, 5}, {3, 2, 1}}), {{2, 3}, {3, 2}, {5, 2}, {6, 1}});
  check_rates(CosineDecay({4, 10, 0.5}), {{0, 4}, {5, 3}, {10, 2}, {99, 2}});
  check_rates(
      CosineDecay(
          {.initial_learning_rate = 0, .decay_steps = 10, .warmup_target = 4, .warmup_steps = 4}),
      {{0, 0}, {1, 1}, {4, 4}, {9, 2}, {14, 0}});
  check_rates(CosineDecayRestarts({8, 10, 2, 0.5}), {{5, 4}, {10, 4}, {20, 2}, {30, 2}, {70, 1}});
  check_rates(CosineDecayRestarts({8, 10, 1}), {{10, 8}, {25, 4}});
}

TEST_CASE("cosine restarts come on the exact step, and end when shrinking periods run out") {
  check_rates(CosineDecayRestarts({1, 1, 3}), {{121, 1}});
  check_rates(CosineDecayRestarts({1, 1, 10}), {{111, 1}});
  check_rates(CosineDecayRestarts({8, 10, 0.5, 1, 0.25}), {{15, 8}, {20, 2}, {99, 2}});
}

struct Halving {
  double operator()(int64_t step) const { return 1.0 / (1 << step); }
  static Config config() { return Config::object({{"class_name", "Halving"}}); }
};

TEST_CASE("an optimizer's config carries its schedule, a user's too") {
  LearningRate::register_class("Halving", [](const Config&) { return Halving(); });
  check_rates(Halving(), {{2, 0.25}});
  const optimizers::Adam adam({.learning_rate = CosineDecay({4, 10})});
  CHECK(Optimizer::from_config(adam.config()).learning_rate() == 4);
}

TEST_CASE("schedules refuse options by name") {
  CHECK_ERROR("CosineDecay: decay_steps is 0", CosineDecay({.initial_learning_rate = 1}));
  CHECK_ERROR("decay_rate is required",
              ExponentialDecay({.initial_learning_rate = 1, .decay_steps = 5}));
  CHECK_ERROR("2 boundaries and 2 values", PiecewiseConstantDecay({{1, 2}, {1, 2}}));
  CHECK_ERROR("rising order", PiecewiseConstantDecay({{2, 1}, {1, 2, 3}}));
  CHECK_ERROR("unknown schedule \"Step\"", LearningRate::from_config("Step"));
}

}  // namespace

}  // namespace reel::testing
