// Learning rates that change with the step. docs/optimizers.md gives each formula.
#pragma once

#include <functional>
#include <reel/core/options.hpp>

namespace reel {

/// A number, one of `optimizers::schedules`, or any function from the step to a rate.
class LearningRate {
 public:
  LearningRate(double rate = 0) : rate_(rate) {}
  /// `schedule(step)` gives the rate; the first step is 0. It can be saved if it has a member
  /// `Config config() const` that gives {"class_name", "config"}, and its class is registered.
  template <class Schedule>
    requires(!std::is_base_of_v<LearningRate, Schedule> &&
             std::is_invocable_r_v<double, Schedule&, int64_t>)  //
  LearningRate(Schedule schedule) : config_(config_of(schedule)), schedule_(std::move(schedule)) {}

  bool is_constant() const { return !schedule_; }
  double operator()(int64_t step) const { return schedule_ ? schedule_(step) : rate_; }

  /// False for a lambda.
  bool has_config() const { return is_constant() || !config_.is_null(); }
  /// A number, or {"class_name", "config"}. Throws ValueError unless `has_config`.
  Config config() const;
  static LearningRate from_config(const Config& config);
  /// Teaches `from_config` a class of your own. `make` gets its "config".
  static void register_class(const std::string& class_name,
                             std::function<LearningRate(const Config&)> make);

 protected:
  LearningRate(Config config, std::function<double(int64_t)> schedule)
      : config_(std::move(config)), schedule_(std::move(schedule)) {}

 private:
  template <class Schedule>
  static Config config_of(const Schedule& schedule) {
    if constexpr (requires { Config(schedule.config()); }) {
      return schedule.config();
    } else {
      return {};
    }
  }

  double rate_ = 0;
  Config config_;
  std::function<double(int64_t)> schedule_;
};

/// Each constructor throws ValueError, naming the option, if one is missing or out of range.
namespace optimizers::schedules {

/// The default of an option that must be given.
inline constexpr double required = std::numeric_limits<double>::quiet_NaN();

struct ExponentialDecayOptions {
  double initial_learning_rate = required;
  int64_t decay_steps = 0;
  double decay_rate = required;
  bool staircase = false;
  std::string name = "ExponentialDecay";
  REEL_OPTIONS(initial_learning_rate, decay_steps, decay_rate, staircase, name)
};
/// Multiplies the rate by `decay_rate` in every `decay_steps`.
struct ExponentialDecay : LearningRate {
  explicit ExponentialDecay(const ExponentialDecayOptions& options);
};

struct InverseTimeDecayOptions {
  double initial_learning_rate = required;
  int64_t decay_steps = 0;
  double decay_rate = required;
  bool staircase = false;
  std::string name = "InverseTimeDecay";
  REEL_OPTIONS(initial_learning_rate, decay_steps, decay_rate, staircase, name)
};
/// Divides the rate by 1 + decay_rate × step / decay_steps.
struct InverseTimeDecay : LearningRate {
  explicit InverseTimeDecay(const InverseTimeDecayOptions& options);
};

struct PolynomialDecayOptions {
  double initial_learning_rate = required;
  int64_t decay_steps = 0;
  double end_learning_rate = 1e-4;
  double power = 1;
  /// Past `decay_steps`, decays over the next multiple of them.
  bool cycle = false;
  std::string name = "PolynomialDecay";
  REEL_OPTIONS(initial_learning_rate, decay_steps, end_learning_rate, power, cycle, name)
};
/// Reaches `end_learning_rate` at `decay_steps`; by default in a straight line.
struct PolynomialDecay : LearningRate {
  explicit PolynomialDecay(const PolynomialDecayOptions& options);
};

struct PiecewiseConstantDecayOptions {
  std::vector<int64_t> boundaries{};
  /// One more than there are boundaries.
  std::vector<double> values{};
  std::string name = "PiecewiseConstant";
  REEL_OPTIONS(boundaries, values, name)
};
/// `values[i]` up to and including step `boundaries[i]`, and the last value after them all.
struct PiecewiseConstantDecay : LearningRate {
  explicit PiecewiseConstantDecay(const PiecewiseConstantDecayOptions& options);
};

struct CosineDecayOptions {
  double initial_learning_rate = required;
  int64_t decay_steps = 0;
  /// The fraction of the rate that is left at the end.
  double alpha = 0;
  std::string name = "CosineDecay";
  /// If given, the rate first goes there in a straight line, over `warmup_steps`.
  std::optional<double> warmup_target{};
  int64_t warmup_steps = 0;
  REEL_OPTIONS(initial_learning_rate, decay_steps, alpha, name, warmup_target, warmup_steps)
};
/// Half a cosine wave over `decay_steps`.
struct CosineDecay : LearningRate {
  explicit CosineDecay(const CosineDecayOptions& options);
};

struct CosineDecayRestartsOptions {
  double initial_learning_rate = required;
  int64_t first_decay_steps = 0;
  /// Each period's length, and its starting rate, over those of the one before.
  double t_mul = 2;
  double m_mul = 1;
  double alpha = 0;
  std::string name = "SGDRDecay";
  REEL_OPTIONS(initial_learning_rate, first_decay_steps, t_mul, m_mul, alpha, name)
};
/// Cosine decay that starts again after each period.
struct CosineDecayRestarts : LearningRate {
  explicit CosineDecayRestarts(const CosineDecayRestartsOptions& options);
};

}  // namespace optimizers::schedules

}  // namespace reel
