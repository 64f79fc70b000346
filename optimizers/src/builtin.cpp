// Each of Keras's optimizers: its checks, its slots, and the constants of its rule for one step.
#include <cmath>
#include <reel/ops/arithmetic.hpp>
#include <reel/ops/reductions.hpp>
#include <reel/ops/views.hpp>
#include <reel/optimizers/builtin.hpp>

#include "ranges.hpp"
#include "state.hpp"

namespace reel::optimizers {

namespace {

namespace rules = kernels::rules;

/// Calls `body` with `flag` as a constant: a std::true_type or a std::false_type.
template <class Body>
void with_flag(bool flag, const Body& body) {
  flag ? body(std::true_type()) : body(std::false_type());
}

Algorithm algorithm_of(const SGDOptions& options) {
  REEL_REQUIRE(options, momentum, fraction);
  if (options.momentum == 0) {
    return {[](const Step& step) { step.run(rules::Descent{{}, step.rate}); }};
  }
  return {[options](const Step& step) {
            step.run(rules::Momentum{{}, step.rate, options.momentum, options.nesterov});
          },
          {{Slot{"momentum"}}}};
}

Algorithm algorithm_of(const RMSpropOptions& options) {
  REEL_REQUIRE(options, rho, fraction);
  REEL_REQUIRE(options, momentum, fraction);
  REEL_REQUIRE(options, epsilon, not_negative);
  Algorithm algorithm{[options](const Step& step) {
    with_flag(options.momentum > 0, [&](auto has_momentum) {
      with_flag(options.centered, [&](auto centered) {
        step.run(rules::RmsProp<decltype(has_momentum)::value, decltype(centered)::value>{
            {}, step.rate, options.rho, options.momentum, options.epsilon});
      });
    });
  }};
  algorithm.slot_groups.push_back({Slot{"velocity"}});
  if (options.momentum > 0) algorithm.slot_groups.push_back({Slot{"momentum"}});
  if (options.centered) algorithm.slot_groups.push_back({Slot{"average_gradient"}});
  return algorithm;
}

template <class Options>
rules::Moments checked_moments(const Options& options) {
  REEL_REQUIRE(options, beta_1, below_one);
  REEL_REQUIRE(options, beta_2, below_one);
  REEL_REQUIRE(options, epsilon, not_negative);
  return {options.beta_1, options.beta_2, options.epsilon};
}

std::vector<Slot> moment_slots() { return {Slot{"momentum"}, Slot{"velocity"}}; }

/// How much of its true value a running mean that began at 0 has reached.
double bias(double beta, const Step& step) {
  // Once it must round to 1, `pow` is spared: it would soon take its slow path for an underflow.
  return (1 - beta) * step.count() > 40 ? 1 : 1 - std::pow(beta, step.count());
}

Algorithm adam(const rules::Moments& moments, bool amsgrad) {
  Algorithm algorithm{[=](const Step& step) {
                        const double rate = step.rate * std::sqrt(bias(moments.beta_2, step)) /
                                            bias(moments.beta_1, step);
                        with_flag(amsgrad, [&](auto flag) {
                          step.run(rules::Adam<decltype(flag)::value>{{}, moments, rate});
                        });
                      },
                      {moment_slots()}};
  if (amsgrad) algorithm.slot_groups.push_back({Slot{"velocity_hat"}});
  return algorithm;
}

Algorithm algorithm_of(const AdamOptions& options) {
  return adam(checked_moments(options), options.amsgrad);
}

Algorithm algorithm_of(const AdamWOptions& options) {
  return adam(checked_moments(options), options.amsgrad);
}

Algorithm algorithm_of(const AdamaxOptions& options) {
  return {[moments = checked_moments(options)](const Step& step) {
            step.run(rules::Adamax{{}, moments, step.rate / bias(moments.beta_1, step)});
          },
          {{Slot{"momentum"}, Slot{"norm"}}}};
}

Algorithm algorithm_of(const NadamOptions& options) {
  const auto update = [moments = checked_moments(options)](const Step& step) {
    const double fading = std::pow(0.96, step.count()) / 2;
    const double now = moments.beta_1 * (1 - fading);
    const double next = moments.beta_1 * (1 - 0.96 * fading);
    double& kept_product = *step.scalars[0].mutable_data<double>();
    const double product = kept_product * now;
    step.run(rules::CorrectedAdam<false>{{},
                                         moments,
                                         step.rate * next / (1 - product * next),
                                         step.rate * (1 - now) / (1 - product),
                                         1 / bias(moments.beta_2, step)});
    kept_product = std::isnormal(product) ? product : 0;
  };
  return {update, {moment_slots()}, {Slot{"u_product", 1}}};
}

Algorithm algorithm_of(const LambOptions& options) {
  const auto update = [moments = checked_moments(options)](const Step& step) {
    step.run(rules::CorrectedAdam<true>{
        {}, moments, 1 / bias(moments.beta_1, step), 0, 1 / bias(moments.beta_2, step)});
    apply_rule(rules::Descent{{}, step.rate}, step.targets, [](const Target& target) {
      const double weight_norm = norm_of(target.weight->working.constant());
      const double direction_norm = norm_of(target.direction);
      kernels::UpdateArrays arrays = arrays_of(target.weight->working, target.direction);
      if (weight_norm > 0 && direction_norm > 0) arrays.scale = weight_norm / direction_norm;
      return arrays;
    });
  };
  return {update, {moment_slots()}};
}

Algorithm algorithm_of(const AdadeltaOptions& options) {
  REEL_REQUIRE(options, rho, fraction);
  REEL_REQUIRE(options, epsilon, not_negative);
  return {[options](const Step& step) {
            step.run(rules::Adadelta{{}, step.rate, options.rho, options.epsilon});
          },
          {{Slot{"accumulated_grad"}, Slot{"accumulated_delta_var"}}}};
}

Algorithm algorithm_of(const AdagradOptions& options) {
  REEL_REQUIRE(options, initial_accumulator_value, not_negative);
  REEL_REQUIRE(options, epsilon, not_negative);
  return {[options](const Step& step) { step.run(rules::Adagrad{{}, step.rate, options.epsilon}); },
          {{Slot{"accumulator", options.initial_accumulator_value}}}};
}

double root_mean_square(const Tensor& x) {
  return norm_of(x) / std::sqrt(static_cast<double>(x.size()));
}

/// Written with tensors, since every element's step depends on three reductions.
void adafactor(const AdafactorOptions& options, const Update& update) {
  const Tensor& gradient = update.gradient;
  if (gradient.size() == 0) return;
  const auto count = static_cast<double>(update.iterations + 1);
  const double fresh = std::pow(count, options.beta_2_decay);
  const auto track = [&](const Variable& average, Tensor squares) {
    average.assign(average.constant() * (1 - fresh) +
                   (std::move(squares) + options.epsilon_1) * fresh);
    return average.constant();
  };
  const Variable& velocity = update.slots[2];
  if (gradient.rank() < 2) {
    track(velocity, square(gradient));
  } else {
    const Tensor squares = square(gradient);
    const Tensor rows = track(update.slots[0], mean(squares, -1));
    const Tensor columns = track(update.slots[1], mean(squares, -2));
    velocity.assign(expand_dims(rows / mean(rows, -1, true), -1) * expand_dims(columns, -2));
  }
  const Tensor direction = gradient / sqrt(velocity.constant());
  const double rate = std::min(update.learning_rate, 1 / std::sqrt(count)) *
                      std::max(root_mean_square(update.variable.constant()), options.epsilon_2) /
                      std::max(root_mean_square(direction) / options.clip_threshold, 1.0);
  const std::span one(&direction, 1);
  apply_rule(rules::Descent{{}, rate}, one,
             [&](const Tensor& only) { return arrays_of(update.variable, only); });
}

Algorithm algorithm_of(const AdafactorOptions& options) {
  REEL_REQUIRE(options, beta_2_decay, not_positive);
  REEL_REQUIRE(options, epsilon_1, not_negative);
  REEL_REQUIRE(options, epsilon_2, not_negative);
  REEL_REQUIRE(options, clip_threshold, positive);
  // Keras keeps a scalar that it never uses in place of a vector's factors.
  const auto factor = [](int axis) {
    return [axis](const Shape& shape) { return shape.rank() < 2 ? Shape{} : shape.without(axis); };
  };
  const auto rule = [options](const Step& step) {
    step.run_each([&](const Update& update) { adafactor(options, update); });
  };
  return {.update = rule,
          .slot_groups = {{Slot{"rows", 0, factor(-1)}, Slot{"columns", 0, factor(-2)},
                           Slot{"velocity"}}},
          .may_throw = true};
}

Algorithm algorithm_of(const FtrlOptions& options) {
  REEL_REQUIRE(options, learning_rate_power, not_positive);
  REEL_REQUIRE(options, initial_accumulator_value, not_negative);
  REEL_REQUIRE(options, l1_regularization_strength, not_negative);
  REEL_REQUIRE(options, l2_regularization_strength, not_negative);
  REEL_REQUIRE(options, l2_shrinkage_regularization_strength, not_negative);
  REEL_REQUIRE(options, beta, not_negative);
  const auto update = [options](const Step& step) {
    step.run(rules::Ftrl{{},
                         step.rate,
                         -options.learning_rate_power,
                         options.l1_regularization_strength,
                         options.l2_regularization_strength + options.beta / (2 * step.rate),
                         options.l2_shrinkage_regularization_strength});
  };
  return {.update = update,
          .slot_groups = {{Slot{"accumulator", options.initial_accumulator_value}, Slot{"linear"}}},
          .divides_by_rate = true};
}

Algorithm algorithm_of(const LionOptions& options) {
  REEL_REQUIRE(options, beta_1, positive_fraction);
  REEL_REQUIRE(options, beta_2, fraction);
  return {[options](const Step& step) {
            step.run(rules::Lion{{}, step.rate, options.beta_1, options.beta_2});
          },
          {{Slot{"momentum"}}}};
}

template <class Options>
std::shared_ptr<detail::OptimizerState> state_of(std::string_view class_name, Options options) {
  return with_context(class_name, [&] {
    OptimizerOptions shared{std::exchange(options.learning_rate, 0),  // a lambda has no config
                            options.weight_decay,
                            options.clipnorm,
                            options.clipvalue,
                            options.global_clipnorm,
                            options.use_ema,
                            options.ema_momentum,
                            options.ema_overwrite_frequency,
                            options.loss_scale_factor,
                            options.gradient_accumulation_steps,
                            options.name};
    return std::make_shared<detail::OptimizerState>(
        Config::object({{"class_name", class_name}, {"config", to_config(options)}}),
        std::move(shared), algorithm_of(options));
  });
}

}  // namespace

SGD::SGD(const SGDOptions& options) : Optimizer(state_of("SGD", options)) {}
RMSprop::RMSprop(const RMSpropOptions& options) : Optimizer(state_of("RMSprop", options)) {}
Adam::Adam(const AdamOptions& options) : Optimizer(state_of("Adam", options)) {}
AdamW::AdamW(const AdamWOptions& options) : Optimizer(state_of("AdamW", options)) {}
Adamax::Adamax(const AdamaxOptions& options) : Optimizer(state_of("Adamax", options)) {}
Nadam::Nadam(const NadamOptions& options) : Optimizer(state_of("Nadam", options)) {}
Adadelta::Adadelta(const AdadeltaOptions& options) : Optimizer(state_of("Adadelta", options)) {}
Adagrad::Adagrad(const AdagradOptions& options) : Optimizer(state_of("Adagrad", options)) {}
Adafactor::Adafactor(const AdafactorOptions& options) : Optimizer(state_of("Adafactor", options)) {}
Ftrl::Ftrl(const FtrlOptions& options) : Optimizer(state_of("Ftrl", options)) {}
Lamb::Lamb(const LambOptions& options) : Optimizer(state_of("Lamb", options)) {}
Lion::Lion(const LionOptions& options) : Optimizer(state_of("Lion", options)) {}

}  // namespace reel::optimizers
