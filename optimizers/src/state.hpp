#pragma once

#include <unordered_map>
#include <unordered_set>

#include "name_patterns.hpp"
#include "step.hpp"

namespace reel::detail {

/// What the handles of one optimizer share. state.cpp builds, reads and restores it, and apply.cpp
/// takes the steps.
class OptimizerState {
 public:
  /// `config` is {"class_name", "config"} with the algorithm's own options, or null if it has none.
  OptimizerState(Config config, OptimizerOptions options, optimizers::Algorithm algorithm);

  const OptimizerOptions& options() const { return options_; }
  bool has_config() const { return !config_.is_null() && options_.learning_rate.has_config(); }
  Config config() const;

  void build(const Variables& variables);
  bool built() const { return built_; }
  const Variables& variables() const { return variables_; }

  void apply(const Tensors& gradients, const Variables& variables);
  void overwrite_with_averages();

  int64_t iterations() const { return calls_ / options_.gradient_accumulation_steps.value_or(1); }
  /// As in Keras, a schedule counts calls, even those that only accumulate.
  double learning_rate() const { return options_.learning_rate(calls_); }
  void set_learning_rate(const LearningRate& rate);

  void exclude(const Variables& variables, const std::vector<std::string>& patterns);
  bool excludes(const Variable& variable) const;

  Tensors state() const;
  std::vector<std::string> state_names() const;
  void set_state(const Tensors& state);

 private:
  struct NamedVariable {
    std::string name;
    Variable variable;
  };

  void unbuild();
  void check_rate(double rate) const;
  /// Throws unless it was built on `variable`. It is most likely the one at `position`.
  optimizers::Weight& weight_of(const Variable& variable, size_t position);

  void gather_targets(const Tensors& gradients, const Variables& variables);
  void remember_values();
  void take_step();
  void update(double rate);
  void clip();
  void update_averages();

  Config config_;
  OptimizerOptions options_;
  optimizers::Algorithm algorithm_;
  int64_t calls_ = 0;

  bool built_ = false;
  Variables variables_;
  std::vector<optimizers::Weight> weights_;
  std::unordered_map<uint64_t, size_t> positions_;
  Variables scalars_;
  /// All slots and scalars, in Keras's order.
  std::vector<NamedVariable> slots_;

  std::unordered_set<uint64_t> excluded_ids_;
  optimizers::NamePatterns excluded_names_;

  // Empty between steps, and members only so that a step allocates nothing.
  std::vector<optimizers::Target> targets_;
  std::vector<std::pair<Variable, Tensor>> remembered_;
  uint64_t listings_ = 0;
};

}  // namespace reel::detail
