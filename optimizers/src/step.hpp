// What an optimizer's own algorithm sees of a step, once the shared work is done.
#pragma once

#include <reel/internal/pool.hpp>
#include <reel/kernels/update.hpp>
#include <reel/optimizers/optimizer.hpp>

namespace reel::optimizers {

/// A variable being trained, with all that is kept for it.
struct Weight {
  Variable variable;
  /// What rules update: `variable` itself, or a float32 stand-in for a half.
  Variable working;
  Variables slots{};
  Variable average{};
  Variable accumulator{};
  bool decays = true;
  /// The last call of `apply` that listed it, to find one listed twice.
  uint64_t listed_in = 0;
};

/// A weight and its contiguous gradient of the same dtype, with what the update loop first does.
struct Target {
  Weight* weight;
  Tensor gradient;
  double scale = 1;
  double limit = std::numeric_limits<double>::infinity();
  double decay = 0;
  /// What the last rule with `gives_direction` gave.
  Tensor direction{};
};

/// The arrays with which a rule changes `value` by `gradient`, with no slots, clipping or decay.
kernels::UpdateArrays arrays_of(const Variable& value, const Tensor& gradient);
/// The arrays of a target, with its first `slots` slots and, if asked, a new direction.
kernels::UpdateArrays arrays_of(Target& target, int slots, bool gives_direction);

/// Applies `rule` to `arrays(item)` of each of `items`, none of which changes if that throws.
template <class Rule, class Items, class Arrays>
void apply_rule(const Rule& rule, Items& items, const Arrays& arrays) {
  const auto count = static_cast<int64_t>(items.size());
  const pool::Scratch<kernels::UpdateArrays> all(count);
  for (int64_t i = 0; i < count; ++i) all[i] = arrays(items[i]);
  kernels::launch(kernels::ApplyRule<Rule>{rule, all.data(), count});
}

/// The Euclidean norm, even where the sum of squares would overflow float32.
double norm_of(const Tensor& x);

struct Step {
  std::span<Target> targets;
  /// The state that belongs to no one variable.
  const Variables& scalars;
  double rate;
  int64_t iterations;

  /// The number of this update, from 1.
  double count() const { return static_cast<double>(iterations + 1); }

  template <class Rule>
  void run(const Rule& rule) const {
    apply_rule(rule, targets, [](Target& target) {
      return arrays_of(target, Rule::slot_count, Rule::gives_direction);
    });
  }
  /// Calls a rule that is written with tensors, once for each variable.
  void run_each(const std::function<void(const Update&)>& rule) const;
};

/// What sets one optimizer apart from the others.
struct Algorithm {
  std::function<void(const Step&)> update;
  /// In Keras's order: group by group, and within a group variable by variable.
  std::vector<std::vector<Slot>> slot_groups{};
  std::vector<Slot> scalars{};
  bool divides_by_rate = false;
  /// A user's rule may throw halfway through a step, and one written with tensors run out of
  /// memory.
  bool may_throw = false;
};

}  // namespace reel::optimizers
