#include "state.hpp"

#include <algorithm>
#include <reel/ops/creation.hpp>

#include "ranges.hpp"

namespace reel::detail {

using optimizers::Weight;

namespace {

void check(const OptimizerOptions& options) {
  REEL_REQUIRE(options, weight_decay, not_negative);
  REEL_REQUIRE(options, clipnorm, positive);
  REEL_REQUIRE(options, clipvalue, positive);
  REEL_REQUIRE(options, global_clipnorm, positive);
  REEL_REQUIRE(options, ema_momentum, fraction);
  REEL_REQUIRE(options, ema_overwrite_frequency, positive);
  REEL_REQUIRE(options, loss_scale_factor, positive);
  require_at_least("gradient_accumulation_steps", options.gradient_accumulation_steps, 2);
  const std::optional<double> clips[] = {options.clipnorm, options.clipvalue,
                                         options.global_clipnorm};
  if (std::ranges::count_if(clips, [](const auto& clip) { return clip.has_value(); }) > 1) {
    fail<ValueError>("only one of clipnorm, clipvalue and global_clipnorm may be set");
  }
}

void check(const std::vector<std::vector<Slot>>& slot_groups) {
  std::unordered_set<std::string> names{"average", "gradient_accumulator"};
  for (const std::vector<Slot>& group : slot_groups) {
    for (const Slot& slot : group) {
      if (!names.insert(slot.name).second) {
        fail<ValueError>("the slot name \"{}\" is already taken", slot.name);
      }
    }
  }
}

Weight weight_for(const Variable& variable) {
  if (!is_float(variable.dtype())) {
    fail<DTypeError>("variable \"{}\" is {}, but only floats can be trained", variable.name(),
                     variable.dtype());
  }
  if (!is_half(variable.dtype())) return {variable, variable};
  return {variable, Variable(zeros(variable.shape()), {.name = variable.name()})};
}

}  // namespace

OptimizerState::OptimizerState(Config config, OptimizerOptions options,
                               optimizers::Algorithm algorithm)
    : config_(std::move(config)), options_(std::move(options)), algorithm_(std::move(algorithm)) {
  check(options_);
  check(algorithm_.slot_groups);
  if (options_.learning_rate.is_constant()) check_rate(learning_rate());
}

Config OptimizerState::config() const {
  if (config_.is_null()) fail<ValueError>("a lambda cannot be saved: use a class with config()");
  Config options = to_config(options_);
  const Config& own = config_.at("config");
  for (const std::string& key : own.keys()) {
    if (options.find(key) == nullptr) options.append(key, own.at(key));
  }
  return Config::object({{"class_name", config_.at("class_name")}, {"config", options}});
}

void OptimizerState::build(const Variables& variables) {
  if (built_) {
    for (size_t i = 0; i < variables.size(); ++i) weight_of(variables[i], i);
    return;
  }
  const auto add = [&](const Slot& slot, std::string name, const Shape& shape, DType dtype) {
    Variable made(full(slot.shape ? slot.shape(shape) : shape, slot.initial_value, dtype),
                  {.trainable = false});
    slots_.push_back({std::move(name), made});
    return made;
  };
  const auto add_for = [&](const Weight& weight, const Slot& slot) {
    return add(slot, fmt::format("{}/{}", slot.name, &weight - weights_.data()),
               weight.working.shape(), weight.working.dtype());
  };
  try {
    for (const Variable& variable : variables) {
      if (!positions_.emplace(variable.id(), weights_.size()).second) {
        fail<ValueError>("variable \"{}\" is listed twice", variable.name());
      }
      weights_.push_back(weight_for(variable));
      weights_.back().decays = !excludes(variable);
    }
    for (Weight& weight : weights_) {
      if (options_.use_ema) weight.average = add_for(weight, {"average"});
    }
    for (Weight& weight : weights_) {
      if (options_.gradient_accumulation_steps) {
        weight.accumulator = add_for(weight, {"gradient_accumulator"});
      }
    }
    for (const std::vector<Slot>& group : algorithm_.slot_groups) {
      for (Weight& weight : weights_) {
        for (const Slot& slot : group) weight.slots.push_back(add_for(weight, slot));
      }
    }
    for (const Slot& slot : algorithm_.scalars) {
      scalars_.push_back(add(slot, slot.name, {}, DType::float64));
    }
    variables_ = variables;
  } catch (...) {
    unbuild();
    throw;
  }
  built_ = true;
}

void OptimizerState::unbuild() {
  built_ = false;
  variables_.clear();
  weights_.clear();
  positions_.clear();
  scalars_.clear();
  slots_.clear();
}

Weight& OptimizerState::weight_of(const Variable& variable, size_t position) {
  if (position < weights_.size() && weights_[position].variable.id() == variable.id()) {
    return weights_[position];
  }
  const auto found = positions_.find(variable.id());
  if (found == positions_.end()) {
    fail<ValueError>(
        "variable \"{}\" of shape {} is not among the {} that this optimizer was built on: build "
        "it on all of them first, or make another",
        variable.name(), variable.shape(), weights_.size());
  }
  return weights_[found->second];
}

void OptimizerState::check_rate(double rate) const {
  (algorithm_.divides_by_rate ? require_positive : require_not_negative)("learning_rate", rate);
}

void OptimizerState::set_learning_rate(const LearningRate& rate) {
  if (rate.is_constant()) {
    if (!options_.learning_rate.is_constant()) {
      fail<ValueError>("the learning rate follows a schedule, so it cannot be set to a number");
    }
    check_rate(rate(0));
  }
  options_.learning_rate = rate;
}

void OptimizerState::exclude(const Variables& variables, const std::vector<std::string>& patterns) {
  std::unordered_set<uint64_t> ids;
  for (const Variable& variable : variables) ids.insert(variable.id());
  excluded_names_ = optimizers::NamePatterns(patterns);
  excluded_ids_ = std::move(ids);
  for (Weight& weight : weights_) weight.decays = !excludes(weight.variable);
}

bool OptimizerState::excludes(const Variable& variable) const {
  return excluded_ids_.contains(variable.id()) || excluded_names_.any_found_in(variable.name());
}

Tensors OptimizerState::state() const {
  Tensors state{tensor(calls_, DType::int64)};
  if (options_.learning_rate.is_constant()) {
    state.push_back(tensor(learning_rate(), DType::float64));
  }
  for (const NamedVariable& slot : slots_) state.push_back(slot.variable.constant());
  return state;
}

std::vector<std::string> OptimizerState::state_names() const {
  std::vector<std::string> names{"iteration"};
  if (options_.learning_rate.is_constant()) names.emplace_back("learning_rate");
  for (const NamedVariable& slot : slots_) names.push_back(slot.name);
  return names;
}

void OptimizerState::set_state(const Tensors& state) {
  const std::vector<std::string> names = state_names();
  if (state.size() != names.size()) {
    fail<ValueError>("got {} tensors of state, but it has {}{}", state.size(), names.size(),
                     built_ ? "" : " until it is built");
  }
  const size_t first_slot = names.size() - slots_.size();
  for (size_t i = 0; i < state.size(); ++i) {
    const Shape shape = i < first_slot ? Shape{} : slots_[i - first_slot].variable.shape();
    with_context(names[i], [&] {
      state[i].raw_data();  // refuses a placeholder
      if (state[i].shape() != shape) {
        fail<ShapeError>("got shape {}, but it has {}", state[i].shape(), shape);
      }
    });
  }
  const auto calls = state[0].item<int64_t>();
  require_not_negative("iteration", calls);

  if (options_.learning_rate.is_constant()) set_learning_rate(state[1].item<double>());
  calls_ = calls;
  for (size_t i = 0; i < slots_.size(); ++i) slots_[i].variable.assign(state[first_slot + i]);
}

}  // namespace reel::detail
