// The part of a step that all optimizers share: checks, accumulation, clipping, decay, averages and
// constraints, in Keras's order.
#include <cmath>
#include <cstring>
#include <reel/core/no_recording.hpp>
#include <reel/ops/conversion.hpp>

#include "state.hpp"

namespace reel::detail {

using optimizers::apply_rule;
using optimizers::arrays_of;
using optimizers::Target;
using optimizers::Weight;

namespace {

/// `gradient` as the update loop takes it.
Tensor fitted(const Tensor& gradient, const Weight& weight) {
  const Variable& variable = weight.variable;
  if (gradient.shape() != variable.shape()) {
    fail<ShapeError>("the gradient for variable \"{}\" has shape {}, but the variable has {}",
                     variable.name(), gradient.shape(), variable.shape());
  }
  if (!is_float(gradient.dtype())) {
    fail<DTypeError>("the gradient for variable \"{}\" is {}, but it must be a float",
                     variable.name(), gradient.dtype());
  }
  gradient.raw_data();  // refuses a placeholder
  if (gradient.is_contiguous() && gradient.dtype() == weight.working.dtype()) return gradient;
  return contiguous(cast(gradient, weight.working.dtype()));
}

double scaled_norm(const Target& target) {
  return optimizers::norm_of(target.gradient) * target.scale;
}

/// What brings `norm` within `limit`. It is NaN, not 0, for an infinite norm, which would otherwise
/// pass unseen.
double shrinkage(double norm, double limit) { return limit / std::max(norm, limit) + 0 * norm; }

}  // namespace

void OptimizerState::apply(const Tensors& gradients, const Variables& variables) {
  if (gradients.size() != variables.size()) {
    fail<ValueError>("got {} gradients for {} variables", gradients.size(), variables.size());
  }
  if (gradients.empty()) return;
  const NoRecording unrecorded;
  const bool was_built = built_;
  if (!was_built) build(variables);
  try {
    gather_targets(gradients, variables);
    take_step();
  } catch (...) {
    targets_.clear();
    for (const auto& [variable, value] : remembered_) variable.assign(value);
    remembered_.clear();
    if (!was_built) unbuild();
    throw;
  }
  targets_.clear();
  remembered_.clear();
  ++calls_;
}

void OptimizerState::gather_targets(const Tensors& gradients, const Variables& variables) {
  const double scale = 1 / options_.loss_scale_factor.value_or(1);
  bool may_throw = algorithm_.may_throw;
  bool has_several_passes = options_.use_ema || options_.gradient_accumulation_steps;
  ++listings_;
  for (size_t i = 0; i < variables.size(); ++i) {
    Weight& weight = weight_of(variables[i], i);
    if (std::exchange(weight.listed_in, listings_) == listings_) {
      fail<ValueError>("variable \"{}\" is listed twice", weight.variable.name());
    }
    if (!gradients[i].defined()) continue;
    targets_.push_back({&weight, fitted(gradients[i], weight), scale});
    if (weight.variable.constraint()) may_throw = true;
    if (is_half(weight.variable.dtype())) has_several_passes = true;
  }
  if (targets_.empty()) fail<ValueError>("all {} gradients are undefined", gradients.size());
  if (!may_throw && !has_several_passes) return;
  // If memory runs out, it should do so before the first pass has changed anything.
  for (const Variable& variable : variables_) variable.mutable_raw_data();
  for (const NamedVariable& slot : slots_) slot.variable.mutable_raw_data();
  if (may_throw) remember_values();
}

/// Copies, which can be put back in place, so that undoing a step needs no memory.
void OptimizerState::remember_values() {
  const auto remember = [this](const Variable& variable) {
    Tensor copy = Tensor::uninitialized(variable.shape(), variable.dtype());
    variable.constant().copy_to(copy.mutable_raw_data(), variable.dtype());
    remembered_.emplace_back(variable, std::move(copy));
  };
  for (const Variable& variable : variables_) remember(variable);
  for (const NamedVariable& slot : slots_) remember(slot.variable);
}

void OptimizerState::take_step() {
  const double rate = learning_rate();
  check_rate(rate);
  if (const auto steps = options_.gradient_accumulation_steps) {
    apply_rule(kernels::rules::Descent{{}, -targets_[0].scale}, targets_, [](Target& target) {
      return arrays_of(target.weight->accumulator, target.gradient);
    });
    if ((calls_ + 1) % *steps == 0) {
      for (Target& target : targets_) {
        target.gradient = target.weight->accumulator.constant();
        target.scale = 1 / static_cast<double>(*steps);
      }
      update(rate);
      for (Target& target : targets_) {
        const Variable& accumulator = target.weight->accumulator;
        target.gradient = {};
        std::memset(accumulator.mutable_raw_data(), 0,
                    accumulator.size() * size_of(accumulator.dtype()));
      }
    }
  } else {
    update(rate);
  }
  if (options_.use_ema) update_averages();
  for (const Target& target : targets_) {
    const Variable& variable = target.weight->variable;
    if (variable.constraint()) variable.assign(variable.constraint()(variable.constant()));
  }
}

void OptimizerState::update(double rate) {
  clip();
  for (Target& target : targets_) {
    const Weight& weight = *target.weight;
    if (weight.decays) target.decay = rate * options_.weight_decay.value_or(0);
    if (is_half(weight.variable.dtype())) weight.working.assign(weight.variable.constant());
  }
  algorithm_.update({targets_, scalars_, rate, iterations()});
  for (const Target& target : targets_) {
    const Weight& weight = *target.weight;
    if (is_half(weight.variable.dtype())) weight.variable.assign(weight.working.constant());
  }
}

void OptimizerState::clip() {
  if (const auto limit = options_.clipvalue) {
    for (Target& target : targets_) target.limit = *limit;
  }
  if (const auto limit = options_.clipnorm) {
    for (Target& target : targets_) target.scale *= shrinkage(scaled_norm(target), *limit);
  }
  if (const auto limit = options_.global_clipnorm) {
    double norm = 0;
    for (const Target& target : targets_) norm = std::hypot(norm, scaled_norm(target));
    for (Target& target : targets_) target.scale *= shrinkage(norm, *limit);
  }
}

void OptimizerState::update_averages() {
  const double momentum = iterations() == 0 ? 0 : options_.ema_momentum;
  apply_rule(kernels::rules::Average{{}, momentum}, weights_, [](const Weight& weight) {
    if (is_half(weight.variable.dtype())) weight.working.assign(weight.variable.constant());
    return arrays_of(weight.average, weight.working.constant());
  });
  const auto frequency = options_.ema_overwrite_frequency;
  if (frequency && (iterations() + 1) % *frequency == 0) overwrite_with_averages();
}

void OptimizerState::overwrite_with_averages() {
  for (const Weight& weight : weights_) weight.variable.assign(weight.average.constant());
}

}  // namespace reel::detail
