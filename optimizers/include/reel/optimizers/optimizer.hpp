#pragma once

#include <memory>
#include <reel/core/variable.hpp>
#include <reel/optimizers/schedules.hpp>

/// The options that follow `weight_decay` in every optimizer's, in Keras's order. They are a macro
/// because a designated initializer cannot name a member of a base class.
#define REEL_SHARED_OPTIMIZER_OPTIONS               \
  std::optional<double> clipnorm{};                 \
  std::optional<double> clipvalue{};                \
  std::optional<double> global_clipnorm{};          \
  bool use_ema = false;                             \
  double ema_momentum = 0.99;                       \
  std::optional<int64_t> ema_overwrite_frequency{}; \
  std::optional<double> loss_scale_factor{};        \
  std::optional<int64_t> gradient_accumulation_steps{};
#define REEL_SHARED_OPTIMIZER_NAMES                                                               \
  name, learning_rate, weight_decay, clipnorm, global_clipnorm, clipvalue, use_ema, ema_momentum, \
      ema_overwrite_frequency, loss_scale_factor, gradient_accumulation_steps

namespace reel {

namespace detail {
class OptimizerState;
}

/// What every optimizer takes. docs/optimizers.md explains each.
struct OptimizerOptions {
  LearningRate learning_rate = 0.001;
  std::optional<double> weight_decay{};
  REEL_SHARED_OPTIMIZER_OPTIONS
  std::string name = "optimizer";
  REEL_OPTIONS(REEL_SHARED_OPTIMIZER_NAMES)
};

/// A tensor of state that an optimizer keeps for each variable.
struct Slot {
  std::string name{};
  double initial_value = 0;
  /// Its shape, given the variable's; by default the same.
  std::function<Shape(const Shape&)> shape{};
};

/// One variable's share of a step, for a rule of your own to carry out by assigning `variable` and
/// `slots`. The gradient is already clipped and the weight decayed. Halves come as float32.
struct Update {
  const Variable& variable;
  const Tensor& gradient;
  const Variables& slots;
  double learning_rate;
  /// The number of updates before this one.
  int64_t iterations;
};

/// Changes variables to follow their gradients. Copies are handles to the same optimizer, which one
/// thread at a time may use. After an exception, it and its variables are as they were.
class Optimizer {
 public:
  /// An undefined optimizer, to be replaced by a real one. Any other use of it is an Error.
  Optimizer() = default;
  /// The optimizer of this name with its default options: "adam", "SGD". Case does not matter.
  Optimizer(const char* name) : Optimizer(from_config(name)) {}
  Optimizer(const std::string& name) : Optimizer(from_config(name)) {}
  /// Your own optimizer, which calls `rule(update)` for each variable. It can be saved if `rule`
  /// has a member `Config config() const` that gives {"class_name", "config"}, and its class is
  /// registered.
  template <class Rule>
    requires std::is_invocable_v<Rule&, const Update&>
  explicit Optimizer(Rule rule, const OptimizerOptions& options = {},
                     const std::vector<Slot>& slots = {}) {
    Config config;
    if constexpr (requires { Config(rule.config()); }) config = rule.config();
    state_ = custom_state(std::move(rule), std::move(config), options, slots);
  }

  bool defined() const { return state_ != nullptr; }
  const std::string& name() const;

  /// Makes the state for these float variables, which `apply` otherwise does on its first call.
  /// Once built, an optimizer refuses any other variable.
  void build(const Variables& variables) const;
  bool built() const;
  /// The variables that it was built on.
  const Variables& trainable_variables() const;

  /// Takes one step. A variable whose gradient is undefined is passed over.
  void apply(const Tensors& gradients, const Variables& variables) const;
  /// The same for all of `trainable_variables()`.
  void apply(const Tensors& gradients) const { apply(gradients, trainable_variables()); }
  /// `loss` times `loss_scale_factor`, if there is one. `apply` divides the gradients by it.
  Tensor scale_loss(const Tensor& loss) const;
  /// With `use_ema`, replaces each variable by its moving average. Call it when training ends.
  void finalize_variable_values() const;

  /// The number of updates so far. With gradient accumulation, several calls make one.
  int64_t iterations() const;
  /// The rate of the next step.
  double learning_rate() const;
  bool has_schedule() const;
  /// Throws ValueError if a number would replace a schedule, as Keras does.
  void set_learning_rate(const LearningRate& rate) const;

  /// Spares these variables, and those in whose name one of the POSIX extended regular expressions
  /// `var_names` is found. It replaces any earlier choice.
  void exclude_from_weight_decay(const Variables& var_list,
                                 const std::vector<std::string>& var_names = {}) const;
  bool is_excluded_from_weight_decay(const Variable& variable) const;

  /// All that changes in training, in the order of Keras's `optimizer.variables`: "iteration"
  /// (int64), "learning_rate" (float64; absent with a schedule) and, once built, the slots.
  Tensors state() const;
  /// A distinct name for each of those. "momentum/2" is the third variable's momentum.
  std::vector<std::string> state_names() const;
  /// Restores what `state` gave, converting dtypes. Build first, or the count will be refused.
  void set_state(const Tensors& state) const;

  /// False if its rule or its learning rate is a lambda.
  bool has_config() const;
  /// {"class_name", "config"}, with the current learning rate. Throws ValueError unless
  /// `has_config`.
  Config config() const;
  /// A new optimizer, not yet built, from what `config` gave or from a name.
  static Optimizer from_config(const Config& config);
  /// Teaches `from_config` a rule of your own. `make` gets the rule's "config" and the rest.
  static void register_class(
      const std::string& class_name,
      std::function<Optimizer(const Config& own, const OptimizerOptions& shared)> make);

 protected:
  explicit Optimizer(std::shared_ptr<detail::OptimizerState> state) : state_(std::move(state)) {}

 private:
  static std::shared_ptr<detail::OptimizerState> custom_state(
      std::function<void(const Update&)> rule, Config config, const OptimizerOptions& options,
      std::vector<Slot> slots);
  detail::OptimizerState& self() const;

  std::shared_ptr<detail::OptimizerState> state_;
};

}  // namespace reel
