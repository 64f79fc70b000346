#include <reel/ops/arithmetic.hpp>
#include <reel/optimizers/optimizer.hpp>

#include "state.hpp"

namespace reel {

std::shared_ptr<detail::OptimizerState> Optimizer::custom_state(
    std::function<void(const Update&)> rule, Config config, const OptimizerOptions& options,
    std::vector<Slot> slots) {
  optimizers::Algorithm algorithm{
      .update = [rule = std::move(rule)](const optimizers::Step& step) { step.run_each(rule); },
      .slot_groups = {std::move(slots)},
      .may_throw = true};
  return with_context(options.name, [&] {
    return std::make_shared<detail::OptimizerState>(std::move(config), options,
                                                    std::move(algorithm));
  });
}

detail::OptimizerState& Optimizer::self() const {
  if (!state_) fail("the optimizer is undefined: it was never given a value");
  return *state_;
}

const std::string& Optimizer::name() const { return self().options().name; }

void Optimizer::build(const Variables& variables) const {
  with_context(name(), [&] { self().build(variables); });
}

bool Optimizer::built() const { return self().built(); }

const Variables& Optimizer::trainable_variables() const { return self().variables(); }

void Optimizer::apply(const Tensors& gradients, const Variables& variables) const {
  with_context(name(), [&] { self().apply(gradients, variables); });
}

Tensor Optimizer::scale_loss(const Tensor& loss) const {
  const std::optional<double>& factor = self().options().loss_scale_factor;
  return factor ? loss * *factor : loss;
}

void Optimizer::finalize_variable_values() const {
  // Before the first update the averages are zeros, and no estimate of anything.
  if (self().options().use_ema && iterations() > 0) self().overwrite_with_averages();
}

int64_t Optimizer::iterations() const { return self().iterations(); }

double Optimizer::learning_rate() const { return self().learning_rate(); }

bool Optimizer::has_schedule() const { return !self().options().learning_rate.is_constant(); }

void Optimizer::set_learning_rate(const LearningRate& rate) const {
  with_context(name(), [&] { self().set_learning_rate(rate); });
}

void Optimizer::exclude_from_weight_decay(const Variables& var_list,
                                          const std::vector<std::string>& var_names) const {
  with_context(name(), [&] { self().exclude(var_list, var_names); });
}

bool Optimizer::is_excluded_from_weight_decay(const Variable& variable) const {
  return self().excludes(variable);
}

Tensors Optimizer::state() const { return self().state(); }

std::vector<std::string> Optimizer::state_names() const { return self().state_names(); }

void Optimizer::set_state(const Tensors& state) const {
  with_context(name(), [&] { self().set_state(state); });
}

bool Optimizer::has_config() const { return self().has_config(); }

Config Optimizer::config() const {
  return with_context(name(), [&] { return self().config(); });
}

}  // namespace reel
